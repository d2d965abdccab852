"""House tasks and house models."""

import re
from decimal import Decimal

from django.core.exceptions import ImproperlyConfigured

from decisions.questions import wording
from portal.settings.environment import DECIMAL, env

_TIER = re.compile(rf"(\S+)(?:\s+from\s+({DECIMAL}))?", re.IGNORECASE)


def _tiers(variable: str) -> list[tuple[str, int | None]]:
    """Each model, cheapest first, with the bounty in base units from which it is the least allowed."""
    tiers: list[tuple[str, int | None]] = []
    for typed in filter(None, map(str.strip, env.str(variable, "").split(","))):
        tier = _TIER.fullmatch(typed)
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
