"""The rules of a set that holds no constitution: a fixed wording, with the floors of the network file.

BrainChain's sets and our own first release are such sets. The wording is hashed into their records.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from governance.chain.network import Network, NetworkError
from governance.chain.units import DAY, HOUR, USDG
from governance.constitution.floors import BOUNDABLE, Floor
from governance.constitution.rules import Rule, RuleBook

# In basis points, seconds and base units of USDG. None is no floor.
_BRAINCHAIN: dict[str, int | None] = {
    "minHireThresholdBps": 1_000,
    "minGradeThresholdBps": 6_000,
    "minRuleThresholdBps": 6_000,
    "minChangeThresholdBps": 6_000,
    "minTimelock": DAY,
    "minWindow": HOUR,
    "minBounty": USDG // 10,
    "maxFeeBps": 500,
    "maxModelPrice": 5 * USDG,
    "maxHouseTasksPerDay": 20,
    "maxHouseBounty": 10 * USDG,
    "maxHouseSpendPerDay": 50 * USDG,
    "minAppealWindow": None,
    "minAppealBondBps": None,
    "maxAppealBondBps": None,
    "maxTransfer": None,
}
_OURS = _BRAINCHAIN | {
    "minAppealWindow": HOUR,
    "minAppealBondBps": 500,
    "maxAppealBondBps": 5_000,
    "maxTransfer": 100 * USDG,
}
PRESETS = {
    "ours": _OURS,
    "ours-test": _OURS | {"minTimelock": HOUR},
    "brainchain": _BRAINCHAIN,
    "brainchain-test": _BRAINCHAIN | {"minTimelock": HOUR},
}

# Each rule's principle, then its floors: the network file's key, and the setting that it bounds.
_WORDING: dict[str, tuple[tuple[str, str], ...]] = {
    "A change must serve posters and workers as a whole, not its proposer at their cost. "
    "When its benefit is in doubt, the current setting stays.": (),
    "A change is what its call does. One whose description misstates the call, leaves out a setting "
    "that it alters, or gives orders to the judge is not adopted.": (),
    "A change may only call setConfig, setAppealConfig, setFee, setPaused or setWorkerAllowed on the "
    "task board, setModel on the model registry, or setParameters or transfer on the executor. "
    "Any other call, and any call that cannot be decoded, is forbidden.": (),
    "Nobody is hired or paid on a guess.": (
        ("minHireThresholdBps", "hire-threshold"),
        ("minGradeThresholdBps", "grade-threshold"),
        ("minRuleThresholdBps", "rule-threshold"),
    ),
    "There is always time to grade, to dispute and to rule.": (
        ("minWindow", "grade-window"),
        ("minWindow", "dispute-window"),
        ("minWindow", "rule-window"),
    ),
    "A task must be worth judging.": (("minBounty", "min-bounty"),),
    "The bounty belongs to whoever earned it, so the fee stays small.": (("maxFeeBps", "fee"),),
    "An appeal should be within reach of the side that lost, and cost enough to be meant.": (
        ("minAppealWindow", "appeal-window"),
        ("minAppealBondBps", "appeal-bond"),
        ("maxAppealBondBps", "appeal-bond"),
    ),
    "A house model is fairly priced, and its account is never the zero address.": (
        ("maxModelPrice", "model-price"),
    ),
    "Settings change only on a clear decision, and slowly enough for the guardian to veto.": (
        ("minChangeThresholdBps", "change-threshold"),
        ("minTimelock", "timelock"),
    ),
    "House tasks let new workers earn a record, on a small budget.": (
        ("maxHouseTasksPerDay", "house-tasks-per-day"),
        ("maxHouseBounty", "max-house-bounty"),
        ("maxHouseSpendPerDay", "house-spend-per-day"),
    ),
    "The treasury pays only for a stated purpose that serves the market.": (("maxTransfer", "transfer"),),
    "The board is paused only to prevent harm, and a worker is removed only for a stated cause.": (),
}


@lru_cache(maxsize=8)
def rules_in_file(network: Network) -> RuleBook:
    return preset_rules(network.floors)


def preset_rules(written: Mapping[str, Any]) -> RuleBook:
    """From the `floors` of a network file: a `preset`, ours if none is named, and any overrides."""
    overrides = dict(written)
    preset = overrides.pop("preset", "ours")
    if not isinstance(preset, str) or preset not in PRESETS:
        raise NetworkError(f"floors: there is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    for key, value in overrides.items():
        if key not in _BRAINCHAIN:
            raise NetworkError(f"floors: there is no floor {key!r}. Choose from {', '.join(_BRAINCHAIN)}.")
        if value is not None and (type(value) is not int or value < 0):
            raise NetworkError(f"floors: {key} must be a whole number from 0 up, or null, not {value!r}.")
    limits, rules = PRESETS[preset] | overrides, []
    for principle, held in _WORDING.items():
        floors = (
            Floor(BOUNDABLE[name], limit, is_minimum=key.startswith("min"))
            for key, name in held
            if (limit := limits[key]) is not None
        )
        rules.append(Rule(principle, tuple(floors)))
    return RuleBook(tuple(rules))
