"""What a call is judged by, besides itself: the constitution then in force, and the facts that it asks about.

Both are taken as they stood at that point of the chain. So nothing that happens afterwards, be it an
amendment, an edited network file or another change, turns a lawful change into a breach.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple

from django.db.models import Subquery
from django.db.models.functions import Coalesce

from governance.archive.constitutions import chain_versions, file_history, published_texts
from governance.chain.network import Contracts, Network
from governance.chain.units import DAY, checksum
from governance.constitution import catalogue
from governance.constitution.catalogue import Setter
from governance.constitution.checks import PAYEE_FIELDS, TO_THE_SUCCESSOR
from governance.constitution.decoding import DecodedCall
from governance.constitution.floors import CAP_PERIOD, Floors
from governance.constitution.presets import rules_in_file
from governance.constitution.review import current_values
from governance.constitution.rules import read_back
from governance.constitution.text import ConstitutionError, parse
from governance.constitution.timelock import GRACE_PERIOD
from governance.constitution.versions import Amendment, Version, in_force
from governance.models import Change, Cursor, Decision, Event, FileRules, Proposal
from governance.models.changes import snapshot_changes
from governance.models.fields import LAST_TIME
from governance.models.guardian import current_settings

LONGEST_TIMELOCK = 30 * DAY
# The judge is given the total of all queued transfers, and this many of them one by one.
_LISTED = 20
_COMPARED = (catalogue.TRANSFER, catalogue.SET_CONFIG, catalogue.SET_PARAMETERS)


@dataclass(frozen=True)
class CallCase:
    """A call in a set, with the decision on it and the change that it became, where it has them."""

    set_number: int
    call: DecodedCall
    decision: Decision | None = None
    change: Change | None = None
    # Given alone, to ask how the call stood when it was proposed.
    proposal: Proposal | None = None
    # Whether to take the facts as they are now, and only the constitution from the decision.
    is_queued_now: bool = False


class _RunningTotal:
    """The sum of the amounts whose key is below a given one, so that a flood of transfers is no slower."""

    def __init__(self, amounts: Iterable[tuple[tuple[int, ...], int]]) -> None:
        ordered = sorted(amounts)
        self._keys = [key for key, _ in ordered]
        self._sums = [0, *accumulate(amount for _, amount in ordered)]

    def below(self, *key: int) -> int:
        return self._sums[bisect_left(self._keys, key)]


def _ends_at(change: Change, after_running: int = 0) -> int:
    """The first second in which it no longer counts, as far as the mirror has read."""
    if change.executed_at:
        return change.executed_at + after_running
    return min(change.vetoed_at or LAST_TIME, change.expires_at + 1)


def _exempt(contracts: Contracts, call: DecodedCall, present: str | None) -> dict[str, Any]:
    if call.name not in PAYEE_FIELDS:
        return {}
    exempt = {checksum(present): "the one that it has now"} if present else {}
    return {"exemptPayees": exempt | {checksum(contracts.executor.address): "the treasury"}}


class _SnapshotHistory:
    """What the getters make sure of, for a change whose events are not read yet. They do not say when."""

    def __init__(self, network: Network, set_number: int, now: int) -> None:
        changes = snapshot_changes(snapshot_id=set_number)
        ran = [each.call for each in changes if each.executed]
        self._settings, self._functions_run = current_settings(set_number), {call.name for call in ran}
        self._queued = _RunningTotal(
            ((each.id,), each.call.values["amount"])
            for each in changes
            if each.is_pending(now) and each.call.setter is catalogue.TRANSFER
        )
        replaced = (call.values["replaces"] for call in ran if call.is_amendment)
        hashes = [self._settings.get("constitution", ""), *replaced]
        texts = published_texts(network, hashes)
        # Those of the version in force, and of any that it lately replaced.
        self.floors = [_floors_of(texts.get(digest, "")) for digest in hashes]

    def circumstances(self, change: Change) -> dict[str, Any]:
        call, row = change.call, change.snapshot_row
        if call.setter is catalogue.TRANSFER:
            total = self._queued.below(change.id) + call.values["amount"]
            return _exempt(change.contracts, call, None) | {"totalIn30Days": str(total)}
        if not (row and call.setter and call.name in PAYEE_FIELDS) or call.name in self._functions_run:
            return {}
        present = current_values(call.setter, self._settings | row.live).get(PAYEE_FIELDS[call.name].name)
        return _exempt(change.contracts, call, present) if present else {}


def _floors_of(text: str) -> Floors:
    try:
        return parse(text).floors
    except ConstitutionError:
        return Floors(on_chain=True)


class _Neighbours:
    """The changes that a call is checked against, if it is queued or judged between those two times."""

    def __init__(self, set_number: int, first: int, last: int) -> None:
        rows = Change.objects.in_set(set_number).filter(
            selector__in=[setter.selector for setter in _COMPARED],
            eta__gte=first - GRACE_PERIOD - CAP_PERIOD,
            queued_at__lte=last,
        )
        changes = sorted(rows, key=lambda change: change.id)
        self.calling = {
            setter.name: [it for it in changes if it.call.setter is setter] for setter in _COMPARED
        }
        transfers = [(it, it.call.values["amount"]) for it in self.calling[catalogue.TRANSFER.name]]
        self._began = _RunningTotal(((it.first_event,), amount) for it, amount in transfers)
        self._stopped = _RunningTotal(
            ((_ends_at(it, CAP_PERIOD), it.first_event), amount) for it, amount in transfers
        )

    def transferred(self, position: int, at: int) -> int:
        """What was queued at that point, or had been sent in the 30 days before it."""
        return self._began.below(position) - self._stopped.below(at, position)


def _announcements(set_number: int, setter: str, first: int, last: int) -> list[Event]:
    """The events that give the setter's values at each position from `first` to `last`, newest first."""
    events = Event.objects.filter(
        about=f"settings:{set_number}",
        contract=catalogue.SETTERS[setter].contract,
        name=catalogue.SETTERS[setter].event,
        id__lt=last,
    ).order_by("-id")
    if setter == catalogue.SET_MODEL.name:
        # Each is about one model, so a later one does not replace it.
        return list(events)
    return list(events.filter(id__gte=Coalesce(Subquery(events.filter(id__lt=first).values("id")[:1]), 0)))


