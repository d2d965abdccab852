"""House tasks and house models."""

import re
from decimal import Decimal

from django.core.exceptions import ImproperlyConfigured

from decisions.questions import wording
from portal.settings.environment import env

_AMOUNT = r"[0-9]{1,9}(?:\.[0-9]{1,6})?"
_TIER = re.compile(rf"(\S+)(?:\s+from\s+({_AMOUNT}))?", re.IGNORECASE)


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


def _nano_usd(variable: str, default: str) -> int:
    typed = env.str(variable, "").strip() or default
    if not re.fullmatch(_AMOUNT, typed):
        raise ImproperlyConfigured(f"{variable} is {typed!r}; it must be dollars, as in 5 or 0.25.")
    return int(Decimal(typed) * 10**9)


HOUSE_TASKS = env.bool("HOUSE_TASKS", True)
HOUSE_MODELS = {
    name: tiers for name in wording.HOUSE_MODELS if (tiers := _tiers(f"HOUSE_MODEL_{name.upper()}"))
}
HOUSE_DAILY_NANO_USD = _nano_usd("HOUSE_DAILY_USD", "5")
HOUSE_UNKNOWN_COST_NANO_USD = _nano_usd("HOUSE_UNKNOWN_COST_USD", "0.25")
HOUSE_HOLD_WEAK_WORK = env.bool("HOUSE_HOLD_WEAK_WORK", False)
