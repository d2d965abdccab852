"""The pending changes, read from the executor's getters while the mirror is behind.

A first sync through a public node can take longer than a timelock, and a node can stop serving logs. So until
the mirror is level, `SnapshotReader` keeps a `Snapshot` of each set, and the guardian goes by that. Then
`hand_over` gives the changes back to the mirror. A full disk stops the mirror too, so a snapshot that
cannot be stored is kept in memory.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Replace
from django.utils import timezone

from governance.chain import abi
from governance.chain.blocks import Block
from governance.chain.calls import Call
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.chain.logs import Log, LogPager, decode_event
from governance.chain.network import Contracts, Network
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import Node
from governance.chain.units import DAY
from governance.constitution import catalogue
from governance.constitution.timelock import GRACE_PERIOD, ChainChange
from governance.mirror import sets
from governance.models import Acceptance, Alert, Change, Cursor, Snapshot, SnapshotChange
from governance.models.changes import shutting_vetoes, snapshot_changes, statuses
from governance.models.guardian import UNSTORED_SNAPSHOTS, current_snapshots, review_key, snapshot_rows
from governance.models.sets import row_id

REFRESH_SECONDS = 3
# The practice network's sample history is made with its clock this far back or more, and is not watched.
SAMPLE_CLOCK_OFFSET = -60
# A timelock is at most 30 days, so a change that was queued longer ago than this cannot be pending.
LONGEST_LIFE = 30 * DAY + GRACE_PERIOD
CHANGES_A_READ = 250
# For an old set: the ranges of logs that one snapshot searches, and the last blocks, which it reads again.
LOG_RANGES_A_READ, REORG_BLOCKS = 5, 1_000


class SnapshotReader:
    """Keeps one set's snapshot fresh. Call `step` in a loop. It asks nothing while the mirror is level."""

    def __init__(self, network: Network, contracts: Contracts, node: Node) -> None:
        self.network, self.contracts, self.node = network, contracts, node
        self.set_number = network.number_of(contracts)
        self._getters = _Getters(node)
        self._logs: _ExecutorLogs | None = None
        self._knows_the_chain, self._next_at = False, 0.0

    def step(self) -> bool:
        """True if a snapshot was taken."""
        if (started := time.monotonic()) < self._next_at or not Cursor.load().is_behind:
            return False
        is_taken = self.take()
        # A flood of changes takes long to read, and must leave the mirror most of the node's allowance.
        self._next_at = started + max(REFRESH_SECONDS, min(3 * (time.monotonic() - started), 15))
        return is_taken

    @priority(Priority.URGENT)
    def take(self) -> bool:
        if not self._knows_the_chain:
            # Each raises `NetworkError`, for a node or a database that belongs to another network.
            self.node.require_chain(self.network.chain_id)
            sets.register(self.network)
            self._knows_the_chain = True
        head, offset = self.node.block(), self.node.clock_offset()
        if offset < SAMPLE_CLOCK_OFFSET:
            return False
        now = max(head.timestamp, int(time.time()) + offset)
        self._getters.refresh()
        settings, count, house_accounts = self._read_set()
        changes, is_complete = None if count is None else self._read_changes(count, now), True
        if changes is None:
            self._logs = self._logs or _ExecutorLogs(self.node, self.contracts, head)
            changes, is_complete = self._logs.read(head, now), self._logs.is_complete
        snapshot = Snapshot(
            set_number=self.set_number,
            block=head.number,
            block_time=head.timestamp,
            settings=settings,
            house_accounts=house_accounts,
            is_complete=is_complete,
            taken_at=timezone.now(),
        )
        rows = list(self._rows(snapshot, changes, now))
        try:
            # Deadlines go by the cursor's clock, which the mirror may not have set yet.
            Cursor.objects.filter(head_time__lt=head.timestamp).update(
                head_time=head.timestamp, clock_offset=offset
            )
            _store(snapshot, rows, now)
            UNSTORED_SNAPSHOTS.pop(self.set_number, None)
        except DatabaseError:
            _carry_over(snapshot, rows, now, is_first=self.set_number not in current_snapshots())
            UNSTORED_SNAPSHOTS[self.set_number] = snapshot, rows
        return True

    def _read_set(self) -> tuple[dict[str, Any], int | None, list[str]]:
        """The set's settings, its number of changes, and the accounts of its house models."""
        contracts = self.contracts
        getters = sets.setting_getters(contracts)
        count = contracts.executor.call("changeCount")
        models = [contracts.registry.call("get", model) for model in HOUSE_MODEL_NAMES]
        found = self._getters.read([count, *getters.values(), *models])
        settings = {name: found[call] for name, call in getters.items() if call in found}
        return settings, found.get(count), [found[call]["account"] for call in models if call in found]

    def _read_changes(self, count: int, now: int) -> list[ChainChange] | None:
        """Newest first, as far back as any can matter. None for an old set whose getter cannot be read."""
        contracts = self.contracts
        changes: list[ChainChange] = []
        for newest in range(count, 0, -CHANGES_A_READ):
            numbers = range(newest, max(newest - CHANGES_A_READ, 0), -1)
            calls = {number: contracts.executor.call("getChange", number) for number in numbers}
            found = self._getters.read(list(calls.values()))
            # A change can call only the set's own contracts, so anything else is another tuple, misread.
            if not all(call in found and found[call]["target"] in contracts.names for call in calls.values()):
                return None
            changes += [ChainChange(contracts, number, **found[call]) for number, call in calls.items()]
            vetoed = {change.veto_scope for change in changes if change.vetoed}
            # The change whose veto shuts a function is needed too, however old it is.
            if changes[-1].eta + LONGEST_LIFE < now and self._shut(changes) <= vetoed:
                break
        return changes

    def _shut_getters(self, changes: Sequence[ChainChange]) -> dict[tuple[str, bytes], Call]:
        """The executor's `vetoed`, for the functions that these changes call and those that any may."""
        if not self.contracts.features.shuts_functions:
            return {}
        scopes = [change.veto_scope for change in changes]
        for setter in catalogue.SETTERS.values():
            selector = abi.INTERFACES[setter.contract].functions[setter.name].selector
            scopes.append((self.contracts.addresses[setter.contract], bytes.fromhex(selector[2:])))
        return {scope: self.contracts.executor.call("vetoed", *scope) for scope in scopes}

    def _shut(self, changes: Sequence[ChainChange]) -> set[tuple[str, bytes]]:
        if not self.contracts.features.shuts_functions:
            return {change.veto_scope for change in changes if change.vetoed}
        getters = self._shut_getters(changes)
        found = self._getters.read(list(getters.values()))
        return {scope for scope, call in getters.items() if found.get(call)}

    def _rows(self, snapshot: Snapshot, changes: Sequence[ChainChange], now: int) -> Iterator[SnapshotChange]:
        shut = self._shut(changes)
        named = {each.number: _named_by(each) if each.is_pending(now) else None for each in changes}
        found = self._getters.read([call for call in named.values() if call])
        for change in changes:
            # The getters do not say which veto stands. It is taken to be that of the newest change.
            veto_stands = change.vetoed and change.veto_scope in shut
            if veto_stands:
                shut.remove(change.veto_scope)
            elif change.eta + LONGEST_LIFE < now:
                continue
            live: dict[str, Any] = {}
            if (call := named[change.number]) and call in found:
                value = found[call]
                live = {"worker": {"allowed": value}} if isinstance(value, bool) else {"model": value}
            yield SnapshotChange(
                id=row_id(self.set_number, change.number),
                snapshot=snapshot,
                target=change.target,
                data=change.data,
                eta=change.eta,
                executed=change.executed,
                vetoed=change.vetoed,
                veto_stands=veto_stands,
                live=live,
                was_pending=change.is_pending(now),
            )


