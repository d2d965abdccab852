"""The feed of events: keeping it level with the mirror, and reading a page of it.

The mirror's events are replaced by a reorg or a rebuild, and a log that a node left out arrives among old
ones, so a position in the mirror cannot be a cursor. The feed compares itself with the mirror and appends the
difference. A rebuild makes none. A new kind of event needs nothing here.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

from django.db import transaction

from governance.chain.abi import INTERFACES
from governance.chain.identifiers import worker_address
from governance.mirror import bulk
from governance.models import (
    KINDS,
    Change,
    Checkpoint,
    Cursor,
    Decision,
    Event,
    FeedEntry,
    FeedProgress,
    Proposal,
    Task,
    Worker,
)
from governance.models.events import position
from governance.models.sets import Numbered
from governance.models.tasks import Status
from governance.models.workers import worker_key

EVENT_KINDS = sorted({event.name for each in INTERFACES.values() for event in each.events.values()})
# Small, since SQLite has one writer at a time, and an alert may be waiting to be the next.
BATCH = 500
# The arguments that name an address which an event concerns.
_PARTIES = ("account", "recipient", "to", "by", "guardian", "watcher", "brain", "owner")


def update_feed() -> bool:
    """Compare the next batch of events with the feed, and append the difference. True if more may be left."""
    cursor, progress = Cursor.load(), FeedProgress.load()
    if not cursor.has_history:
        return False
    after = min(progress.position, _unchanged_until(progress.version))
    events = list(Event.objects.filter(id__gt=after).order_by("id")[:BATCH])
    standing = FeedEntry.objects.filter(position__gt=after, stands=True)
    compared = standing.filter(position__lte=events[-1].id) if len(events) == BATCH else standing
    told = dict(compared.values_list("position", "fingerprint"))
    if not events and not told:
        return False

    # 1. A reorg has taken back the first entry that the mirror lacks, and so all that follow it.
    mirrored = {event.id: _fingerprint(event) for event in events}
    lost = min((place for place in told if mirrored.get(place) != told[place]), default=None)
    dropped = [] if lost is None else list(standing.filter(position__gte=lost).order_by("-position"))
    kept = told.keys() - {entry.position for entry in dropped}
    # 2. Any other event is new. One that we do not know is skipped.
    entries = [
        *map(_taking_back, dropped),
        *_entries_for([event for event in events if event.name and event.id not in kept]),
    ]
    # 3. A mirror that was sent back meanwhile may only be reading the same events again.
    latest = Cursor.load()
    if not latest.has_history or (dropped and latest.version != cursor.version):
        return latest.has_history
    with transaction.atomic():
        # Only one writer's UPDATE matches, so entries are committed in the order of their ids.
        unmoved = FeedProgress.objects.filter(version=progress.version, position=progress.position)
        if unmoved.update(version=cursor.version, position=events[-1].id if events else after):
            if dropped:
                standing.filter(position__gte=lost).update(stands=False)
            for number, entry in enumerate(entries, FeedEntry.last_id() + 1):
                entry.id = number
            bulk.insert(FeedEntry, entries)
    return len(events) == BATCH


def _unchanged_until(version: int) -> int:
    """The position up to which the mirror's events have not been written since that version of its cursor."""
    checkpoint = Checkpoint.objects.filter(version__lt=version).last()
    return position(checkpoint.block + 1) - 1 if checkpoint else -1


def _fingerprint(event: Event) -> str:
    # Not the timestamp: a rebuild must find the same fingerprint, through whichever node.
    described = f"{event.contract} {event.transaction_hash} {event.topics} ".encode()
    return hashlib.sha256(described + bytes(event.data)).hexdigest()[:32]


def _taking_back(entry: FeedEntry) -> FeedEntry:
    twin = copy(entry)
    twin.takes_back, twin.stands = entry.id, False
    return twin


def rows_about(abouts: Iterable[str]) -> dict[str, Numbered]:
    """The mirrored tasks, decisions, proposals and changes that these name."""
    keys = defaultdict(set)
    for kind, _, key in (about.partition(":") for about in abouts):
        if kind in KINDS:
            keys[kind].add(int(key))
    return {row.about: row for kind in keys for row in KINDS[kind].objects.filter(id__in=keys[kind])}


