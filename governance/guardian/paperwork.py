"""What the record behind a change shows, if it is held here."""

from dataclasses import dataclass, field

from decisions.documents.proposal import PROPOSAL_LIMITS, ProposalText
from decisions.records.checks.verdict import Status, Verdict
from decisions.records.checks.verification import verify_record
from decisions.records.reader import Record as Contents
from decisions.text import cut
from governance.archive.reviews import is_about
from governance.constitution.decoding import DecodedCall
from governance.constitution.live import Live
from governance.models import Change, Record


@dataclass(frozen=True)
class Paperwork:
    is_held: bool = False
    # In our own words, so that it may go into an alert. Empty if no check failed.
    fault: str = ""
    # The settings that the judge was shown.
    live: Live | None = None
    claim: ProposalText = field(default_factory=ProposalText)


def paperwork_of(change: Change, call: DecodedCall) -> Paperwork:
    """It makes the quick checks itself, so that an alert does not wait for the verifier."""
    decision = change.decision
    body = Record.objects.filter(payload_hash=decision.payload_hash).values_list("body", flat=True).first()
    verifier_objects = "it does not match the chain" if decision.verdict == Verdict.MISMATCH else ""
    if body is None:
        return Paperwork(fault=verifier_objects)
    checked = verify_record(bytes(body), payload_hash=decision.payload_hash, input_hash=decision.input_hash)
    record = checked.record
    if record is None:
        return Paperwork(True, "it cannot be read")
    if not is_about(record, call):
        return Paperwork(True, "the judge was shown another call", claim=_claim(record))
    failed = [check.name for check in checked.checks if check.status is Status.FAIL]
    if not record.yes or record.confidence_bps != decision.confidence_bps:
        fault = "the answer on chain is not the judge's"
    elif Change.objects.filter(decision__payload_hash=decision.payload_hash, id__lt=change.id).exists():
        fault = "it has already been used for an earlier change"
    else:
        fault = f"see its {', '.join(failed)} check" if failed else verifier_objects
    live = record.state.get("live")
    return Paperwork(True, fault, live if isinstance(live, dict) else None, _claim(record))


def _claim(record: Contents) -> ProposalText:
    said = record.state.get("proposer")
    texts = (
        {name: text for name, text in said.items() if isinstance(text, str)} if isinstance(said, dict) else {}
    )
    return ProposalText(**{name: cut(texts.get(name, ""), limit) for name, limit in PROPOSAL_LIMITS.items()})
