"""The review of a mirrored change or proposal. It needs no node, and a list costs as many queries as one row.

While a call is pending, "before" is what the mirror holds now. Afterwards the live values may be its own
work, so "before" is what the judge was shown.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import msgspec

from decisions.records.reader import ParsedRecord
from governance.archive.records import parsed_records
from governance.chain.calls import Undecodable
from governance.chain.identifiers import worker_id
from governance.chain.network import current_network
from governance.constitution import catalogue
from governance.constitution.decoding import DecodedCall, call_from_state, decode_call
from governance.constitution.floors import Floors
from governance.constitution.presets import rules_in_file
from governance.constitution.review import Live, Review, review
from governance.models import Change, Decision, Proposal, Settings, Worker
from governance.models.proposals import Bond
from governance.models.workers import worker_key

_as_json = msgspec.json.Encoder(order="sorted").encode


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


def network_floors() -> Floors:
    return rules_in_file(current_network()).floors


def call_of(row: Change | Proposal) -> DecodedCall:
    return decode_call(row.contracts, row.target, bytes(row.data))


def review_change(change: Change, now: int) -> Reviewed:
    return review_changes([change], now)[0]


def review_changes(changes: Sequence[Change], now: int) -> list[Reviewed]:
    """In the order given."""
    ended = [change.decision_id for change in changes if not change.is_pending(now)]
    decisions = Decision.objects.filter(id__in=ended)
    hashes = dict(decisions.values_list("id", "payload_hash"))
    records = [None if each.is_pending(now) else hashes.get(each.decision_id, "") for each in changes]
    reviews = review_calls([(each.set_number, call_of(each)) for each in changes], records)
    for place, change in enumerate(changes):
        # While the mirror is behind, the live values are the snapshot's.
        if (row := change.snapshot_row) and (
            change.is_pending(now) or not (change.has_history or row.executed)
        ):
            live = row.snapshot.settings | row.live
            reviews[place] = Reviewed(review(change.call, live, network_floors()), Basis.LIVE, live)
    return reviews


def review_proposals(proposals: Sequence[Proposal]) -> list[Reviewed]:
    """In the order given."""
    decisions = Decision.objects.filter(proposal__in=[each.id for each in proposals]).order_by("id")
    hashes = dict(decisions.values_list("proposal", "payload_hash"))
    records = [hashes.get(each.id, None if each.state == Bond.OPEN else "") for each in proposals]
    return review_calls([(each.set_number, call_of(each)) for each in proposals], records)


def review_decision(
    decision: Decision, record: ParsedRecord | None, change: Change | None, floors: Floors
) -> Reviewed | None:
    """The call that a change decision is about. None if neither the chain nor its record gives that call."""
    call = _decided_call(decision, record, change)
    if call is None:
        return None
    live = _shown_live(record, call)
    return Reviewed(review(call, live, floors), Basis.UNKNOWN if live is None else Basis.JUDGED, live)


def review_calls(calls: Sequence[tuple[int, DecodedCall]], records: Sequence[str | None]) -> list[Reviewed]:
    """Each call comes with its set's number. Its record's hash is None while it is pending."""
    floors, parsed = network_floors(), parsed_records([each for each in records if each])
    current = iter(_mirrored([each for each, record in zip(calls, records, strict=True) if record is None]))
    reviews = []
    for (_, call), record in zip(calls, records, strict=True):
        live = next(current) if record is None else _shown_live(parsed.get(record), call)
        basis = Basis.LIVE if record is None else Basis.UNKNOWN if live is None else Basis.JUDGED
        reviews.append(Reviewed(review(call, live, floors), basis, live))
    return reviews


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
