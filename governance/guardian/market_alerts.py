"""Alerts about the market as a whole: who holds power, the pause, and decisions that are running late."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from django.db.models import Q

from governance.alerts import Severity, quoted
from governance.alerts.outbox import AlertText, DueAlert
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import current_network
from governance.chain.units import checksum, duration, moment
from governance.guardian import pause
from governance.models import Event, Proposal, Task, WatchStart
from governance.models.sets import Numbered
from governance.models.tasks import Status

# By event: the argument that names the new holder, and the seat.
_SEATS = {
    "BrainSet": ("brain", "The brain"),
    "GuardianSet": ("guardian", "The guardian"),
    "WatcherSet": ("watcher", "The watcher"),
    "OwnerSet": ("owner", "The owner of {contract}"),
    "OwnershipTransferStarted": ("pendingOwner", "The owner-to-be of {contract}"),
}


def about_seats(start: WatchStart, since: int) -> Iterator[DueAlert]:
    events = Event.objects.filter(
        about=f"settings:{start.pk}", name__in=[*_SEATS, "PausedSet"], timestamp__gte=since
    )
    for event in events.order_by("id"):
        if start.is_history(event):
            continue
        # One call seats a guardian on two contracts, and a position does not outlast a reorg.
        where = event.contract if event.name == "OwnerSet" else ""
        key = f"seat:{start.pk}:{event.transaction_hash}:{where}{event.name}:{list(event.args.values())[-1]}"
        yield DueAlert(key, partial(_pause if event.name == "PausedSet" else _new_holder, event))


def _in_set(event: Event) -> str:
    return "" if event.in_active_set else f" in set {event.contracts.release}"


def _new_holder(event: Event) -> AlertText:
    argument, seat = _SEATS[event.name]
    seat, holder = seat.format(contract=event.contract), event.args[argument]
    body = (
        f"{seat} is now {'nobody' if holder == ZERO_ADDRESS else checksum(holder)}.\n"
        f"It was set at {moment(event.timestamp)}, in transaction {event.transaction_hash}."
    )
    return AlertText(Severity.CRITICAL, f"{seat} has changed{_in_set(event)}", body, "/guardian/")


def _pause(event: Event) -> AlertText:
    paused, order, features = event.args["paused"], pause.order_behind(event), event.contracts.features
    notices = Event.objects.filter(about=event.about, name__in=["PausedSet", "PauseLapses"])
    before = notices.filter(id__lt=event.id).order_by("id").last()
    lapses_at = before.args["at"] if before and before.name == "PauseLapses" else None
    if lapses_at and lapses_at <= event.timestamp:
        body = f"Nobody confirmed it, so the board has been running since {moment(lapses_at)}."
        return AlertText(Severity.CRITICAL, f"The watcher's pause lapsed{_in_set(event)}", body, "/guardian/")
    subject, word = "The board", "paused" if paused else "unpaused"
    if paused and lapses_at:
        subject, word = "The watcher's pause", "confirmed"
    lines = [f"It was {word} at {moment(event.timestamp)}."]
    if order.by:
        lines.append(f"Reason, from {checksum(order.by)}: {quoted(order.reason)}")
    if lapse := notices.filter(name="PauseLapses", transaction_hash=event.transaction_hash).first():
        lines.append(f"It lapses at {moment(lapse.args['at'])}, unless the Safe confirms it on the desk.")
    if paused:
        lines += [pause.PAUSE_SPARES_CHANGES, pause.what_a_pause_does(features)]
        if (tasks := pause.at_risk(event.set_number)).soonest:
            first = moment(tasks.soonest[0].step_ends_at or 0)
            lines.append(
                f"Delivered tasks that are refunded if it lasts: {tasks.count:,}, the first after {first}."
            )
    severity = Severity.CRITICAL if word == "paused" else Severity.INFO
    return AlertText(severity, f"{subject} was {word}{_in_set(event)}", "\n".join(lines), "/guardian/")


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
class AwaitedDecision:
    """A task or a proposal, what it waits for, what happens without that, and its window."""

    row: Numbered
    awaited: str
    otherwise: str
    start: int
    end: int


def _waiting(now: int) -> Iterator[AwaitedDecision]:
    # A held hire is a decision, and its task waits for a worker and not for the brain.
    undecided = Q(status=Status.OPEN, holds=0) | Q(
        status__in=[Status.SUBMITTED, Status.DISPUTED, Status.APPEALED]
    )
    for task in Task.objects.filter(undecided):
        start = task.appealed_at or task.disputed_at or task.submitted_at or task.posted_at
        yield AwaitedDecision(task, *_AWAITED[Status(task.status)], start, task.step_ends_at or 0)
    for proposal in Proposal.objects.open().filter(deadline__gte=now, decisions=None).defer("data"):
        yield AwaitedDecision(proposal, "a decision", "it expires", proposal.created_at, proposal.deadline)


def about_windows(now: int) -> Iterator[DueAlert]:
    closing = defaultdict(list)
    for each in _waiting(now):
        if 0 < (each.end - now) * _PARTS <= each.end - each.start:
            closing[each.end // _TOGETHER].append(each)
    for quarter, group in closing.items():
        key = f"window:{current_network().chain_id}:{quarter}"
        yield DueAlert(key, partial(_closing, sorted(group, key=lambda each: each.end), now))


def _closing(group: list[AwaitedDecision], now: int) -> AlertText:
    lines = [
        f"{each.row} needs {each.awaited} by {moment(each.end)}, or {each.otherwise}."
        for each in group[:_LISTED]
    ]
    if more := len(group[_LISTED:]):
        lines.append(f"And {more:,} more.")
    first = group[0]
    title = f"{first.row} has {duration(first.end - now, parts=2)} left for {first.awaited}"
    return AlertText(Severity.WARNING, title, "\n".join(lines), first.row.permanent_url)
