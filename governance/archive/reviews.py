"""The review of a mirrored change or proposal. It needs no node, and a list costs as many queries as one row.

While a call is pending, "before" is what the mirror holds now. Afterwards the live values may be its own
work, so "before" is what the judge was shown.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from typing import Any

import msgspec

from decisions.records.reader import ParsedRecord
from governance.archive.circumstances import Case, SetHistory
from governance.archive.records import parsed_records
from governance.chain.calls import Undecodable
from governance.chain.identifiers import worker_id
from governance.chain.network import Network, current_network
from governance.chain.rpc import Node
from governance.constitution import catalogue
from governance.constitution.decoding import DecodedCall, call_from_state, decode_call
from governance.constitution.review import Live, Review, read_live, review, review_amendment
from governance.constitution.versions import Amendment
from governance.models import Change, Decision, Proposal, Settings, Worker
from governance.models.proposals import Bond
from governance.models.workers import worker_key

_as_json = msgspec.json.Encoder(order="sorted").encode
SUPERSEDED = "The version of the constitution that it amends is no longer in force."


class Basis(StrEnum):
    """Where the values before the call come from."""

    LIVE = "live"
    JUDGED = "judged"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Reviewed:
    review: Review
    basis: Basis
    live: Live | None
    # For a pending call that keeps to the version that judged it: how it breaches the one in force now.
    forbidden_since: tuple[str, ...] = ()


class Reviewer:
    """Reviews calls, each under the constitution that judged it. Use one for a whole list."""

    def __init__(self, network: Network | None = None) -> None:
        self.history = cache(partial(SetHistory, network or current_network()))

    def review(self, case: Case, live: Live | None = None) -> Review:
        history, call = self.history(case.set_number), case.call
        floors = history.floors_for(case)
        if call.is_amendment and floors[0].on_chain:
            amendment = history.amendment(call)
            # While the mirror is behind, a text that it lacks may yet be on chain.
            if amendment or case.decision or not case.change:
                return review_amendment(call, amendment)
        facts = self._with_circumstances(case, live)
        reviews = [review(call, facts, each) for each in dict.fromkeys(floors)]
        return next((each for each in reviews if each.keeps_floors), reviews[0])

    def _with_circumstances(self, case: Case, live: Live | None) -> Live:
        return {**(live or {}), "circumstances": self.history(case.set_number).circumstances(case)}

    def reviewed(self, case: Case, live: Live | None, *, is_pending: bool) -> Reviewed:
        found = self.review(case, live)
        if not is_pending:
            return Reviewed(found, Basis.UNKNOWN if live is None else Basis.JUDGED, live)
        history, call = self.history(case.set_number), case.call
        if case.decision and self.is_superseded(case):
            found = replace(found, refusals=(SUPERSEDED,))
        forbidden_since: tuple[str, ...] = ()
        if case.decision and found.keeps_floors and history.floors_for(case)[0] != history.current_floors:
            facts = self._with_circumstances(case, live)
            forbidden_since = review(call, facts, history.current_floors).breaches
        return Reviewed(found, Basis.LIVE, live, forbidden_since)

    def is_superseded(self, case: Case) -> bool:
        """Whether it is an amendment of a version that is not in force."""
        versions = self.history(case.set_number).versions if case.call.is_amendment else []
        return bool(versions) and versions[-1].hash != case.call.values["replaces"]

    def live_for_the_judge(self, case: Case, node: Node) -> dict[str, Any]:
        """The request's `live`, for a call that is judged now."""
        history, call = self.history(case.set_number), case.call
        if call.is_amendment and history.current_floors.on_chain:
            return {"amendment": (history.amendment(call) or Amendment("", "")).as_state()}
        live, facts = read_live(node, history.network, history.contracts, call), history.circumstances(case)
        if "totalIn30Days" in facts:
            facts |= history.transfers_for_the_judge()
        return live | {"circumstances": facts} if facts else live


def call_of(row: Change | Proposal) -> DecodedCall:
    return decode_call(row.contracts, row.target, bytes(row.data))


def review_change(change: Change, now: int) -> Reviewed:
    return review_changes([change], now)[0]


