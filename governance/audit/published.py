"""A record as its brain serves it. Only the right bytes, or a withheld form, come back as a copy."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus

from decisions.canonical import MAX_RECORD_BYTES, UnreadableRecord, canonical, payload_hash
from decisions.records.publishing import HEADER
from decisions.records.reader import read_record
from decisions.records.verdicts import CheckStatus, OutageCause
from governance.audit.facts import Missing, RecordCopy
from governance.chain.contents import read_uri
from governance.chain.fetch import Fetched, FetchError
from governance.chain.network import Network
from governance.models import Decision

LOST_BEFORE = {274630: datetime(2026, 11, 20, tzinfo=UTC).timestamp()}
"""By chain id: BrainChain's testnet has lost the records of the decisions made before this time."""


@dataclass(frozen=True)
class AlteredRecord:
    """A server gave a record that does not have the hash on chain. Its bytes are not kept."""

    served_hash: str

    @property
    def missing(self) -> Missing:
        sentence = (
            f"The brain served a record that hashes to {self.served_hash}, which is not the hash on chain."
        )
        return Missing(CheckStatus.FAIL, sentence)


def fetch_record(
    decision: Decision, uri: str, network: Network, now: int
) -> RecordCopy | AlteredRecord | Missing:
    """Fetch a decision's record.

    From the address on chain or, since a brain may have moved, from the one in the network file.
    """
    expected, errors, altered = decision.payload_hash, [], None
    elsewhere = [f"{network.brain}/records/{expected}.json"] if network.brain else []
    for address in dict.fromkeys([uri.partition("#")[0], *elsewhere]):
        try:
            found = _as_copy(read_uri(address, MAX_RECORD_BYTES, network.trusted_origins), expected, now)
        except FetchError as error:
            errors.append(error)
            continue
        if isinstance(found, RecordCopy):
            return found
        # An address that the brain has left may serve anything, such as a notice of the move.
        altered = altered or found
    return altered or _not_served(errors, decision.recorded_at < LOST_BEFORE.get(network.chain_id, 0))


def _as_copy(served: Fetched, expected: str, now: int) -> RecordCopy | AlteredRecord:
    if (served_hash := payload_hash(served.body)) == expected:
        return RecordCopy(served.body)
    try:
        record = read_record(served.body)
    except UnreadableRecord:
        return AlteredRecord(served_hash)
    if payload_hash(body := canonical(record.exact)) == expected:
        return RecordCopy(body)
    is_withheld = record.looks_withheld and HEADER in served.headers
    return RecordCopy(served.body, now) if is_withheld else AlteredRecord(served_hash)


def _not_served(errors: Sequence[FetchError], is_of_the_lost: bool) -> Missing:
    statuses = {error.status for error in errors}
    if HTTPStatus.FORBIDDEN in statuses:
        sentence = (
            "The brain answers HTTP 403, as it does for an exam's record until the exam's item retires."
        )
        return Missing.outage(OutageCause.EXAM, sentence)
    if HTTPStatus.NOT_FOUND in statuses and is_of_the_lost:
        sentence = "This is one of the early records that the testnet is known to have lost (HTTP 404)."
        return Missing.outage(OutageCause.LOST, sentence)
    if errors[-1].status == HTTPStatus.NOT_FOUND:
        return Missing.outage(
            OutageCause.NOT_FOUND, "The brain's server does not have the record (HTTP 404)."
        )
    return Missing.outage(OutageCause.RECORD, f"The record could not be fetched. {errors[0]}")
