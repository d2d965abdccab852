"""The bounds of a constitution that code can check, and which field each one holds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import lru_cache
from typing import Any, Self

from governance.chain.network import Network, NetworkError
from governance.chain.units import DAY, HOUR, USDG
from governance.constitution import catalogue
from governance.constitution.catalogue import Field, Setter


@dataclass(frozen=True)
class Floors:
    """In basis points, seconds and base units of USDG. None is no floor. The defaults are BrainChain's."""

    min_hire_threshold_bps: int | None = 1_000
    min_grade_threshold_bps: int | None = 6_000
    min_rule_threshold_bps: int | None = 6_000
    min_change_threshold_bps: int | None = 6_000
    min_timelock: int | None = DAY
    min_window: int | None = HOUR
    min_bounty: int | None = USDG // 10
    max_fee_bps: int | None = 500
    max_model_price: int | None = 5 * USDG
    max_house_tasks_per_day: int | None = 20
    max_house_bounty: int | None = 10 * USDG
    max_house_spend_per_day: int | None = 50 * USDG
    min_appeal_window: int | None = None
    min_appeal_bond_bps: int | None = None
    max_appeal_bond_bps: int | None = None
    max_transfer: int | None = None

    @staticmethod
    @lru_cache(maxsize=8)
    def of(network: Network) -> "Floors":
        return Floors.from_mapping(network.floors)

    @classmethod
    def from_mapping(cls, written: Mapping[str, Any]) -> Self:
        """Read the `floors` of a network file: a `preset`, ours if none is named, and any overrides."""
        overrides = dict(written)
        preset = overrides.pop("preset", "ours")
        if not isinstance(preset, str) or preset not in PRESETS:
            raise NetworkError(f"floors: there is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
        for key, value in overrides.items():
            if key not in _NAMES:
                raise NetworkError(f"floors: there is no floor {key!r}. Choose from {', '.join(_NAMES)}.")
            if value is not None and (type(value) is not int or value < 0):
                raise NetworkError(f"floors: {key} must be a whole number from 0 up, or null, not {value!r}.")
        return cls(**asdict(PRESETS[preset]) | {_NAMES[key]: value for key, value in overrides.items()})

    def on(self, setter: Setter) -> tuple["Floor", ...]:
        """The floors that a call to this function must keep."""
        return tuple(
            Floor(setter.field(field), limit, is_minimum=name.startswith("min_"))
            for name, field in _HELD.get(setter.name, ())
            if (limit := getattr(self, name)) is not None
        )


@dataclass(frozen=True)
class Floor:
    field: Field
    limit: int
    is_minimum: bool

    def holds(self, value: int) -> bool:
        return value >= self.limit if self.is_minimum else value <= self.limit

    @property
    def bound(self) -> str:
        """As in `at most 5%`."""
        return f"at {'least' if self.is_minimum else 'most'} {self.field.unit.show(self.limit)}"


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


_NAMES = {_camel_case(field.name): field.name for field in fields(Floors)}

_HELD = {
    catalogue.SET_CONFIG.name: (
        ("min_hire_threshold_bps", "hireThresholdBps"),
        ("min_grade_threshold_bps", "gradeThresholdBps"),
        ("min_rule_threshold_bps", "ruleThresholdBps"),
        ("min_window", "gradeWindow"),
        ("min_window", "disputeWindow"),
        ("min_window", "ruleWindow"),
        ("min_bounty", "minBounty"),
    ),
    catalogue.SET_APPEAL_CONFIG.name: (
        ("min_appeal_window", "window"),
        ("min_appeal_bond_bps", "bondBps"),
        ("max_appeal_bond_bps", "bondBps"),
    ),
    catalogue.SET_FEE.name: (("max_fee_bps", "feeBps"),),
    catalogue.SET_MODEL.name: (("max_model_price", "price"),),
    catalogue.SET_PARAMETERS.name: (
        ("min_change_threshold_bps", "changeThresholdBps"),
        ("min_timelock", "timelock"),
        ("max_house_tasks_per_day", "houseTasksPerDay"),
        ("max_house_bounty", "maxHouseBounty"),
        ("max_house_spend_per_day", "houseSpendPerDay"),
    ),
    catalogue.TRANSFER.name: (("max_transfer", "amount"),),
}

_OURS = Floors(
    min_appeal_window=HOUR, min_appeal_bond_bps=500, max_appeal_bond_bps=5_000, max_transfer=100 * USDG
)
PRESETS = {
    "ours": _OURS,
    "ours-test": replace(_OURS, min_timelock=HOUR),
    "brainchain": Floors(),
    "brainchain-test": Floors(min_timelock=HOUR),
}
