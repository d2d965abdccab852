"""House tasks and house models."""

from portal.settings.environment import env

HOUSE_TASKS = env.bool("HOUSE_TASKS", True)