def _subject(event: Event, row: Numbered | None) -> str:
    if isinstance(row, Decision) and (row.task_id or row.proposal_id):
        return f"{Task.KIND}:{row.task_id}" if row.task_id else f"{Proposal.KIND}:{row.proposal_id}"
    return event.about


def _entries_for(events: Sequence[Event]) -> list[FeedEntry]:
    rows = rows_about(event.about for event in events)
    abouts = [_subject(event, rows.get(event.about)) for event in events]
    rows |= rows_about({*abouts} - rows.keys())
    hires = _Hires([row.about for row in rows.values() if isinstance(row, Task)])
    entries = []
    for event, about in zip(events, abouts, strict=True):
        party = _owner(rows.get(about))
        named = [event.args[name] for name in _PARTIES if event.args.get(name, party) != party]
        if event.name == "BountyPaid":
            # A live board may pay through a service, and it is the worker whom this concerns.
            named = []
        entry = FeedEntry(
            stands=True,
            position=event.id,
            fingerprint=_fingerprint(event),
            set_number=event.set_number,
            contract=event.contract,
            kind=event.name,
            about=about,
            party=party,
            other_party=named[0] if named else hires.worker_at(about, event.id),
            timestamp=event.timestamp,
            # The transaction that delivers work holds its URI, which may be the work itself.
            transaction_hash="" if "resultURI" in event.args else event.transaction_hash,
            args=_public(event.args),
        )
        entries.append(entry)
    return entries


def _owner(row: Numbered | None) -> str:
    if isinstance(row, Change):
        return (
            Proposal.objects.filter(id=row.proposal_id or 0).values_list("proposer", flat=True).first() or ""
        )
    return row.poster if isinstance(row, Task) else row.proposer if isinstance(row, Proposal) else ""


def _public(value: Any) -> Any:
    """Arguments as JSON, less any text or calldata and a result's hash. Their item gives what may be seen."""
    if isinstance(value, dict):
        shown = (name for name in value if name != "resultHash" and not isinstance(value[name], bytes))
        return {name: _public(value[name]) for name in shown}
    return value if isinstance(value, bool) else str(value)


class _Hires:
    """Who held each of some tasks at any event. A task's row knows only its latest worker."""

    def __init__(self, tasks: Sequence[str]) -> None:
        # For each task, the position from which each account held it. Nobody is "".
        self._holders: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._house: dict[str, str] | None = None
        moves = Event.objects.filter(about__in=tasks, name__in=("WorkerHired", "Declined", "Reopened"))
        for event in sorted(moves, key=lambda event: event.id):
            if event.name == "WorkerHired":
                self._holders[event.about].append((event.id, self._account(event)))
            elif event.args.get("status", Status.OPEN) == Status.OPEN:
                self._holders[event.about].append((event.id + 1, ""))

    def _account(self, hire: Event) -> str:
        if address := worker_address(hire.args["model"]):
            return address
        if self._house is None:
            self._house = dict(Worker.objects.filter(house=True).values_list("id", "account"))
        return self._house.get(worker_key(hire.set_number, hire.args["model"]), "")

    def worker_at(self, about: str, place: int) -> str:
        return next((account for since, account in reversed(self._holders[about]) if since <= place), "")


def entries_after(
    after: int, limit: int, *, address: str = "", about: str = "", kind: str = ""
) -> list[FeedEntry]:
    """The first entries after that cursor that pass every filter given."""
    # An entry that is committed between two of the queries below must be in both or in neither.
    entries = FeedEntry.objects.filter(id__gt=after, id__lte=FeedEntry.last_id()).order_by("id")
    if about:
        # A task has few entries. Given more filters, a database might start from a poster's many.
        found = [
            entry
            for entry in entries.filter(about=about)
            if kind in ("", entry.kind) and (not address or address in (entry.party, entry.other_party))
        ]
        return found[:limit]
    if kind:
        entries = entries.filter(kind=kind)
    scans = [entries.filter(party=address), entries.filter(other_party=address)] if address else [entries]
    return sorted({entry for scan in scans for entry in scan[:limit]}, key=lambda entry: entry.id)[:limit]
