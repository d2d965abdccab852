"""The network as a whole: its totals, and its live settings against their floors."""

from dataclasses import dataclass

from decisions.questions.catalogue import CATALOGUE, Entry
from decisions.questions.question import Topic
from governance.archive.circumstances import SetHistory
from governance.chain.network import current_network
from governance.constitution import catalogue
from governance.constitution.catalogue import Field
from governance.constitution.floors import TRANSFERS_IN_PERIOD, Floor
from governance.constitution.review import current_values
from governance.models import Decision, Settings, Total, Worker, workers
from governance.models.tasks import UNSETTLED, Status

_SETTINGS = (
    catalogue.SET_CONFIG,
    catalogue.SET_APPEAL_CONFIG,
    catalogue.SET_FEE,
    catalogue.SET_PARAMETERS,
    catalogue.SET_PAUSED,
)
_SAFE_DEFAULTS = {
    Topic.HIRE: "Nobody is hired, and the question is asked again later.",
    Topic.GRADE: "The work is rejected.",
    Topic.RULING: "The grade stands, or on appeal the ruling.",
    Topic.CHANGE: "The current setting stays, and the bond is burned.",
    Topic.APPLICATION: "The worker is refused, and the bond is burned.",
}


@dataclass(frozen=True)
class Totals:
    """The network's counts and sums, over every contract set. Reading them costs the same at any size."""

    tasks: int
    tasks_under_way: int
    tasks_paid: int
    tasks_refunded: int
    decisions: int
    # In base units of USDG.
    paid: int
    escrow: int
    fees: int


def network_totals() -> Totals:
    sums = dict(Total.objects.values_list("name", "value"))
    by_status = {status: sums.get(f"status:{status.value}", 0) for status in Status}
    # Each set numbers its decisions from 1, so its last one says how many there are.
    latest = (
        Decision.objects.in_set(number + 1).only("id").last() for number in range(len(current_network().sets))
    )
    return Totals(
        tasks=sum(by_status.values()),
        tasks_under_way=sum(by_status[status] for status in UNSETTLED),
        tasks_paid=by_status[Status.PAID],
        tasks_refunded=by_status[Status.REFUNDED],
        decisions=sum(decision.number for decision in latest if decision),
        paid=sums.get("paid", 0),
        escrow=sums.get("escrow", 0),
        fees=sums.get("fees", 0),
    )


@dataclass(frozen=True)
class LiveSetting:
    """A live setting. `floor` is empty, and `met` None, where the constitution sets no floor."""

    label: str
    value: str
    floor: str
    met: bool | None


def live_settings(set_number: int) -> dict[str, list[LiveSetting]]:
    """The set's live settings, under a heading for each function that sets them."""
    history, live = SetHistory(current_network(), set_number), Settings.of(set_number)
    floors = history.current_floors
    groups = {
        setter.label: [
            _live_setting(setter.field(name).label, setter.field(name), value, floors.on(setter))
            for name, value in current_values(setter, live).items()
        ]
        for setter in _SETTINGS
    }
    price = catalogue.SET_MODEL.field("price")
    groups["House models' prices"] = [
        _live_setting(model.option, price, model.price, floors.on(catalogue.SET_MODEL))
        for model in Worker.objects.filter(set_number=set_number, standing=workers.Standing.HOUSE).order_by(
            "first_event"
        )
    ]
    if cap := floors.of(TRANSFERS_IN_PERIOD):
        label = "Queued, or sent in the last 30 days"
        groups["Transfers"] = [_live_setting(label, TRANSFERS_IN_PERIOD, history.transferred_now(), cap)]
    return {heading: rows for heading, rows in groups.items() if rows}


def _live_setting(label: str, field: Field, value: int, floors: tuple[Floor, ...]) -> LiveSetting:
    held = [floor for floor in floors if floor.field == field]
    met = all(floor.holds(value) for floor in held) if held else None
    return LiveSetting(label, field.unit.show(value), " and ".join(floor.bound for floor in held), met)


def questions_with_thresholds() -> list[tuple[Entry, int | None, str]]:
    """Each question that Jev is asked, its live threshold, and what happens below that."""
    live = Settings.of()
    config = live.get("config", {})
    thresholds = {
        Topic.HIRE: config.get("hireThresholdBps"),
        Topic.GRADE: config.get("gradeThresholdBps"),
        Topic.RULING: config.get("ruleThresholdBps"),
    }
    return [
        (entry, thresholds.get(entry.topic, live.get("changeThresholdBps")), _SAFE_DEFAULTS[entry.topic])
        for entry in CATALOGUE
    ]