def _named_by(change: ChainChange) -> Call | None:
    """The getter for the worker or the house model that a change names."""
    call = change.call
    if call.setter is catalogue.SET_WORKER_ALLOWED:
        return change.contracts.board.call("workerAllowed", call.values["account"])
    if call.setter is catalogue.SET_MODEL:
        return change.contracts.registry.call("get", call.values["id"])
    return None


class _Getters:
    """Reads getters in bulk. A snapshot mostly needs what the last one did, so one node call renews it."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self._values: dict[Call, Any] = {}
        self._needed: set[Call] = set()

    def refresh(self) -> None:
        calls, self._values, self._needed = list(self._needed), {}, set()
        self._fetch(calls)

    def read(self, calls: Sequence[Call]) -> dict[Call, Any]:
        """The values of those that the contract has, and does not refuse."""
        self._needed.update(calls)
        self._fetch([call for call in calls if call not in self._values])
        return {call: value for call in calls if not isinstance(value := self._values[call], Exception)}

    def _fetch(self, calls: Sequence[Call]) -> None:
        if calls:
            self._values.update(zip(calls, self.node.try_all(calls), strict=True))


class _ExecutorLogs:
    """The changes of an old set that lacks `getChange`, from its executor's logs, read newest first."""

    def __init__(self, node: Node, contracts: Contracts, head: Block) -> None:
        self.node, self.contracts, self.is_complete = node, contracts, False
        # Blocks from `_recent` on are read each time. Those from `_oldest` up to there are read once.
        self._recent = self._oldest = max(head.number - REORG_BLOCKS, contracts.from_block)
        self._older: list[Log] = []
        self._pager = LogPager(node, [contracts.executor.address])

    @priority(Priority.NORMAL)
    def read(self, head: Block, now: int) -> list[ChainChange]:
        """Newest first. Each call searches further back, until `is_complete`."""
        first = self.contracts.from_block
        if not self.is_complete:
            ranges = self._pager.pages_backwards(first, self._oldest - 1)
            for logs, start in islice(ranges, LOG_RANGES_A_READ):
                self._older, self._oldest = logs + self._older, start
            self.is_complete = (
                self._oldest == first or self.node.block(self._oldest).timestamp + LONGEST_LIFE < now
            )
        changes: dict[int, ChainChange] = {}
        for log in (
            *self._older,
            *self.node.logs([self.contracts.executor.address], self._recent, head.number),
        ):
            name, args = decode_event(abi.EXECUTOR, log.topics, log.data)
            number = args.get("changeId", 0)
            if name == "Queued":
                call = (args["target"], args["data"], args["eta"])
                changes[number] = ChainChange(self.contracts, number, *call, executed=False, vetoed=False)
            elif number in changes:
                changes[number].executed, changes[number].vetoed = name == "Executed", name == "Vetoed"
        return list(changes.values())[::-1]


