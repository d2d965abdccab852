"""Where a question goes, and which key goes with it."""

from dataclasses import dataclass, field
from enum import StrEnum

from django.conf import settings

TYPESAFE_URL = "https://api.typesafe.ai/v1/systemone"
OPENROUTER_URL = "https://openrouter.ai/api/v1/systemone"
LATEST = "jev-latest"
PRACTICE_MODEL = "practice-judge-1"


class Provider(StrEnum):
    """Who runs the server that is asked."""

    TYPESAFE = "typesafe"
    OPENROUTER = "openrouter"
    CUSTOM = "custom"
    PRACTICE = "practice"

    @property
    def is_jev(self) -> bool:
        """Whether this provider serves the real Jev.

        Any server can call itself Jev, so this goes by who was asked and never by the model's name.
        """
        return self in (Provider.TYPESAFE, Provider.OPENROUTER)

    @property
    def short_name(self) -> str:
        """As the subject of a sentence."""
        return "Jev" if self.is_jev else "The judge"

    @property
    def label(self) -> str:
        return {
            Provider.TYPESAFE: "Jev, at TypeSafe",
            Provider.OPENROUTER: "Jev, through OpenRouter",
            Provider.CUSTOM: "Custom endpoint (not known to be Jev)",
            Provider.PRACTICE: "Practice judge (not Jev)",
        }[self]


@dataclass(frozen=True)
class Endpoint:
    """A System One server, the key for it and the model to ask for."""

    provider: Provider
    # A URL may hold a secret too.
    url: str = field(repr=False)
    key: str = field(repr=False)
    model: str


def configured_endpoint(release: str = "") -> Endpoint | None:
    """The judge in use. `release` pins a version of Jev, such as `jev-1.14.0`."""
    model = release or settings.JEV_MODEL or LATEST
    if settings.JEV_URL:
        return Endpoint(Provider.CUSTOM, settings.JEV_URL, settings.JEV_API_KEY, model)
    if settings.TYPESAFE_API_KEY:
        return Endpoint(Provider.TYPESAFE, TYPESAFE_URL, settings.TYPESAFE_API_KEY, model)
    if settings.OPENROUTER_API_KEY:
        return Endpoint(
            Provider.OPENROUTER, OPENROUTER_URL, settings.OPENROUTER_API_KEY, _on_openrouter(model)
        )
    return practice_endpoint()


def practice_endpoint() -> Endpoint | None:
    if settings.NETWORK == "practice" and settings.PRACTICE_JUDGE_URL:
        return Endpoint(Provider.PRACTICE, settings.PRACTICE_JUDGE_URL, "", PRACTICE_MODEL)
    return None


def _on_openrouter(model: str) -> str:
    """OpenRouter names a release by its major and minor version alone."""
    if "/" in model:
        return model
    return f"~typesafe/{LATEST}" if model == LATEST else "typesafe/" + ".".join(model.split(".")[:2])


def has_real_judge() -> bool:
    """Whether the judge in use can weigh text, which the practice judge cannot."""
    return configured_endpoint() is not None and not asks_the_practice_judge()


def asks_the_practice_judge() -> bool:
    endpoint = configured_endpoint()
    return endpoint is not None and endpoint.provider is Provider.PRACTICE


def judge_name(provider: Provider | None) -> str:
    """The provider's label, with no word on the way to Jev."""
    return "" if provider is None else "Jev" if provider.is_jev else provider.label
