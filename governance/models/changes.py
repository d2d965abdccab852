"""A queued change as the mirror holds it, and the one place where its status is worked out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, Self

from django.db import models

from decisions.batches import chunks
from governance.chain.abi import EXECUTOR, INTERFACES
from governance.chain.network import current_network
from governance.constitution.timelock import GRACE_PERIOD, ChangeState, Timelocked, veto_scope
from governance.models.decisions import Decision
from governance.models.events import Cursor
from governance.models.fields import LOOSE, Uint256Field, address_field, hash_field
from governance.models.guardian import Snapshot, SnapshotChange, current_snapshots, snapshot_rows
from governance.models.indexes import IndexPrefixes
from governance.models.proposals import Proposal
from governance.models.sets import NUMBER_BITS, Numbered, NumberedQuerySet, row_id
from governance.models.settings import Settings, is_void

# The most functions that one query asks about.
MOST_TERMS = 100
_RUN, _VETOED = models.Q(executed_at__isnull=False), models.Q(vetoed_at__isnull=False)
AMEND_SELECTOR = INTERFACES[EXECUTOR].functions["amend"].selector
_UNENDED = models.Q(executed_at=None, vetoed_at=None)


def _last_cleared(settings: Mapping[str, Any], function_key: str) -> tuple[int, int | None]:
    """The position and time of the admin's last `clearVeto` on that function."""
    event, at = settings.get("cleared", {}).get(function_key, (0, None))
    return event, at


class ChangeQuerySet(NumberedQuerySet["Change"]):
    """Filters changes by their state. It is the rule of `Timelocked.state`, written in SQL."""

    def pending(self, now: int) -> Self:
        return self.filter(_UNENDED, eta__gte=max(now - GRACE_PERIOD, 0))

    def ended(self, now: int) -> Self:
        return self.exclude(_UNENDED, eta__gte=max(now - GRACE_PERIOD, 0))

    def in_state(self, state: str, now: int) -> Self:
        match state:
            case ChangeState.EXECUTED:
                return self.filter(_RUN)
            case ChangeState.VETOED:
                return self.filter(_VETOED)
            case ChangeState.EXPIRED:
                return self.filter(_UNENDED, eta__lt=max(now - GRACE_PERIOD, 0))
            case ChangeState.QUEUED:
                return self.pending(now).filter(eta__gt=now)
        return self.pending(now).filter(eta__lte=now)


