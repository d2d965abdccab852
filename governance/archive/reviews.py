"""The review of a mirrored change or proposal. It needs no node, and a list costs as many queries as one row.

A call has one account, whether it is reached through its proposal, its decision or its change. While it is
pending, "before" is what the mirror holds now. Afterwards it is what the chain held just before the call ran,
or when it ended without running. Only where no event gives that is it what the judge was shown.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from itertools import compress
from operator import not_
from typing import Any

import msgspec

from decisions.records.reader import ParsedRecord
from governance.archive.circumstances import CallCase, SetHistory
from governance.archive.past_values import values_at_the_end
from governance.archive.records import parsed_records
from governance.chain.calls import Undecodable
from governance.chain.identifiers import worker_id
from governance.chain.network import Network, current_network
from governance.chain.rpc import Node
from governance.constitution import catalogue
from governance.constitution.decoding import DecodedCall, call_from_state, decode_call
from governance.constitution.review import Live, Review, read_live, review, review_amendment
from governance.constitution.versions import Amendment
from governance.models import Change, Cursor, Decision, Proposal, Settings, Worker
from governance.models.proposals import Bond
from governance.models.workers import worker_key

_as_json = msgspec.json.Encoder(order="sorted").encode
SUPERSEDED = "The version of the constitution that it amends is no longer in force."


class Basis(StrEnum):
    """Where the values before the call come from."""

    LIVE = "live"
    RAN = "ran"
    ENDED = "ended"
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

    def __init__(self, network: Network | None = None, cases: Sequence[CallCase] = ()) -> None:
        self.history = cache(partial(SetHistory, network or current_network(), cases=cases))

    def review(self, case: CallCase, live: Live | None = None) -> Review:
        history, call = self.history(case.set_number), case.call
        floors = history.floors_for(case)
        if call.is_amendment and floors[0].on_chain:
            amendment = history.amendment(call)
            # While the mirror is behind, a text that it lacks may yet be on chain.
            if amendment or case.decision or not case.change:
                return review_amendment(call, amendment)
        facts = self._with_circumstances(case, live)
        reviews = [review(call, facts, each) for each in floors]
        return next((each for each in reviews if each.keeps_floors), reviews[0])

    def _with_circumstances(self, case: CallCase, live: Live | None) -> Live:
        return {**(live or {}), "circumstances": self.history(case.set_number).circumstances(case)}

    def reviewed(self, case: CallCase, live: Live | None, basis: Basis) -> Reviewed:
        found = self.review(case, live)
        if basis is not Basis.LIVE:
            return Reviewed(found, basis, live)
        history, call = self.history(case.set_number), case.call
        if case.decision and self.is_superseded(case):
            found = replace(found, refusals=(SUPERSEDED,))
        forbidden_since: tuple[str, ...] = ()
        if case.decision and found.keeps_floors and history.floors_for(case)[0] != history.current_floors:
            facts = self._with_circumstances(case, live)
            forbidden_since = review(call, facts, history.current_floors).breaches
        return Reviewed(found, Basis.LIVE, live, forbidden_since)

    def is_superseded(self, case: CallCase) -> bool:
        """Whether it is an amendment of a version that is not in force."""
        versions = self.history(case.set_number).versions if case.call.is_amendment else []
        return bool(versions) and versions[-1].hash != case.call.values["replaces"]

    def live_for_the_judge(self, case: CallCase, node: Node) -> dict[str, Any]:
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
    decisions = {each.decision_id: each.decision for each in changes if Change.decision.is_cached(each)}
    decisions |= Decision.objects.in_bulk({each.decision_id for each in changes} - {None, *decisions})
    cases = [CallCase(each.set_number, each.call, decisions.get(each.decision_id), each) for each in changes]
    return review_cases(cases, now)


def review_proposals(proposals: Sequence[Proposal], now: int) -> list[Reviewed]:
    """In the order given. One that was queued has its change's review, whatever was decided later."""
    ids = [each.id for each in proposals]
    decisions = {each.proposal_id: each for each in Decision.objects.filter(proposal__in=ids).order_by("id")}
    queued = Change.objects.filter(proposal__in=ids).select_related("decision").order_by("id")
    changes, cases = {each.proposal_id: each for each in queued}, []
    for each in proposals:
        change, is_open = changes.get(each.id), each.state == Bond.OPEN and now <= each.deadline
        decision = change.decision if change else decisions.get(each.id)
        cases.append(CallCase(each.set_number, call_of(each), decision, change, None if is_open else each))
    return review_cases(cases, now)


def review_decisions(
    decisions: Sequence[Decision], records: Mapping[str, ParsedRecord], changes: Mapping[int, Change]
) -> dict[int, Reviewed]:
    """By decision, as `changes` is. One whose call neither the chain nor its record gives is left out."""
    cases = {
        each.id: CallCase(each.set_number, call, each, changes.get(each.id))
        for each in decisions
        if (call := _decided_call(each, records.get(each.payload_hash), changes.get(each.id)))
    }
    return dict(zip(cases, review_cases([*cases.values()], Cursor.load().now), strict=True)) if cases else {}


def review_cases(cases: Sequence[CallCase], now: int) -> list[Reviewed]:
    """In the order given. A case with no change, decision or proposal is a call that is yet to be decided."""
    pending = [
        case.change.is_pending(now) if case.change else not (case.decision or case.proposal) for case in cases
    ]
    current = iter(_mirrored([(case.set_number, case.call) for case in compress(cases, pending)]))
    past = iter(_past_values(list(compress(cases, map(not_, pending)))))
    reviewer, reviews = Reviewer(cases=cases), []
    for case, is_pending in zip(cases, pending, strict=True):
        live, basis = (next(current), Basis.LIVE) if is_pending else next(past)
        # While the mirror is behind, the live values are the snapshot's.
        row = case.change and case.change.snapshot_row
        if row and (is_pending or not (case.decision or row.executed)):
            live, basis = row.snapshot.settings | row.live, Basis.LIVE
        reviews.append(reviewer.reviewed(case, live, basis))
    return reviews


def _past_values(cases: Sequence[CallCase]) -> list[tuple[Live | None, Basis]]:
    announced = values_at_the_end(cases)
    lacking = [case.decision for case, live in zip(cases, announced, strict=True) if live is None]
    records = parsed_records([each.payload_hash for each in lacking if each])
    found: list[tuple[Live | None, Basis]] = []
    for case, live in zip(cases, announced, strict=True):
        change = case.change
        has_run = bool(change and change.executed)
        if change and change.snapshot_row and change.executed_at is None and has_run:
            # The mirror has yet to read its run, and whatever came just before.
            found.append((None, Basis.UNKNOWN))
        elif live is not None or (has_run and case.call.setter is catalogue.TRANSFER):
            found.append((live or {}, Basis.RAN if has_run else Basis.ENDED))
        else:
            shown = _shown_live(records.get(case.decision.payload_hash), case.call) if case.decision else None
            found.append((shown, Basis.UNKNOWN if shown is None else Basis.JUDGED))
    return found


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
