"""The board's pause: who began it, when and why, when it lapses, and which delivered work it puts at risk."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from django.db.models import F, Q
from django.db.models.functions import Coalesce

from governance.chain.features import LONGEST_HOLD, Features
from governance.chain.network import current_network
from governance.chain.pauses import is_paused, lapses_at
from governance.chain.units import duration
from governance.models import Event, Task
from governance.models.sets import NUMBER_BITS
from governance.models.tasks import Status

PAUSE_SPARES_CHANGES = "A pause does not stop queued changes. Only a veto does."
_TASKS_LISTED = 20


def what_a_pause_does(features: Features) -> str:
    if not features.pause_stops_clocks:
        return "It stops posting, hiring, grading and ruling, while every task's clock keeps running."
    return (
        "It stops every task's clock, and nothing is posted, cancelled, hired, declined, decided or settled. "
        f"Delivering, disputing, appealing and claiming go on. After {duration(LONGEST_HOLD)} of pauses, a "
        "task can be settled as it stands."
    )


@dataclass(frozen=True)
class PauseOrder:
    """One call that paused or unpaused the board. Only a call through the gate has an author and a reason."""

    at: int
    by: str = ""
    reason: str = ""
    """Outside text."""


def order_behind(event: Event) -> PauseOrder:
    """The call that made this `PausedSet`."""
    gate = Event.objects.filter(about=event.about, transaction_hash=event.transaction_hash, name="Paused")
    if said := gate.first():
        return PauseOrder(event.timestamp, said.args["by"], said.text("reason"))
    return PauseOrder(event.timestamp)


@dataclass(frozen=True)
class Pause:
    """A pause that is in force."""

    features: Features
    begun: PauseOrder | None
    """None until the mirror has read it."""
    confirmed: PauseOrder | None
    lapses_at: int | None
    """When it ends by itself, which only the watcher's does."""

    @property
    def effect(self) -> str:
        return what_a_pause_does(self.features)

    @property
    def can_be_confirmed(self) -> bool:
        """Whether it is the watcher's, or may be."""
        return self.features.pause_stops_clocks and (self.lapses_at is not None or self.begun is None)


def current_pause(set_number: int, settings: Mapping[str, Any], now: int) -> Pause | None:
    if not is_paused(settings, now):
        return None
    newest_first = Event.objects.filter(about=f"settings:{set_number}", name="PausedSet").order_by("-id")
    events = list(takewhile(lambda event: event.args["paused"], newest_first))
    features = current_network().numbered(set_number).features
    return Pause(
        features,
        begun=order_behind(events[-1]) if events else None,
        confirmed=order_behind(events[0]) if events[1:] else None,
        lapses_at=lapses_at(settings),
    )


@dataclass(frozen=True)
class TasksAtRisk:
    # Those that would be refunded first, in that order.
    soonest: list[Task]
    more: int

    @property
    def count(self) -> int:
        return len(self.soonest) + self.more


def at_risk(set_number: int) -> TasksAtRisk:
    """Delivered work that only a grade or a ruling can still get paid, and so a long pause refunds.

    None where a pause stops the clocks.
    """
    if current_network().numbered(set_number).features.pause_stops_clocks:
        return TasksAtRisk([], 0)
    unpaid_without_a_decision = (
        Q(status=Status.SUBMITTED)
        | Q(status=Status.DISPUTED, accepted=False)
        | Q(status=Status.APPEALED, ruling_pays=False)
    )
    ends_at = Coalesce(
        F("appealed_at") + F("rule_window"),
        F("disputed_at") + F("rule_window"),
        F("submitted_at") + F("grade_window"),
    )
    # With the set in the query, SQLite would walk all its tasks and not the index of statuses.
    waiting = Task.objects.filter(unpaid_without_a_decision).order_by(ends_at, "id")
    ids = [each for each in waiting.values_list("id", flat=True) if each >> NUMBER_BITS == set_number]
    listed, later = ids[:_TASKS_LISTED], ids[_TASKS_LISTED:]
    tasks = Task.objects.in_bulk(listed)
    return TasksAtRisk([tasks[each] for each in listed if each in tasks], len(later))
