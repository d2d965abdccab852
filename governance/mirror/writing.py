"""The three ways in which the mirror changes: new events, a step back, and a rebuild."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy

from django.db import connection, transaction

from decisions.batches import chunks
from governance import provenance
from governance.chain.logs import Log
from governance.chain.network import Network
from governance.mirror import bulk, ledger
from governance.mirror.fold import DecodedEvent, about, fold
from governance.mirror.fold.tasks import tally
from governance.mirror.stored import StoredState, rows_named, tell_listener
from governance.mirror.timestamps import LoggedEvent
from governance.models import (
    Change,
    Checkpoint,
    Claim,
    ConstitutionText,
    ContractSet,
    Cursor,
    Decision,
    Event,
    Proposal,
    RefundCount,
    Settings,
    Task,
    Total,
    TrackRecord,
    TreasuryCursor,
    UnknownDecision,
    WatchStart,
    Worker,
)
from governance.models.events import position
from governance.models.sets import row_id

DERIVED = (
    Task,
    Decision,
    Proposal,
    Change,
    Worker,
    TrackRecord,
    RefundCount,
    Settings,
    Total,
    Claim,
    ConstitutionText,
)
KEPT_CHECKPOINTS = 2_000
# The settings that other rows are derived from.
_TERMS = {
    *("config", "appealConfig", "feeBps", "feeRouter"),
    *("minStake", "slashBps", "changeThresholdBps", "decideWithin"),
}


class Overtaken(Exception):
    """Another process wrote to the mirror first. Load the cursor and start again."""


def move(cursor: Cursor | TreasuryCursor, **fields: object) -> None:
    """Change the cursor alone. Raises `Overtaken` if its version has changed since it was loaded."""
    if not type(cursor).objects.filter(pk=cursor.pk, version=cursor.version).update(**fields):
        raise Overtaken
    vars(cursor).update(fields)


@contextmanager
def _writing(cursor: Cursor, **moved: object) -> Iterator[None]:
    """A transaction that changes events or rows, and so the cursor's version."""
    moved["version"] = cursor.version + 1
    with transaction.atomic():
        move(copy(cursor), **moved)
        yield
    vars(cursor).update(moved)


def _fold_stored(network: Network, events: Sequence[Event], state: StoredState | None = None) -> None:
    state = state or StoredState(network)
    decoded = [DecodedEvent.of(event) for event in events]
    state.preload([event.about for event in events], decoded)
    fold(state, decoded)
    state.save()


def _commit_without_waiting_for_the_disk() -> None:
    """What a crash loses is read again, and any later commit that does wait makes this one durable too."""
    if connection.vendor == "postgresql":
        with connection.cursor() as database:
            database.execute("SET LOCAL synchronous_commit = off")


def _columns(log: Log, event: DecodedEvent, row: str) -> tuple[object, ...]:
    """The values of an `Event`, in the order of its fields."""
    raw = log.transaction_hash, " ".join(log.topics), bytes.fromhex(log.data[2:])
    return event.position, event.set_number, event.contract, event.name, row, event.timestamp, *raw


def _recorded(logged: Sequence[LoggedEvent], cursor: Cursor) -> list[UnknownDecision]:
    """Each new decision among the events, as it is stored if it proves not to be ours."""
    return [
        UnknownDecision(
            decision_id=row_id(event.set_number, event.args["id"]),
            event=event.position,
            transaction_hash=log.transaction_hash,
        )
        for log, event in logged
        if event.name == "Recorded" and event.timestamp > cursor.trusted_until
    ]


def append(network: Network, cursor: Cursor, logged: Sequence[LoggedEvent]) -> None:
    """Store and apply the next events, which fill whole blocks. At a `Gap`, none of them is kept."""
    events = [event for _, event in logged]
    row_names = list(map(about, events))
    block, block_hash = events[-1].block, logged[-1][0].block_hash
    with _writing(cursor, block=block, block_hash=block_hash):
        _commit_without_waiting_for_the_disk()
        state = StoredState(network)
        state.preload(row_names, events)
        fold(state, events)
        state.save()
        bulk.insert_values(Event, [_columns(*each, row) for each, row in zip(logged, row_names, strict=True)])
        if network.operated:
            provenance.note_unknown(_recorded(logged, cursor), is_taking_over=cursor.is_taking_over)
        Checkpoint.objects.create(block=block, hash=block_hash, version=cursor.version)
        if cursor.version % 100 == 0:
            oldest = Checkpoint.objects.order_by("-block").values("block")[KEPT_CHECKPOINTS:][:1]
            Checkpoint.objects.filter(block__lt=oldest).delete()


