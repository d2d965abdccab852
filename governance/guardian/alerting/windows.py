"""Alerts about decisions that are close to missing their windows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from django.db.models import Q

from governance.alerts import Severity
from governance.chain.network import current_network
from governance.chain.units import duration, moment
from governance.guardian.alerting.notices import Message, Notice
from governance.models import Proposal, Task
from governance.models.proposals import Bond
from governance.models.sets import Numbered
from governance.models.tasks import Status

# A window is closing in its last fifth.
_PARTS = 5
# When Jev is down every window closes, so those that end in one quarter of an hour share an alert.
_TOGETHER = 900
_LISTED = 10
_AWAITED = {
    Status.OPEN: ("a hire", "it is refunded"),
    Status.SUBMITTED: ("a grade", "the delivered work is refunded"),
    Status.DISPUTED: ("a ruling", "the grade stands"),
    Status.APPEALED: ("a ruling on its appeal", "the ruling stands"),
}


@dataclass(frozen=True)
class Waiting:
    row: Numbered
    awaited: str
    otherwise: str
    start: int
    end: int


def _waiting(now: int) -> Iterator[Waiting]:
    # A held hire is a decision, and its task waits for a worker and not for the brain.
    undecided = Q(status=Status.OPEN, holds=0, deadline__gte=now) | Q(
        status__in=[Status.SUBMITTED, Status.DISPUTED, Status.APPEALED]
    )
    for task in Task.objects.filter(undecided).iterator():
        start = task.appealed_at or task.disputed_at or task.submitted_at or task.posted_at
        yield Waiting(task, *_AWAITED[Status(task.status)], start, task.step_ends_at or 0)
    for proposal in Proposal.objects.filter(state=Bond.OPEN, deadline__gte=now, decisions=None).defer("data"):
        yield Waiting(proposal, "a decision", "it expires", proposal.created_at, proposal.deadline)


def about_windows(now: int) -> Iterator[Notice]:
    closing = defaultdict(list)
    for each in _waiting(now):
        if 0 < (each.end - now) * _PARTS <= each.end - each.start:
            closing[each.end // _TOGETHER].append(each)
    for quarter, group in closing.items():
        key = f"window:{current_network().chain_id}:{quarter}"
        yield Notice(key, partial(_message, sorted(group, key=lambda each: each.end), now))


def _message(group: list[Waiting], now: int) -> Message:
    lines = [
        f"{each.row} needs {each.awaited} by {moment(each.end)}, or {each.otherwise}."
        for each in group[:_LISTED]
    ]
    if more := len(group[_LISTED:]):
        lines.append(f"And {more:,} more.")
    first = group[0]
    title = f"{first.row} has {duration(first.end - now, parts=2)} left for {first.awaited}"
    return Message(Severity.WARNING, title, "\n".join(lines), first.row.permanent_url)