class Change(Numbered, Timelocked):
    """A call behind the timelock. No event says that it expired, so its state depends on the time."""

    KIND = "change"
    # No column holds its state, so a list is a single run of the partial index for that state.
    INDEX_PREFIXES: IndexPrefixes = [{}]

    decision = models.ForeignKey(Decision, related_name="changes", **LOOSE)
    proposal = models.ForeignKey(Proposal, null=True, related_name="changes", **LOOSE)
    target = address_field()
    selector = models.CharField(max_length=10)
    data = models.BinaryField()
    queued_at = models.BigIntegerField()
    eta = Uint256Field()
    executed_at = models.BigIntegerField(null=True)
    # Null for a veto of this change alone, which shuts nothing.
    vetoed_event = models.BigIntegerField(null=True)
    vetoed_at = models.BigIntegerField(null=True)
    # Known when the veto came through the gate.
    vetoed_by = address_field(blank=True)
    veto_reason = models.TextField(blank=True)
    approved_by = address_field(
        blank=True, help_text="For an amendment. It counts while that is the guardian."
    )
    approved_at = models.BigIntegerField(null=True)
    subject = hash_field()

    objects = ChangeQuerySet.as_manager()  # type: ignore[misc]  # The stubs take it for an instance variable.

    # Set while the mirror is behind, on a change that was found through a snapshot.
    snapshot_row: SnapshotChange | None = None

    class Meta:
        indexes = [
            models.Index(fields=["decision"], name="change_decision"),
            models.Index(fields=["proposal"], name="change_proposal"),
            models.Index(fields=["subject"], name="change_subject"),
            models.Index(fields=["selector", "id"], name="change_selector"),
            models.Index(fields=["eta"], condition=_UNENDED, name="change_due"),
            models.Index(fields=["id", "eta"], condition=_UNENDED, name="change_unended"),
            models.Index(fields=["selector", "id", "eta"], condition=_UNENDED, name="change_unended_call"),
            models.Index(fields=["id"], condition=_RUN, name="change_run"),
            models.Index(fields=["selector", "id"], condition=_RUN, name="change_run_call"),
            models.Index(fields=["id"], condition=_VETOED, name="change_vetoed"),
            models.Index(fields=["selector", "id"], condition=_VETOED, name="change_vetoed_call"),
            models.Index(
                fields=["selector", "target", "vetoed_event"], condition=_VETOED, name="change_shuts"
            ),
        ]

    @classmethod
    def find(cls, set_number: int, number: int) -> "Change | None":
        """While the mirror is behind, the change as the snapshot has it."""
        if not 0 < number < 1 << NUMBER_BITS:
            return None
        seen = snapshot_changes(id=row_id(set_number, number))
        return seen[0] if seen else super().find(set_number, number)

    @classmethod
    def from_snapshot(cls, row: SnapshotChange, snapshot: Snapshot) -> Self:
        """A change that is never saved. It has no decision, and `queued_at` assumes today's timelock."""
        data = bytes(row.data)
        change = cls(id=row.id, first_event=0, target=row.target, data=data, eta=row.eta)
        change.selector = "0x" + data[:4].hex()
        change.subject = change.contracts.change_subject(row.target, data)
        change.queued_at = min(row.eta - snapshot.settings.get("timelock", 0), snapshot.block_time)
        change.snapshot_row = row
        return change

    @property
    def executed(self) -> bool:
        return self.snapshot_row.executed if self.snapshot_row else self.executed_at is not None

    @property
    def vetoed(self) -> bool:
        return self.snapshot_row.vetoed if self.snapshot_row else self.vetoed_at is not None

    @property
    def vetoed_alone(self) -> bool:
        return self.vetoed_at is not None and self.vetoed_event is None

    @property
    def is_amendment(self) -> bool:
        executor = self.contracts.executor
        is_amend = (self.target, self.selector) == (executor.address, AMEND_SELECTOR)
        return is_amend and self.contracts.features.amendments

    @property
    def is_void(self) -> bool:
        """Whether its decision was voided, so that it can never run."""
        return self.has_history and self.decision.is_void

    @property
    def function_key(self) -> str:
        return f"{self.target}:{self.selector}"

    @property
    def fingerprint(self) -> str:
        """A lasting name for the change.

        The same after a rebuild, and different for another change that a reorg gives the same number.
        """
        return f"{self.subject}:{self.number}:{self.eta}"

    @property
    def has_history(self) -> bool:
        """False for a change that is known only from the executor's getters, and so has no decision yet."""
        return self.decision_id is not None

    def status(self, now: int) -> "ChangeStatus":
        return statuses([self], now)[0]


@dataclass(frozen=True)
class ChangeStatus:
    """Where a change stands. The desk, alerts, the watcher, the keeper, pages and the API all go by this."""

    state: ChangeState
    is_pending: bool
    # For a pending change: the vetoed change whose veto keeps it from running.
    shut_by: Change | None
    # For a vetoed change: whether the admin has yet to clear its veto.
    veto_stands: bool
    # When the admin last cleared a veto on its function, if that was after it was queued.
    released_at: int | None
    # Our keeper gives a released change a fresh timelock. Anyone else may run it from its eta.
    keeper_runs_at: int
    # For a pending amendment: whether it is known to lack the approval of whoever is the guardian now.
    awaits_approval: bool = False
    # Whether the admin has voided its decision, so that it can never run.
    is_void: bool = False

    @property
    def is_blocked(self) -> bool:
        """Whether it would not run even at the end of its timelock."""
        return self.is_void or self.shut_by is not None

    @property
    def can_run(self) -> bool:
        """Whether anyone can run it now."""
        return self.state == ChangeState.READY and not self.is_blocked and not self.awaits_approval