@transaction.atomic
def _store(snapshot: Snapshot, rows: Sequence[SnapshotChange], now: int) -> None:
    is_first = snapshot.pk not in current_snapshots()
    # Written before the rest is read, so that a second process waits here until this one has finished.
    snapshot.save()
    _carry_over(snapshot, rows, now, is_first=is_first)
    snapshot.changes.all().delete()
    SnapshotChange.objects.bulk_create(rows)


def _carry_over(snapshot: Snapshot, rows: Sequence[SnapshotChange], now: int, *, is_first: bool) -> None:
    """Fill in what only a comparison with the set's last snapshot can tell."""
    earlier = {
        Change.from_snapshot(row, snapshot).fingerprint: row for row in snapshot_rows(snapshot_id=snapshot.pk)
    }
    if is_first and Cursor.load().has_history:
        was_shut = {each.veto_scope for each in shutting_vetoes(snapshot.set_number)}
    else:
        was_shut = {each.veto_scope for each in snapshot_changes(snapshot_id=snapshot.pk, veto_stands=True)}
    changes = [Change.from_snapshot(row, snapshot) for row in rows]
    is_shut = {change.veto_scope for change, row in zip(changes, rows, strict=True) if row.veto_stands}
    for change, row in zip(changes, rows, strict=True):
        if last := earlier.get(change.fingerprint):
            row.released_at, row.noticed_at = last.released_at, last.noticed_at
            row.was_pending |= last.was_pending
        elif row.was_pending and (releases := _releases_alerted(change)):
            # After an outage or a rebuild, it goes on under the review key of its last alert.
            row.released_at = max(releases) or None
        else:
            row.noticed_at = now
            continue
        if change.veto_scope in was_shut - is_shut:
            row.released_at = row.noticed_at = now


def _releases_alerted(change: Change) -> list[int]:
    """The times in the review keys of the change's alerts, which are 0 before any release."""
    prefix = f"change:{change.fingerprint}:"
    keys = Alert.objects.under(prefix).values_list("key", flat=True)
    return [int(part) for key in keys if (part := key.removeprefix(prefix).partition(":")[0]).isdigit()]


@transaction.atomic
def hand_over(now: int) -> list[Change]:
    """End the snapshots, since the mirror is level. Returns the pending changes that they found first."""
    seen = {each.fingerprint: each.snapshot_row for each in snapshot_changes()}
    Snapshot.objects.all().delete()
    UNSTORED_SNAPSHOTS.clear()
    changes, found_first = list(Change.objects.pending(now)), []
    for change, status in zip(changes, statuses(changes, now), strict=True):
        row = seen.get(change.fingerprint)
        if row is None or row.noticed_at is None:
            continue
        found_first.append(change)
        # Only the history tells when a change was released. If that was before the guardian heard of it,
        # it is no news, so its alerts and its acceptance move to the key that it has from now on.
        if status.released_at and status.released_at <= row.noticed_at:
            old, new = (review_key(change.fingerprint, at) for at in (row.released_at, status.released_at))
            _move_keys(Alert.objects.under(f"change:{old}:"), old, new)
            _move_keys(Acceptance.objects.filter(key=old), old, new)
    return found_first


def _move_keys(rows: QuerySet[Any], old: str, new: str) -> None:
    """Replace that part of each row's key. A row stays as it is if another has the new key already."""
    moved = Replace("key", Value(old), Value(new))
    is_taken = Exists(rows.model.objects.filter(key=OuterRef("moved")))
    rows.annotate(moved=moved).exclude(is_taken).update(key=moved)
