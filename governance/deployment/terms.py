"""What a new contract set starts with: its settings, its roles and its money."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field, fields, replace

from governance.chain import units
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.units import BRAIN, DAY, HOUR, USDG, UnitError
from governance.constitution.catalogue import Unit
from governance.constitution.text import DEFAULT

TEST_TIMELOCK = 2 * HOUR
HOUSE_PRICES = {"claude": 400_000, "gpt": 350_000, "gemini": 250_000, "grok": 300_000, "deepseek": 100_000}


def house_bounty(*, least: int, most: int, tasks_a_day: int, spend_a_day: int) -> int:
    """An even share of the day's money, within the board's minimum and the executor's cap."""
    return max(least, min(most, spend_a_day // max(tasks_a_day, 1)))


@dataclass(frozen=True)
class Terms:
    """In basis points, seconds and base units, and in the order that the contracts list them."""

    hire_threshold_bps: int = 1_500
    grade_threshold_bps: int = 7_000
    rule_threshold_bps: int = 7_000
    min_duration: int = HOUR // 2
    max_duration: int = 3 * DAY
    # The brain's two windows outlast an outage from Friday evening to Monday morning.
    grade_window: int = 3 * DAY
    dispute_window: int = 6 * HOUR
    rule_window: int = 3 * DAY
    min_bounty: int = USDG
    appeal_window: int = DAY
    appeal_bond_bps: int = 2_500
    fee_bps: int = 300
    change_threshold_bps: int = 6_000
    timelock: int = 2 * DAY
    # Two workers need three accepted tasks each to be proven, and may fail some.
    house_tasks_per_day: int = 10
    max_house_bounty: int = 2 * USDG
    house_spend_per_day: int = 20 * USDG
    min_stake: int = 500 * BRAIN
    cooldown: int = 3 * DAY
    slash_bps: int = 2_000
    bond: int = 100 * BRAIN
    decide_within: int = 7 * DAY

    @property
    def config(self) -> tuple[int, ...]:
        """The board's `Config`."""
        return (
            *(self.hire_threshold_bps, self.grade_threshold_bps, self.rule_threshold_bps),
            *(self.min_duration, self.max_duration),
            *(self.grade_window, self.dispute_window, self.rule_window),
            self.min_bounty,
        )

    @property
    def house_bounty(self) -> int:
        return house_bounty(
            least=self.min_bounty,
            most=self.max_house_bounty,
            tasks_a_day=self.house_tasks_per_day,
            spend_a_day=self.house_spend_per_day,
        )

    @property
    def appeal_config(self) -> tuple[int, int]:
        return self.appeal_window, self.appeal_bond_bps

    @property
    def parameters(self) -> tuple[int, ...]:
        """The arguments of the executor's `setParameters`."""
        house = (self.house_tasks_per_day, self.max_house_bounty, self.house_spend_per_day)
        return self.change_threshold_bps, self.timelock, *house


@dataclass(frozen=True, kw_only=True)
class Blueprint:
    """Everything that an operator chooses for a new contract set."""

    brain: str
    admin: str
    guardian: str
    """The gate's `safe`."""
    watcher: str = ZERO_ADDRESS
    usdg: str | None = None
    """None deploys a practice token, as it does for `brain_token`."""
    brain_token: str | None = None
    fee_recipient: str | None = None
    """None is the executor, which holds the house treasury."""
    house_models: Mapping[str, str] = field(default_factory=dict)
    """Each model's account, by its name in `HOUSE_PRICES`."""
    house_prices: Mapping[str, int] = field(default_factory=HOUSE_PRICES.copy)
    workers: tuple[str, ...] = ()
    """Allowed from the start. They still have to stake."""
    treasury: int = 0
    """USDG that the deployer gives the executor."""
    gas_money: Mapping[str, int] = field(default_factory=dict)
    """Wei that the deployer gives each of these accounts."""
    terms: Terms = Terms()
    constitution: str = DEFAULT
    """Its whole text, in TOML."""


@dataclass(frozen=True)
class TermFormat:
    """How a term is shown, and how it is read when typed."""

    show: Callable[[int], str]
    parse: Callable[[str], int]


def _format_of(attribute: str) -> TermFormat:
    if attribute in ("min_stake", "bond"):
        return TermFormat(units.brain, units.parse_brain)
    unit = Unit.DURATION
    if attribute.endswith("_bps"):
        unit = Unit.PERCENT
    elif attribute in ("min_bounty", "max_house_bounty", "house_spend_per_day"):
        unit = Unit.USDG
    elif attribute == "house_tasks_per_day":
        unit = Unit.COUNT
    return TermFormat(unit.show, unit.parse)


_ATTRIBUTES = {field.name.removesuffix("_bps").replace("_", "-"): field.name for field in fields(Terms)}


def shown(terms: Terms) -> dict[str, str]:
    """Each term by the name, and in the words, that `amended` reads."""
    pairs = zip(_ATTRIBUTES.items(), astuple(terms), strict=True)
    return {name: _format_of(attribute).show(value) for (name, attribute), value in pairs}


def amended(terms: Terms, assignment: str) -> Terms:
    """Apply a typed `timelock=3 days`. Raises UnitError."""
    name, _, value = assignment.partition("=")
    attribute = _ATTRIBUTES.get(name.strip().lower().replace("_", "-"))
    if attribute is None:
        raise UnitError(f"There is no such term. Choose from {', '.join(_ATTRIBUTES)}.")
    return replace(terms, **{attribute: _format_of(attribute).parse(value)})
