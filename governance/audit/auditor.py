"""Compares the mirror with the contracts' own state, which a node that leaves out logs cannot hide."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db.models import Model, Q
from django.utils import timezone

from decisions.backoff import backoff
from decisions.batches import chunks
from governance.alerts import Severity, raise_alert
from governance.audit import expectations
from governance.audit.expectations import Expectation
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import NodeError, Refused
from governance.chain.units import HOUR
from governance.mirror import ledger, writing
from governance.mirror.fold import Gap
from governance.mirror.follower import Follower
from governance.models import Audit, Change, Cursor, Proposal, Settings, Task, TreasuryCursor, Worker
from governance.models.proposals import Bond
from governance.models.tasks import UNSETTLED

logger = logging.getLogger(__name__)

# How many settled rows of each kind one audit compares.
SLICE = 50
PARTS_AT_ONCE = 12
# Seconds between audits while events arrive, and while none does. The brain's balance is read less often.
WHEN_BUSY, WHEN_IDLE, BALANCE_EVERY = 3, 300, 60
# It rests this many times as long as a run took, so that it never crowds the mirror or the node.
REST = 20

Part = Callable[[], Iterable[Expectation]]
"""A few rows, read from the mirror when called."""

_EXPECTED: dict[type[Model], Callable[[Any], Iterator[Expectation]]] = {
    Task: expectations.of_task,
    Proposal: expectations.of_proposal,
    Change: expectations.of_change,
    Worker: expectations.of_worker,
}


@dataclass
class AuditFindings:
    """How many answers were compared, a sentence for each difference, and the parts that hold those."""

    compared: int = 0
    differences: list[str] = field(default_factory=list)
    differing: list[Part] = field(default_factory=list)


def _of_rows(model: type[Model], keys: list[Any]) -> Iterator[Expectation]:
    for row in model._default_manager.filter(pk__in=keys):
        if row.contracts.features.known_getters:  # type: ignore[attr-defined]
            yield from _EXPECTED[model](row)


class Auditor:
    """The loop in `follow` that audits the mirror, and repairs it by reading the logs again."""

    def __init__(self, follower: Follower, mirroring: AbstractContextManager[Any] | None = None) -> None:
        """A repair holds `mirroring`, the lock under which the follower otherwise runs."""
        self.follower, self.node, self.network = follower, follower.node, follower.network
        self._mirroring = mirroring or nullcontext()
        self._slice_starts: dict[type[Model], Any] = {}
        self._differing: list[Part] = []
        self._audited_version, self._failures = -1, 0
        self._rested_at = self._balance_due_at = 0.0
        self._seats_read: dict[str, str] = {}
        # How often a repair has failed to mend each subject that differs, and when it may be tried again.
        self._unmended: dict[str, tuple[int, float]] = {}

    def step(self) -> None:
        """Audit if it is time to."""
        started = time.monotonic()
        if started < self._rested_at or (cursor := Cursor.load()).is_behind:
            return
        with suppress(NodeError):
            self._read_gas_money()
        if (
            cursor.version != self._audited_version
            or self._differing
            or started > self._rested_at + WHEN_IDLE
        ):
            failed = bool(self.run().problem)
            self._audited_version = -1 if failed else cursor.version
            self._failures = self._failures + 1 if failed or self._differing else 0
            rest = max(
                backoff(self._failures, first=WHEN_BUSY, longest=WHEN_IDLE),
                REST * (time.monotonic() - started),
            )
            self._rested_at = time.monotonic() + min(rest, WHEN_IDLE)

    def run(self) -> Audit:
        """Compare everything unsettled and a slice of the rest, and repair what differs."""
        try:
            self._read_gas_money()
            found = self._compare([*self._differing, *self._parts()])
            remaining = self._repair(found) if found.differences else found
        except (NodeError, Gap, writing.Overtaken) as error:
            Audit.note(problem=str(error) or "Another process was writing to the mirror.")
            return Audit.load()
        self._differing = remaining.differing[:5]
        treasuries = _audit_treasuries()
        Audit.note(
            finished_at=timezone.now(),
            block=Cursor.load().block,
            compared=found.compared,
            differences=[*remaining.differences, *treasuries][:20],
            problem="",
        )
        return Audit.load()

    @priority(Priority.BACKGROUND)
    def _read_gas_money(self) -> None:
        live = Settings.of()
        seats = {seat: live.get(seat, ZERO_ADDRESS) for seat in ("brain", "watcher")}
        if time.monotonic() < self._balance_due_at and seats == self._seats_read:
            return
        found: dict[str, object] = dict.fromkeys(seats, "")
        for seat, address in seats.items():
            if address != ZERO_ADDRESS:
                _, balance, price = self.node.account(address)
                found |= {seat: address, f"{seat}_balance": balance, "gas_price": price}
        Audit.note(**found)
        self._seats_read, self._balance_due_at = seats, time.monotonic() + BALANCE_EVERY

    def _parts(self) -> Iterator[Part]:
        for contracts in self.network.sets:
            yield partial(expectations.of_set, self.network.number_of(contracts), contracts)
        unsettled: dict[type[Model], Q] = {
            Task: Q(status__in=UNSETTLED),
            Proposal: Q(state=Bond.OPEN),
            Change: Q(id__in=Change.objects.pending(Cursor.load().now)),
            Worker: Q(set_number=len(self.network.sets), allowed=True),
        }
        for model, condition in unsettled.items():
            keys = {
                *model._default_manager.filter(condition).values_list("pk", flat=True),
                *self._slice(model),
            }
            for chunk in chunks(sorted(keys), 2 * SLICE):
                yield partial(_of_rows, model, chunk)

    def _slice(self, model: type[Model]) -> list[Any]:
        """The next rows, newest first, and after the oldest the newest again."""
        rows = model._default_manager.order_by("-pk").values_list("pk", flat=True)
        start = self._slice_starts.pop(model, None)
        keys = list((rows if start is None else rows.filter(pk__lt=start))[:SLICE])
        if len(keys) == SLICE:
            self._slice_starts[model] = keys[-1]
        return keys

    @priority(Priority.BACKGROUND)
    def _read(self, parts: Sequence[Part]) -> tuple[int, list[list[str]]]:
        """How many answers the contracts gave at the mirror's latest block, and each part's differences."""
        cursor = Cursor.load()
        expected = [(index, each) for index, part in enumerate(parts) for each in part()]
        answers = self.node.try_all([each.call for _, each in expected], cursor.block)
        compared, differences = 0, list[list[str]]([] for _ in parts)
        for (index, each), answer in zip(expected, answers, strict=True):
            if not isinstance(answer, Exception):
                compared += 1
                differences[index] += each.differences(answer)
        if expected and not compared:
            raise Refused(f"The node gave no state at block {cursor.block}.")
        if any(differences) and self.node.block(cursor.block).hash != cursor.block_hash:
            raise Refused("The chain was reorganised during the audit.")
        return compared, differences

    def _compare(self, parts: Sequence[Part]) -> AuditFindings:
        found = AuditFindings()
        # A few parts at a time, each at the latest block, since a node may keep little old state.
        for some in chunks(parts, PARTS_AT_ONCE):
            compared, by_part = self._read(some)
            found.compared += compared
            for part, differences in zip(some, by_part, strict=True):
                # The mirror may have moved between its cursor and its rows, but never twice alike.
                again = set(self._read([part])[1][0]) if differences else set()
                if new := [each for each in differences if each in again and each not in found.differences]:
                    found.differences += new
                    found.differing.append(part)
        return found

    def _repair(self, found: AuditFindings) -> AuditFindings:
        """What still differs afterwards. A repair reads every log again, so one that fails backs off."""
        started = time.monotonic()
        earlier = [self._unmended.get(_subject_of(each), (0, 0)) for each in found.differences]
        if all(started < again_at for _, again_at in earlier):
            return found
        logger.warning("The mirror differs from the contracts. %s", found.differences[0])
        # Through a public node this search can take many minutes, and the mirror goes on meanwhile.
        gap = self.follower.first_missing_block()
        with self._mirroring:
            refilled = gap is not None and self.follower.refill(since=gap)
            if not refilled and not all(failures for failures, _ in earlier):
                writing.rebuild(self.network, Cursor.load())
            self.follower.catch_up()
        remaining = self._compare(found.differing)
        subjects, rest = set(map(_subject_of, remaining.differences)), REST * (time.monotonic() - started)
        for subject in set(map(_subject_of, found.differences)) - subjects:
            self._unmended.pop(subject, None)
        for subject in subjects:
            failures = self._unmended.get(subject, (0, 0))[0] + 1
            self._unmended[subject] = (
                failures,
                time.monotonic() + max(backoff(failures, first=1, longest=6 * HOUR), rest),
            )
        if remaining.differences:
            # Those that are new come first, so that an old difference hides no other.
            _alert(sorted(remaining.differences, key=lambda each: self._unmended[_subject_of(each)][0]))
        else:
            how = "Logs that the node had left out were read." if refilled else "The mirror was rebuilt."
            Audit.note(repaired_at=timezone.now(), repair=f"{found.differences[0]} {how}")
        return remaining


def _audit_treasuries() -> list[str]:
    """The treasuries that do not add up to the token's balance, even after their logs were read again."""
    differences = list(filter(None, map(ledger.difference, TreasuryCursor.objects.all())))
    if differences:
        _alert(differences)
    return differences


def _subject_of(difference: str) -> str:
    return difference.partition(": ")[0]


def _alert(differences: list[str]) -> None:
    advice = "Reading the logs again did not mend it. The node may be leaving logs out: try another RPC_URL."
    raise_alert(
        f"audit:{_subject_of(differences[0])}:{timezone.now():%F}",
        Severity.CRITICAL,
        "The mirror differs from the contracts",
        "\n".join([*differences[:5], advice]),
        "/status/",
    )
