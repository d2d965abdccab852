"""Jev: where it is asked, and how fast."""

from portal.settings.environment import env

TYPESAFE_API_KEY = env.str("TYPESAFE_API_KEY", "").strip()
OPENROUTER_API_KEY = env.str("OPENROUTER_API_KEY", "").strip()
JEV_URL = env.str("JEV_URL", "").strip()
JEV_API_KEY = env.str("JEV_API_KEY", "").strip()
JEV_MODEL = env.str("JEV_MODEL", "").strip()
# Set by `up`, and ignored on any network but the practice one.
PRACTICE_JUDGE_URL = env.str("PRACTICE_JUDGE_URL", "").strip()

JEV_REQUESTS_PER_MINUTE = env.count("JEV_REQUESTS_PER_MINUTE", 1_200)
JEV_TOKENS_PER_SECOND = env.count("JEV_TOKENS_PER_SECOND", 250_000)

# The API token that lets `mcp` edit and run.
PORTAL_TOKEN = env.str("PORTAL_TOKEN", "").strip()
