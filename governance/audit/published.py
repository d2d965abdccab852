"""A record as its brain serves it. Only the right bytes, or a withheld form, come back as a copy."""

from dataclasses import dataclass

from decisions.canonical import MAX_RECORD_BYTES, UnreadableRecord, canonical, payload_hash
from decisions.records.publishing import HEADER
from decisions.records.reader import read_record
from decisions.records.verdicts import CheckStatus
from governance.audit.facts import Missing, RecordCopy
from governance.chain.contents import read_uri
from governance.chain.fetch import Fetched, FetchError
from governance.chain.network import Network


@dataclass(frozen=True)
class Altered:
    served_hash: str

    @property
    def lack(self) -> Missing:
        sentence = (
            f"The brain served a record that hashes to {self.served_hash}, which is not the hash on chain."
        )
        return Missing(CheckStatus.FAIL, sentence)


def _judged(served: Fetched, expected: str, now: int) -> RecordCopy | Altered:
    if (served_hash := payload_hash(served.body)) == expected:
        return RecordCopy(served.body)
    try:
        record = read_record(served.body)
    except UnreadableRecord:
        return Altered(served_hash)
    if payload_hash(body := canonical(record.exact)) == expected:
        return RecordCopy(body)
    return (
        RecordCopy(served.body, now)
        if record.looks_withheld and HEADER in served.headers
        else Altered(served_hash)
    )


def fetch_record(uri: str, expected: str, network: Network, now: int) -> RecordCopy | Altered | Missing:
    """From the address on chain or, since a brain may have moved, from the one in the network file."""
    elsewhere = [f"{network.brain}/records/{expected}.json"] if network.brain else []
    problems, altered = [], None
    for address in dict.fromkeys([uri.partition("#")[0], *elsewhere]):
        try:
            found = _judged(read_uri(address, MAX_RECORD_BYTES, network.trusted_origins), expected, now)
        except FetchError as error:
            problems.append(str(error))
            continue
        if isinstance(found, RecordCopy):
            return found
        # An address that the brain has left may serve anything, such as a notice of the move.
        altered = altered or found
    return altered or Missing(CheckStatus.UNAVAILABLE, f"The record could not be fetched. {problems[0]}")
