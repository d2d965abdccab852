"""Jev: where it is asked, and how fast."""

from django.core.exceptions import ImproperlyConfigured

from portal.settings.environment import env

TYPESAFE_API_KEY = env.str("TYPESAFE_API_KEY", "").strip()
OPENROUTER_API_KEY = env.str("OPENROUTER_API_KEY", "").strip()
JEV_URL = env.str("JEV_URL", "").strip()
JEV_API_KEY = env.str("JEV_API_KEY", "").strip()
JEV_MODEL = env.str("JEV_MODEL", "").strip()
# Set by `up`, and ignored on any network but the practice one.
PRACTICE_JUDGE_URL = env.str("PRACTICE_JUDGE_URL", "").strip()


def _rate(name: str, default: int) -> int:
    text = env.str(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise ImproperlyConfigured(f"{name} is {text!r}; it must be a whole number above 0, in digits only.")
    return int(text)


JEV_REQUESTS_PER_MINUTE = _rate("JEV_REQUESTS_PER_MINUTE", 1_200)
JEV_TOKENS_PER_SECOND = _rate("JEV_TOKENS_PER_SECOND", 250_000)

# The API token that lets `mcp` edit and run.
PORTAL_TOKEN = env.str("PORTAL_TOKEN", "").strip()
