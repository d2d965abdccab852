"""What the portal talks to: the chain, its judges, house models and alert channels, and the keys for each."""

import os
import re
from decimal import Decimal
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from decisions.questions import wording
from portal.checkout import IS_CHECKOUT
from portal.settings import environment as env

# The chain

NETWORK = env.NETWORK
RPC_URL = env.url("RPC_URL")
PORTAL_URL = env.url("PORTAL_URL", "http://127.0.0.1:8000").rstrip("/")
# Seconds between two polls of the node. With 0, `follow` chooses.
FOLLOW_INTERVAL = float(env.decimal("FOLLOW_INTERVAL", "0", "seconds"))

# Keys

# For the keystore that a command is given with --keystore. With None, the command asks.
KEYSTORE_PASSWORD = env.password("KEYSTORE_PASSWORD") or None
BRAIN_KEYSTORE = env.text("BRAIN_KEYSTORE")
BRAIN_KEYSTORE_PASSWORD = env.password("BRAIN_KEYSTORE_PASSWORD")
HOUSE_KEYSTORES = env.items("HOUSE_KEYSTORES")
HOUSE_KEYSTORES_PASSWORD = env.password("HOUSE_KEYSTORES_PASSWORD")
# The key that vetoes a change which breaches a floor. Only `follow` opens it.
WATCHER_KEYSTORE = env.text("WATCHER_KEYSTORE")
WATCHER_KEYSTORE_PASSWORD = env.password("WATCHER_KEYSTORE_PASSWORD")
# Names the keys that the brain and the house models sign with on the practice network, and nowhere else.
PRACTICE_KEYS = "portal.practice.accounts.OPERATOR_KEYS"
# The API token that lets `mcp` edit and run.
PORTAL_TOKEN = env.text("PORTAL_TOKEN")

# Jev

TYPESAFE_API_KEY = env.text("TYPESAFE_API_KEY")
OPENROUTER_API_KEY = env.text("OPENROUTER_API_KEY")
JEV_URL = env.url("JEV_URL")
JEV_API_KEY = env.text("JEV_API_KEY")
JEV_MODEL = env.text("JEV_MODEL")
JEV_REQUESTS_PER_MINUTE = env.count("JEV_REQUESTS_PER_MINUTE", 1_200)
JEV_TOKENS_PER_SECOND = env.count("JEV_TOKENS_PER_SECOND", 250_000)
# Set by `up`, and ignored on any network but the practice one.
PRACTICE_JUDGE_URL = env.url("PRACTICE_JUDGE_URL")

# Generative models: the generative judge, the second grader and house models

CHAT_URL = env.url("CHAT_URL")
CHAT_API_KEY = env.text("CHAT_API_KEY")
CHAT_JUDGE_MODEL = env.text("CHAT_JUDGE_MODEL", "deepseek/deepseek-v4.1-flash")
SECOND_GRADER = env.choice("SECOND_GRADER", ("auto", "off", "shadow", "act"), "auto")


def _tiers(variable: str) -> list[tuple[str, int | None]]:
    """Each model, cheapest first, with the bounty in base units from which it is the least allowed."""
    tiers: list[tuple[str, int | None]] = []
    for typed in env.items(variable):
        tier = re.fullmatch(rf"(\S+)(?:\s+from\s+({env.DECIMAL}))?", typed, re.IGNORECASE)
        # `big from 1,5` would otherwise name a model called 5.
        if not tier or typed.isdecimal() or tier[1] in dict(tiers):
            raise ImproperlyConfigured(
                f"{variable} holds {typed!r}; it must list different models, as in 'small, large from 2.5'."
            )
        tiers.append((tier[1], int(Decimal(tier[2]) * 10**6) if tier[2] else None))
    return tiers


HOUSE_TASKS = env.switch("HOUSE_TASKS", default=True)
HOUSE_MODELS = {
    name: tiers for name in wording.HOUSE_MODELS if (tiers := _tiers(f"HOUSE_MODEL_{name.upper()}"))
}
HOUSE_DAILY_NANO_USD = int(env.decimal("HOUSE_DAILY_USD", "5", "dollars") * 10**9)
HOUSE_UNKNOWN_COST_NANO_USD = int(env.decimal("HOUSE_UNKNOWN_COST_USD", "0.25", "dollars") * 10**9)
HOUSE_HOLD_WEAK_WORK = env.switch("HOUSE_HOLD_WEAK_WORK", default=False)

# Alerts

# Apprise URLs may hold commas, so a comma separates two of them only before the next scheme.
_alert_urls = env.text("ALERT_URLS").strip(" ,")
ALERTS_DECLINED = _alert_urls.lower() == "none"
ALERT_URLS = [] if ALERTS_DECLINED else [*filter(None, re.split(r"[\s,]*\s[\s,]*|,(?=\w+://)", _alert_urls))]
HEARTBEAT_URL = env.url("HEARTBEAT_URL")
# How a command that an alert offers for pasting begins.
PROGRAM_NAME = "./run" if IS_CHECKOUT else "brainchain-portal"

# Notifications

_mail = urlsplit(env.url("EMAIL_URL", schemes=("smtp", "smtps")))
EMAIL_HOST = _mail.hostname or ""
EMAIL_USE_SSL = _mail.scheme == "smtps"
# Mail and its password leave this machine only encrypted.
EMAIL_USE_TLS = not EMAIL_USE_SSL and EMAIL_HOST not in ("localhost", "127.0.0.1", "::1")
EMAIL_PORT = _mail.port or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM", f"BrainChain Portal <portal@{urlsplit(PORTAL_URL).hostname}>")
if _mail.scheme and not EMAIL_HOST:
    raise ImproperlyConfigured("EMAIL_URL names no host. Write it like smtp://user:password@host:587.")
if not re.fullmatch(r"[^<>@\n]*<[^\s<>@]+@[^\s<>@]+>|[^\s<>@]+@[^\s<>@]+", DEFAULT_FROM_EMAIL):
    raise ImproperlyConfigured("EMAIL_FROM must be one address, as in Portal <portal@example.com>.")
WEBHOOK_TRUSTED_ORIGINS = [origin.rstrip("/") for origin in env.items("WEBHOOK_TRUSTED_ORIGINS")]

# What no log line may show

SECRET_URLS = [
    env.text(f"{name}_URL")
    for name in ("RPC", "DATABASE", "BROKER", "CACHE", "HEARTBEAT", "JEV", "CHAT", "EMAIL")
]
_endings = ("_API_KEY", "_PASSWORD", "SECRET_KEY", "PORTAL_TOKEN")
SECRET_VALUES = [
    *(env.text(name) for name in os.environ if name.endswith(_endings)),
    *ALERT_URLS,
    # An Apprise URL may hold its token in any part. A part with a dot in it is a host's name.
    *(part for url in ALERT_URLS for part in re.split(r"[/:@?&=]", url) if "." not in part),
]