def statuses(changes: Sequence[Change], now: int) -> list[ChangeStatus]:
    """The status of each change, in order. The queries grow only with the number of contract sets."""
    settings = {number: Settings.of(number) for number in {change.set_number for change in changes}}
    functions = [each.function_key for each in changes if each.is_pending(now) and not each.snapshot_row]
    vetoes = [each for number in settings for each in shutting_vetoes(number, functions)]
    mirrored = {each.veto_scope: each for each in vetoes}
    has_snapshot = any(change.snapshot_row for change in changes)
    in_snapshot = {each.veto_scope: each for each in _snapshot_vetoes()} if has_snapshot else {}
    found = []
    for change in changes:
        values, is_pending = settings[change.set_number], change.is_pending(now)
        void = change.has_history and is_void(values, change.decision_id - row_id(change.set_number, 0))
        if row := change.snapshot_row:
            values, shutting = row.snapshot.settings, in_snapshot
            veto_stands, released_at = row.vetoed and change.veto_scope in shutting, row.released_at
        else:
            shutting, (cleared_event, cleared_at) = mirrored, _last_cleared(values, change.function_key)
            veto_stands = (change.vetoed_event or 0) > cleared_event
            released_at = cleared_at if cleared_event > change.first_event else None
        shut_by = shutting.get(change.veto_scope) if is_pending else None
        status = ChangeStatus(
            state=change.state(now),
            is_pending=is_pending,
            # Its own veto may have been mirrored since the change was read.
            shut_by=shut_by if shut_by and shut_by.id != change.id else None,
            veto_stands=veto_stands,
            released_at=released_at,
            keeper_runs_at=max(change.eta, released_at + values.get("timelock", 0) if released_at else 0),
            awaits_approval=is_pending
            and not void
            and change.is_amendment
            and change.has_history
            and change.approved_by != values.get("guardian"),
            is_void=void,
        )
        found.append(status)
    return found


def snapshot_changes(**equal: object) -> list[Change]:
    """`snapshot_rows` as changes. One that is as the mirror held it when it fell behind keeps its history."""
    changes = [Change.from_snapshot(row, row.snapshot) for row in snapshot_rows(**equal)]
    if changes and Cursor.load().has_history:
        mirrored = Change.objects.select_related("decision", "proposal").in_bulk([it.id for it in changes])
        for place, change in enumerate(changes):
            known = mirrored.get(change.id)
            if known and _identity(known) == _identity(change):
                known.snapshot_row, changes[place] = change.snapshot_row, known
    return changes


def _identity(change: Change) -> tuple[str, bool, bool]:
    return change.fingerprint, change.executed, change.vetoed


def current_pending(now: int) -> list[Change]:
    """The pending changes: the mirror's or, while that is behind, the snapshots'."""
    mirrored = Change.objects.pending(now).select_related("decision", "proposal")
    sets = current_snapshots()
    if not sets:
        return list(mirrored)
    seen = {each.id: each for each in snapshot_changes()}
    # Partway through its first sync the mirror holds changes whose end it has yet to read.
    has_history = Cursor.load().has_history
    rest = [each for each in mirrored if each.id not in seen and (has_history or each.set_number not in sets)]
    return [each for each in (*seen.values(), *rest) if each.is_pending(now)]


def current_vetoes() -> list[Change]:
    """Every set's standing vetoes: the mirror's or, while that is behind, the snapshots'."""
    sets = current_snapshots()
    others = [number for number in range(1, len(current_network().sets) + 1) if number not in sets]
    mirrored = [each for number in others for each in shutting_vetoes(number)]
    return mirrored + _snapshot_vetoes() if sets else mirrored


def _snapshot_vetoes() -> list[Change]:
    return snapshot_changes(veto_stands=True)


def shutting_vetoes(set_number: int, function_keys: Iterable[str] | None = None) -> list[Change]:
    """The vetoed changes whose veto the admin has not cleared, oldest first, on those functions or on any.

    Cleared vetoes pile up for ever, so no row of theirs is read.
    """
    if function_keys is None:
        vetoed = Change.objects.filter(_VETOED).values_list("target", "selector").distinct()
        function_keys = map(":".join, vetoed)
    if not (functions := set(function_keys)):
        return []
    settings, standing = Settings.of(set_number), []
    for function in functions:
        target, selector = function.split(":")
        since = _last_cleared(settings, function)[0]
        standing.append(models.Q(_VETOED, selector=selector, target=target, vetoed_event__gt=since))
    found = (
        change
        for terms in chunks(standing, MOST_TERMS)
        for change in Change.objects.filter(reduce(or_, terms))
    )
    return sorted((each for each in found if each.set_number == set_number), key=lambda each: each.id)


def veto_that_shuts(set_number: int, target: str, data: bytes) -> Change | None:
    """The vetoed change that keeps this call from being queued or run."""
    vetoes = shutting_vetoes(set_number, [f"{target}:0x{data[:4].hex()}"])
    return next(
        (change for change in vetoes if change.veto_scope == veto_scope(change.contracts, target, data)), None
    )
