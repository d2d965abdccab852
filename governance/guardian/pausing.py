"""What a pause does, and whom it would cost."""

from dataclasses import dataclass

from django.db.models import F, Q
from django.db.models.functions import Coalesce

from governance.models import Task
from governance.models.sets import NUMBER_BITS
from governance.models.tasks import Status

DOES_NOT_STOP_CHANGES = "A pause does not stop queued changes. Only a veto does."
STOPS = "It stops posting, hiring, grading and ruling, while every task's clock keeps running."
LISTED = 20


@dataclass(frozen=True)
class AtRisk:
    # Those that would be refunded first, in that order.
    soonest: list[Task]
    more: int

    @property
    def count(self) -> int:
        return len(self.soonest) + self.more


def at_risk(set_number: int) -> AtRisk:
    """Delivered work that only a grade or a ruling can still get paid, and so a long pause refunds."""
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
    waiting = (
        Task.objects.filter(unpaid_without_a_decision).order_by(ends_at, "id").values_list("id", flat=True)
    )
    ids = [each for each in waiting if each >> NUMBER_BITS == set_number]
    tasks = Task.objects.in_bulk(ids[:LISTED])
    return AtRisk([tasks[each] for each in ids[:LISTED] if each in tasks], len(ids[LISTED:]))