class _Span(NamedTuple):
    """The positions or times, from the first to the last, that one query covers."""

    first: int
    last: int

    @classmethod
    def over(cls, points: Sequence[int]) -> "_Span":
        return cls(min(points, default=0), max(points, default=-1))

    def holding(self, point: int) -> "_Span":
        """This span if the point is in it, and otherwise one for that point alone."""
        return self if self.first <= point <= self.last else _Span(point, point)


class SetHistory:
    """One set's constitutions, settings and changes. Each is read once, when a case first needs it.

    Given the `cases` that it will be asked about, it reads the changes around all of them in one query.
    """

    def __init__(self, network: Network, set_number: int, cases: Sequence[CallCase] = ()) -> None:
        self.network, self.set_number = network, set_number
        self._cases = [case for case in cases if case.set_number == set_number]
        self._neighbours = cache(partial(_Neighbours, set_number))
        self._announcements = cache(partial(_announcements, set_number))
        self.contracts = network.numbered(set_number)

    @cached_property
    def versions(self) -> list[Version]:
        return chain_versions(self.network, self.set_number)

    @cached_property
    def current_floors(self) -> Floors:
        if not self.contracts.features.amendments:
            return rules_in_file(self.network).floors
        return self.versions[-1].book.floors if self.versions else Floors(on_chain=True)

    def floors_for(self, case: CallCase) -> list[Floors]:
        """The floors that it is held to. Where that is in doubt there are several, and any one will do."""
        if not self.contracts.features.amendments:
            return self._floors_in_file(case)
        if case.change and not case.decision:
            return self._snapshot.floors
        row = case.decision or case.proposal
        version = in_force(self.versions, row.first_event) if row else None
        return [version.book.floors if version else self.current_floors]

    @cached_property
    def _file_history(self) -> list[FileRules]:
        return file_history(self.network)

    def _floors_in_file(self, case: CallCase) -> list[Floors]:
        """The file's when it was adopted, and any since, as a watcher may get a new file after the brain."""
        if case.decision:
            adopted_at = case.decision.recorded_at
        elif case.change:
            adopted_at = case.change.eta - LONGEST_TIMELOCK
        else:
            return [self.current_floors]
        noted = self._file_history
        first = max((place for place, each in enumerate(noted) if each.since < adopted_at), default=0)
        return [*(read_back(tuple(each.rules)).floors for each in noted[first:]), self.current_floors]

    def circumstances(self, case: CallCase) -> dict[str, Any]:
        """The facts that `constitution/checks.py` needs: when it was queued or judged, or else now."""
        call = case.call
        later = self.network.sets[: len(self.network.sets) - self.set_number]
        if call.setter is catalogue.TRANSFER and any(
            call.values["to"] == it.executor.address for it in later
        ):
            return {"successor": TO_THE_SUCCESSOR}
        if call.setter is None or not self.contracts.features.amendments:
            return {}
        if case.change and not case.decision:
            return self._snapshot.circumstances(case.change)
        position, at = self._point(case)
        facts = _exempt(self.contracts, call, self._payee_before(call, position))
        if call.setter is catalogue.TRANSFER:
            earlier = self._around(position, at).transferred(position, at)
            facts["totalIn30Days"] = str(earlier + call.values["amount"])
        elif call.setter is catalogue.SET_CONFIG:
            found = self._live_or_queued(catalogue.SET_PARAMETERS, "maxHouseBounty", position, at)
            facts |= {"lowestHouseBounty": str(min(found))} if found else {}
        elif call.setter is catalogue.SET_PARAMETERS:
            found = self._live_or_queued(catalogue.SET_CONFIG, "minBounty", position, at)
            facts |= {"highestMinBounty": str(max(found))} if found else {}
        return facts

    @cached_property
    def _now(self) -> int:
        return Cursor.load().now

    @cached_property
    def _snapshot(self) -> _SnapshotHistory:
        return _SnapshotHistory(self.network, self.set_number, self._now)

    def amendment(self, call: DecodedCall) -> Amendment | None:
        """None unless its new text is known."""
        texts = published_texts(self.network, list(call.values.values()))
        new = texts.get(call.values["hash"])
        return None if new is None else Amendment(texts.get(call.values["replaces"], ""), new)

    def _point(self, case: CallCase) -> tuple[int, int]:
        """An event's position, and its time."""
        if case.change:
            return case.change.first_event, case.change.queued_at
        if case.decision and not case.is_queued_now:
            return case.decision.first_event, case.decision.recorded_at
        if case.proposal:
            return case.proposal.first_event, case.proposal.created_at
        return LAST_TIME, self._now

    @cached_property
    def _positions(self) -> _Span:
        """Those of its cases."""
        return _Span.over([self._point(case)[0] for case in self._cases])

    def _set_before(self, setter: Setter, position: int) -> Iterator[dict[str, Any]]:
        """The values of the setter's latest calls before that event, newest first. A constructor counts."""
        for event in self._announcements(setter.name, *self._positions.holding(position)):
            if event.id < position:
                yield event.args.get("config", event.args)

    def _payee_before(self, call: DecodedCall, position: int) -> str | None:
        if call.setter is None or call.setter not in (catalogue.SET_FEE, catalogue.SET_MODEL):
            return None
        earlier = (
            it for it in self._set_before(call.setter, position) if it.get("id") == call.values.get("id")
        )
        return next((values[PAYEE_FIELDS[call.name].name] for values in earlier), None)

    @cached_property
    def _times(self) -> _Span:
        """Those at which its cases need their neighbours."""
        return _Span.over([self._point(case)[1] for case in self._cases if case.call.setter in _COMPARED])

    def _around(self, position: int, at: int) -> _Neighbours:
        if position == LAST_TIME:
            return self._neighbours(at, LAST_TIME)
        return self._neighbours(*self._times.holding(at))

    def _live_or_queued(self, setter: Setter, field: str, position: int, at: int) -> list[int]:
        queued = (
            each.call.values
            for each in self._around(position, at).calling[setter.name]
            if each.first_event < position and at < _ends_at(each)
        )
        live = next(self._set_before(setter, position), None)
        return [values[field] for values in (live, *queued) if values]

    def transferred_now(self) -> int:
        return self._around(LAST_TIME, self._now).transferred(LAST_TIME, self._now)

    def transfers_for_the_judge(self) -> dict[str, Any]:
        """The parts of the total, as they stand now."""
        transfers = self._around(LAST_TIME, self._now).calling[catalogue.TRANSFER.name]
        queued = [each for each in transfers if each.is_pending(self._now)]
        total = sum(each.call.values["amount"] for each in queued)
        return {
            "sentInLast30Days": str(self.transferred_now() - total),
            "queuedTotal": str(total),
            "queuedTransfers": [
                {
                    "change": it.number,
                    "to": checksum(it.call.values["to"]),
                    "amount": str(it.call.values["amount"]),
                }
                for it in queued[-_LISTED:]
            ],
        }
