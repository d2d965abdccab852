"""The values that a call would have overwritten when it ended, read from the events that announced them."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from governance.archive.circumstances import CallCase
from governance.archive.setting_history import LOGS_TO_EXECUTED
from governance.chain.identifiers import worker_id
from governance.constitution import catalogue
from governance.constitution.review import Live, current_values
from governance.models import ContractSet, Event
from governance.models.settings import announced
from governance.models.workers import worker_key

# What holds until an event says otherwise.
_AT_FIRST: dict[str, Live] = {"WorkerAllowedSet": {"worker": {"allowed": False}}, "ModelSet": {"model": None}}


class Subject(NamedTuple):
    """What a call writes, as its events can be told from others. Only a house model needs its id."""

    about: str
    contract: str
    event: str
    model: str = ""


class Place(NamedTuple):
    """A point in the chain's history."""

    timestamp: int
    position: float = math.inf
    transaction_hash: str = ""


def _subject(case: CallCase) -> Subject | None:
    setter, values = case.call.setter, case.call.values
    if setter is None or setter.event is None:
        return None
    about = f"settings:{case.set_number}"
    if setter is catalogue.SET_WORKER_ALLOWED:
        about = f"worker:{worker_key(case.set_number, worker_id(values['account']))}"
    return Subject(about, setter.contract, setter.event, values.get("id", ""))


def _places_announced(subjects: set[Subject]) -> dict[Subject, list[Place]]:
    """Oldest first. Nothing is decoded, since a set may have thousands and a page needs few."""
    events = Event.objects.filter(
        about__in={each.about for each in subjects}, name__in={each.event for each in subjects}
    ).order_by("id")
    found = defaultdict(list)
    columns = ("about", "contract", "name", "topics", "timestamp", "id", "transaction_hash")
    for about, contract, name, topics, *place in events.values_list(*columns):
        model = topics.split()[1] if name == "ModelSet" else ""
        found[Subject(about, contract, name, model)].append(Place(*place))
    return found


def _end(case: CallCase, runs: dict[str, Place]) -> Place:
    """Where it ran, was vetoed or expired. A call that was never queued ends with its decision."""
    if change := case.change:
        return runs.get(change.about) or Place(change.vetoed_at or change.expires_at)
    if decision := case.decision:
        return Place(decision.recorded_at, decision.first_event)
    assert case.proposal
    return Place(min(case.proposal.closed_at or case.proposal.deadline, case.proposal.deadline))


def _last_before(announcements: Sequence[Place], end: Place) -> float | None:
    """The position of the last one that is not the call's own."""
    earlier = announcements[: bisect_left(announcements, end)][-2:]
    if earlier and earlier[-1].transaction_hash == end.transaction_hash:
        is_own = end.position - earlier[-1].position <= LOGS_TO_EXECUTED
        earlier = earlier[:-1] if is_own else earlier
    return earlier[-1].position if earlier else None


def _as_live(event: Event) -> Live:
    if event.name in _AT_FIRST:
        return dict.fromkeys(_AT_FIRST[event.name], event.args)
    return announced(event.contract, event.name, event.args)


def values_at_the_end(cases: Sequence[CallCase]) -> list[Live | None]:
    """For calls that have ended, in the order given. None where the chain's events do not tell."""
    subjects = [_subject(case) for case in cases]
    if not any(subjects):
        return [None] * len(cases)
    announcements = _places_announced({each for each in subjects if each})
    executed = Event.objects.filter(
        about__in=[each.change.about for each in cases if each.change], name="Executed"
    )
    runs = {each.about: Place(each.timestamp, each.id, each.transaction_hash) for each in executed}
    positions = [
        subject and _last_before(announcements[subject], _end(case, runs))
        for case, subject in zip(cases, subjects, strict=True)
    ]
    events = Event.objects.in_bulk([each for each in positions if each])
    initial: dict[int, Any] = dict(ContractSet.objects.values_list("number", "initial_settings"))
    found: list[Live | None] = []
    for case, subject, place in zip(cases, subjects, positions, strict=True):
        if place in events:
            found.append(_as_live(events[place]))
        elif subject and subject.event in _AT_FIRST:
            found.append(_AT_FIRST[subject.event])
        else:
            began_with = initial.get(case.set_number)
            is_known = case.call.setter and current_values(case.call.setter, began_with)
            found.append(began_with if is_known else None)
    return found
