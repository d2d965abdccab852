"""Where chat requests go, and which key goes with them."""

from dataclasses import dataclass, field

from django.conf import settings

OPENROUTER_URL = "https://openrouter.ai/api/v1"


@dataclass(frozen=True)
class Provider:
    name: str
    # A base URL may hold a secret too.
    url: str = field(repr=False)
    key: str = field(default="", repr=False)

    @property
    def completions_url(self) -> str:
        return self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"


def providers() -> list[Provider]:
    """Every configured provider, the one used by default first. Each has only its own key."""
    found = []
    if settings.CHAT_URL:
        found.append(Provider("custom", settings.CHAT_URL, settings.CHAT_API_KEY))
    if settings.OPENROUTER_API_KEY:
        found.append(Provider("openrouter", OPENROUTER_URL, settings.OPENROUTER_API_KEY))
    return found


def default_provider() -> Provider | None:
    return next(iter(providers()), None)


def other_provider() -> Provider | None:
    """The provider to try when the default one fails, if two are configured."""
    return next(iter(providers()[1:]), None)
