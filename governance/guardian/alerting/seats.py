"""Alerts about who holds power, and about the pause."""

from collections.abc import Iterator
from functools import partial

from governance.alerts import Severity, quoted
from governance.chain import abi
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.units import checksum, moment
from governance.guardian import pausing
from governance.guardian.alerting.notices import Message, Notice
from governance.models import Event, Vigil

# By event: the argument that names the new holder, and the seat.
_SEATS = {
    "BrainSet": ("brain", "The brain"),
    "GuardianSet": ("guardian", "The guardian"),
    "WatcherSet": ("watcher", "The watcher"),
    "OwnerSet": ("owner", "The owner of {contract}"),
    "OwnershipTransferStarted": ("pendingOwner", "The owner-to-be of {contract}"),
}


def about_seats(vigil: Vigil, since: int) -> Iterator[Notice]:
    events = Event.objects.filter(
        about=f"settings:{vigil.pk}", name__in=[*_SEATS, "PausedSet"], timestamp__gte=since
    )
    for event in events.order_by("id"):
        if vigil.is_history(event):
            continue
        # One call seats a guardian on two contracts, and a position does not outlast a reorg.
        where = event.contract if event.name == "OwnerSet" else ""
        key = f"seat:{vigil.pk}:{event.transaction_hash}:{where}{event.name}:{list(event.args.values())[-1]}"
        yield Notice(key, partial(_pause if event.name == "PausedSet" else _new_holder, event))


def _in_set(event: Event) -> str:
    return "" if event.in_active_set else f" in set {event.contracts.release}"


def _new_holder(event: Event) -> Message:
    argument, seat = _SEATS[event.name]
    seat, holder = seat.format(contract=event.contract), event.args[argument]
    body = (
        f"{seat} is now {'nobody' if holder == ZERO_ADDRESS else checksum(holder)}.\n"
        f"It was set at {moment(event.timestamp)}, in transaction {event.transaction_hash}."
    )
    return Message(Severity.CRITICAL, f"{seat} has changed{_in_set(event)}", body, "/guardian/")


def _pause(event: Event) -> Message:
    paused = event.args["paused"]
    word = "paused" if paused else "unpaused"
    lines = [f"It was {word} at {moment(event.timestamp)}."]
    beside = Event.objects.filter(
        about=event.about, transaction_hash=event.transaction_hash, contract=abi.GATE
    )
    if explained := beside.filter(name="Paused").first():
        lines.append(f"Reason, from {checksum(explained.args['by'])}: {quoted(explained.text('reason'))}")
    if paused:
        lines += [pausing.DOES_NOT_STOP_CHANGES, pausing.STOPS]
        if (tasks := pausing.at_risk(event.set_number)).soonest:
            first = moment(tasks.soonest[0].step_ends_at or 0)
            lines.append(
                f"Delivered tasks that are refunded if it lasts: {tasks.count:,}, the first after {first}."
            )
    severity = Severity.CRITICAL if paused else Severity.INFO
    return Message(severity, f"The board was {word}{_in_set(event)}", "\n".join(lines), "/guardian/")
