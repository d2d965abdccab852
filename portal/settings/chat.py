"""Generative models: house models, the generative judge and the second grader."""

from portal.settings.environment import env

CHAT_URL = env.str("CHAT_URL", "").strip()
CHAT_API_KEY = env.str("CHAT_API_KEY", "").strip()
CHAT_JUDGE_MODEL = env.str("CHAT_JUDGE_MODEL", "").strip() or "deepseek/deepseek-v4.1-flash"

SECOND_GRADER = env.choice("SECOND_GRADER", ("off", "shadow", "act"), "off")
