"""What the record behind a change shows, if it is held here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from decisions.documents.proposal import PROPOSAL_LIMITS, ProposalText
from decisions.records.reader import ParsedRecord as Contents
from decisions.records.verdicts import CheckStatus, Verdict
from decisions.records.verification import verify_record
from decisions.text import cut
from governance.archive.reviews import is_about
from governance.chain.network import Contracts
from governance.constitution.decoding import decode_call
from governance.constitution.live import current_values
from governance.guardian.dossier import Dossier
from governance.models import Change, Record


@dataclass(frozen=True)
class Paperwork:
    is_held: bool = False
    # In our own words, so that it may go into an alert. Empty if no check failed.
    fault: str = ""
    # The call's settings, as the judge was shown them.
    shown: Mapping[str, Any] = field(default_factory=dict)
    claim: ProposalText = field(default_factory=ProposalText)


_NOT_HELD = Paperwork()


def paperwork_of(change: Change, dossier: Dossier) -> Paperwork:
    """It makes the quick checks itself, so that an alert does not wait for the verifier."""
    decision, found = change.decision, _NOT_HELD
    if (record := decision.payload_hash) in dossier.held_records:
        is_reused = dossier.first_uses.get(record, change.id) < change.id
        said = (record, decision.input_hash, decision.confidence_bps)
        found = _checked(*said, change.contracts, change.target, bytes(change.data), is_reused)
    if decision.verdict == Verdict.MISMATCH and not found.fault:
        return replace(found, fault="it does not match the chain")
    return found


# A hash names fixed bytes, and every pending change is looked at every few seconds.
@lru_cache(maxsize=4_096)
def _checked(
    payload_hash: str,
    input_hash: str,
    confidence_bps: int,
    contracts: Contracts,
    target: str,
    data: bytes,
    is_reused: bool,
) -> Paperwork:
    call = decode_call(contracts, target, data)
    body = bytes(Record.objects.get(payload_hash=payload_hash).body)
    checked = verify_record(body, payload_hash=payload_hash, input_hash=input_hash)
    record = checked.record
    if record is None:
        return Paperwork(True, "it cannot be read")
    if not is_about(record, call):
        return Paperwork(True, "the judge was shown another call", claim=_claim(record))
    failed = [check.name for check in checked.checks if check.status is CheckStatus.FAIL]
    if not record.yes or record.confidence_bps != confidence_bps:
        fault = "the answer on chain is not the judge's"
    elif is_reused:
        fault = "it has already been used for an earlier change"
    else:
        fault = f"see its {', '.join(failed)} check" if failed else ""
    live = record.state.get("live")
    shown = current_values(call.setter, live) if call.setter and isinstance(live, dict) else {}
    return Paperwork(True, fault, shown, _claim(record))


def _claim(record: Contents) -> ProposalText:
    said = record.state.get("proposer")
    texts = (
        {name: text for name, text in said.items() if isinstance(text, str)} if isinstance(said, dict) else {}
    )
    return ProposalText(**{name: cut(texts.get(name, ""), limit) for name, limit in PROPOSAL_LIMITS.items()})