def review_changes(changes: Sequence[Change], now: int) -> list[Reviewed]:
    """In the order given."""
    decisions, reviewer = (
        Decision.objects.in_bulk({each.decision_id for each in changes} - {None}),
        Reviewer(),
    )
    cases = [Case(each.set_number, each.call, decisions.get(each.decision_id), each) for each in changes]
    records = [
        None if each.is_pending(now) else _record_of(case) for each, case in zip(changes, cases, strict=True)
    ]
    reviews = []
    for change, case, live in zip(changes, cases, _values_before(cases, records), strict=True):
        is_pending = change.is_pending(now)
        # While the mirror is behind, the live values are the snapshot's.
        if (row := change.snapshot_row) and (is_pending or not (change.has_history or row.executed)):
            live, is_pending = row.snapshot.settings | row.live, True
        reviews.append(reviewer.reviewed(case, live, is_pending=is_pending))
    return reviews


def _record_of(case: Case) -> str:
    return case.decision.payload_hash if case.decision else ""


def review_proposals(proposals: Sequence[Proposal]) -> list[Reviewed]:
    """In the order given."""
    found = Decision.objects.filter(proposal__in=[each.id for each in proposals]).order_by("id")
    decisions, cases, records = {each.proposal_id: each for each in found}, [], []
    for each in proposals:
        decision, is_open = decisions.get(each.id), each.state == Bond.OPEN
        cases.append(Case(each.set_number, call_of(each), decision, proposal=None if is_open else each))
        records.append(None if is_open and not decision else _record_of(cases[-1]))
    return review_calls(cases, records)


def review_decision(
    decision: Decision, record: ParsedRecord | None, change: Change | None, reviewer: Reviewer
) -> Reviewed | None:
    """The call that a change decision is about. None if neither the chain nor its record gives that call."""
    call = _decided_call(decision, record, change)
    if call is None:
        return None
    case = Case(decision.set_number, call, decision, change)
    return reviewer.reviewed(case, _shown_live(record, call), is_pending=False)


def review_calls(cases: Sequence[Case], records: Sequence[str | None]) -> list[Reviewed]:
    """Each case comes with the hash of its record, which is None while it is pending."""
    reviewer = Reviewer()
    return [
        reviewer.reviewed(case, live, is_pending=record is None)
        for case, record, live in zip(cases, records, _values_before(cases, records), strict=True)
    ]


def _values_before(cases: Sequence[Case], records: Sequence[str | None]) -> list[Live | None]:
    pairs = list(zip(cases, records, strict=True))
    parsed = parsed_records([each for each in records if each])
    current = iter(_mirrored([(case.set_number, case.call) for case, record in pairs if record is None]))
    return [
        next(current) if record is None else _shown_live(parsed.get(record), case.call)
        for case, record in pairs
    ]


def is_about(record: ParsedRecord, call: DecodedCall) -> bool:
    """Whether this is the call that the judge was shown."""
    # Compared as JSON, where 1 is not true. Another brain may spell the same call in another way.
    if call.function and _as_json(record.call) == _as_json(call.as_state()):
        return True
    with suppress(Undecodable):
        shown = call_from_state(record.call)
        return (shown.target, shown.data) == (call.target, call.data)
    return False


def _shown_live(record: ParsedRecord | None, call: DecodedCall) -> Live | None:
    live = record.state.get("live") if record and is_about(record, call) else None
    return live if isinstance(live, dict) else None


def _decided_call(
    decision: Decision, record: ParsedRecord | None, change: Change | None
) -> DecodedCall | None:
    if row := decision.proposal or change:
        return call_of(row)
    with suppress(Undecodable):
        call = call_from_state(record and record.call, decision.contracts)
        if decision.contracts.change_subject(call.target, call.data) == decision.subject:
            return call
    return None


def _worker_named(set_number: int, call: DecodedCall) -> str:
    if call.setter is catalogue.SET_MODEL:
        return worker_key(set_number, call.values["id"])
    if call.setter is catalogue.SET_WORKER_ALLOWED:
        return worker_key(set_number, worker_id(call.values["account"]))
    return ""


def _mirrored(calls: Sequence[tuple[int, DecodedCall]]) -> list[Live]:
    if not calls:
        return []
    settings = dict(Settings.objects.values_list("set_number", "values"))
    keys = [_worker_named(*each) for each in calls]
    workers = Worker.objects.in_bulk(set(keys) - {""})
    standing: list[Live] = []
    for (set_number, call), key in zip(calls, keys, strict=True):
        live: dict[str, Any] = dict(settings.get(set_number, {}))
        worker = workers.get(key)
        if call.setter is catalogue.SET_WORKER_ALLOWED:
            live["worker"] = {"allowed": bool(worker and worker.allowed)}
        elif worker:
            live["model"] = {"account": worker.account, "price": worker.price, "active": worker.allowed}
        standing.append(live)
    return standing
