"""A record as its brain serves it. Only the right bytes, or a withheld form, come back as a copy."""

from dataclasses import dataclass

from decisions.documents import data_uri
from decisions.records.canonical import canonical, payload_hash
from decisions.records.checks.verdict import Status
from decisions.records.parsing import MAX_RECORD_BYTES, UnreadableRecord
from decisions.records.reader import read_record
from decisions.records.withheld import HEADER
from governance.audit.facts import Copy, Lack
from governance.chain.fetch import Fetched, FetchError, fetch
from governance.chain.network import Network


@dataclass(frozen=True)
class Altered:
    served_hash: str

    @property
    def lack(self) -> Lack:
        sentence = (
            f"The brain served a record that hashes to {self.served_hash}, which is not the hash on chain."
        )
        return Lack(Status.FAIL, sentence)


def _get(uri: str, network: Network) -> Fetched:
    if not data_uri.is_data_uri(uri):
        return fetch(uri, MAX_RECORD_BYTES, trusted_origins=network.trusted_origins)
    try:
        return Fetched(data_uri.decode(uri, MAX_RECORD_BYTES), {})
    except data_uri.DataUriError as error:
        raise FetchError(str(error), final=True) from None


def _judged(served: Fetched, expected: str, now: int) -> Copy | Altered:
    if (served_hash := payload_hash(served.body)) == expected:
        return Copy(served.body)
    try:
        record = read_record(served.body)
    except UnreadableRecord:
        return Altered(served_hash)
    if payload_hash(body := canonical(record.exact)) == expected:
        return Copy(body)
    return (
        Copy(served.body, now) if record.looks_withheld and HEADER in served.headers else Altered(served_hash)
    )


def fetch_record(uri: str, expected: str, network: Network, now: int) -> Copy | Altered | Lack:
    """From the address on chain or, since a brain may have moved, from the one in the network file."""
    elsewhere = [f"{network.brain}/records/{expected}.json"] if network.brain else []
    problems = []
    for address in dict.fromkeys([uri.partition("#")[0], *elsewhere]):
        try:
            return _judged(_get(address, network), expected, now)
        except FetchError as error:
            problems.append(str(error))
    return Lack(Status.UNAVAILABLE, f"The record could not be fetched. {problems[0]}")