def _events_about(row_names: Iterable[str]) -> list[Event]:
    found = (event for chunk in chunks(row_names) for event in Event.objects.filter(about__in=chunk))
    return sorted(found, key=lambda event: event.id)


def rewind(network: Network, cursor: Cursor, block: int, block_hash: str) -> None:
    """Forget every event after `block`, and make each row that they touched again from those that remain."""
    # Until the follower is level again, the mirror shows a past that nobody must act on.
    with _writing(cursor, block=block, block_hash=block_hash, current_at=0):
        Checkpoint.objects.filter(block__gt=block).delete()
        later = Event.objects.filter(id__gte=position(block + 1))
        dropped = list(later)
        later.delete()
        if last := Event.objects.order_by("id").last():
            # What is read next may hold an event that nobody was told of, however old it is.
            WatchStart.objects.filter(reported_until__gt=last.timestamp).update(reported_until=last.timestamp)
        for number in range(1, len(network.sets) + 1):
            ledger.rewind(number, block)
        on_tasks = [DecodedEvent.of(event) for event in dropped if event.about.startswith("task:")]
        touched = rows_named((event.about for event in dropped), on_tasks)
        touched[Settings] = set(range(1, len(network.sets) + 1))

        state = StoredState(network)
        for chunk in chunks(touched[Task]):
            for task in Task.objects.filter(id__in=chunk):
                tally(state, task, -1)
        for model, keys in touched.items():
            bulk.delete(model, keys)
        Worker.objects.filter(house=True).delete()
        # Even a set that is left with no settings event may have had its minimum stake put back.
        for number in touched[Settings]:
            state.settings(number)
        row_names = (f"{model._meta.model_name}:{key}" for model, keys in touched.items() for key in keys)
        _fold_stored(network, _events_about(row_names), state)

        TrackRecord.objects.filter(workers=None, accepted=0, refunded=0, ungraded=0).delete()
        if network.operated:
            undone_subjects = {event.args["subject"] for event in dropped if event.name == "Recorded"} | {
                network.numbered(event.set_number).change_subject(event.args["target"], event.args["data"])
                for event in dropped
                if event.name == "Queued"
            }
            tell_listener((), undone_subjects)


def _derive_again(network: Network) -> None:
    for model in DERIVED:
        model._default_manager.all().delete()
    after = -1
    while events := list(Event.objects.filter(id__gt=after).order_by("id")[:20_000]):
        _fold_stored(network, events)
        after = events[-1].id


def rebuild(network: Network, cursor: Cursor) -> None:
    """Derive every row again from the stored events. Readers see the old rows until it is done."""
    with _writing(cursor):
        _derive_again(network)
        for number in range(1, len(network.sets) + 1):
            ledger.derive_again(network, number)


def forget(network: Network, cursor: Cursor) -> None:
    """Throw the whole mirror away. It is behind until the follower has read the chain again."""
    with _writing(cursor, block=-1, block_hash="", current_at=0):
        for model in (Event, Checkpoint, *DERIVED):
            model._default_manager.all().delete()
        for number in range(1, len(network.sets) + 1):
            ledger.rewind(number, -1)


def adopt_initial_settings(network: Network, cursor: Cursor, sets: Sequence[ContractSet]) -> None:
    with _writing(cursor):
        ContractSet.objects.bulk_update(sets, ["initial_settings"])
        initial = {each.number: each.initial_settings or {} for each in sets}
        if any(values.keys() & _TERMS for values in initial.values()):
            _derive_again(network)
            return
        for number, values in initial.items():
            Settings(number, values | Settings.of(number)).save()
