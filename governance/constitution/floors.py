"""The part of a constitution that code can check: bounds on settings, a cap on transfers, and payees."""

from dataclasses import dataclass

from governance.chain.units import DAY, HOUR
from governance.constitution import catalogue
from governance.constitution.catalogue import Field, Setter, Unit

CAP_PERIOD = 30 * DAY
# No setter has this field. It is the sum of the transfers that are queued, or ran within `CAP_PERIOD`.
TRANSFERS_IN_PERIOD = Field("transfersIn30Days", "total of transfers in 30 days", Unit.USDG, is_setting=False)

# What a constitution can bound, by the name that its file uses. `deploy --set` has the same names.
BOUNDABLE = {
    "hire-threshold": catalogue.SET_CONFIG.field("hireThresholdBps"),
    "grade-threshold": catalogue.SET_CONFIG.field("gradeThresholdBps"),
    "rule-threshold": catalogue.SET_CONFIG.field("ruleThresholdBps"),
    "min-duration": catalogue.SET_CONFIG.field("minDuration"),
    "max-duration": catalogue.SET_CONFIG.field("maxDuration"),
    "grade-window": catalogue.SET_CONFIG.field("gradeWindow"),
    "dispute-window": catalogue.SET_CONFIG.field("disputeWindow"),
    "rule-window": catalogue.SET_CONFIG.field("ruleWindow"),
    "min-bounty": catalogue.SET_CONFIG.field("minBounty"),
    "appeal-window": catalogue.SET_APPEAL_CONFIG.field("window"),
    "appeal-bond": catalogue.SET_APPEAL_CONFIG.field("bondBps"),
    "fee": catalogue.SET_FEE.field("feeBps"),
    "model-price": catalogue.SET_MODEL.field("price"),
    "change-threshold": catalogue.SET_PARAMETERS.field("changeThresholdBps"),
    "timelock": catalogue.SET_PARAMETERS.field("timelock"),
    "house-tasks-per-day": catalogue.SET_PARAMETERS.field("houseTasksPerDay"),
    "max-house-bounty": catalogue.SET_PARAMETERS.field("maxHouseBounty"),
    "house-spend-per-day": catalogue.SET_PARAMETERS.field("houseSpendPerDay"),
    "transfer": catalogue.TRANSFER.field("amount"),
    "transfers-in-30-days": TRANSFERS_IN_PERIOD,
}


@dataclass(frozen=True)
class Floor:
    """One bound on one field. A ceiling is called a floor too."""

    field: Field
    limit: int
    is_minimum: bool

    def holds(self, value: int) -> bool:
        return value >= self.limit if self.is_minimum else value <= self.limit

    @property
    def bound(self) -> str:
        """As in `at most 5%`."""
        return f"at {'least' if self.is_minimum else 'most'} {self.field.unit.show(self.limit)}"


# Past these the market stops, whatever a constitution allows: the judge is seldom surer than 95%, and nobody
# is hired in a task's last 10 minutes.
MARKET_BOUNDS = (
    *(
        Floor(BOUNDABLE[f"{name}-threshold"], 9_500, is_minimum=False)
        for name in ("hire", "grade", "rule", "change")
    ),
    Floor(BOUNDABLE["max-duration"], HOUR, is_minimum=True),
)
# A task's deadline is chosen before it is mined, so the durations that the board takes must span some time.
LEAST_DURATION_SPAN = 600


@dataclass(frozen=True)
class Payee:
    name: str
    address: str


@dataclass(frozen=True)
class Floors:
    """All that code checks of one constitution."""

    bounds: tuple[Floor, ...] = ()
    # Whether it is a text that the executor holds. Only such a one can be amended, names its payees, leaves
    # pausing to the guardian and forbids stopping the market.
    on_chain: bool = False
    # None where anyone may be paid.
    payees: tuple[Payee, ...] | None = None

    def on(self, setter: Setter) -> tuple[Floor, ...]:
        """The bounds on this function's own fields."""
        return tuple(floor for floor in self.bounds if floor.field in setter.fields)

    def of(self, field: Field) -> tuple[Floor, ...]:
        return tuple(floor for floor in self.bounds if floor.field == field)

    def describe(self, field: Field) -> str:
        """As in `at least 10% and at most 50%`. Empty for a field with no bound."""
        return " and ".join(floor.bound for floor in self.of(field))


@dataclass(frozen=True)
class FloorCheck:
    """How a call stands to one thing that code checks."""

    met: bool
    sentence: str
    field: Field | None = None
