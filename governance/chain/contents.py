"""The brief or the result behind a URI, checked against the hash that the chain holds."""

from collections.abc import Collection

from decisions.documents import data_uri, result
from decisions.documents.brief import MAX_READ_BYTES, Brief, BriefError
from decisions.keccak import keccak_hex
from governance.chain.fetch import Fetched, FetchError, fetch


class Unreadable(Exception):
    """A brief or result cannot be had. `final` means that trying again cannot help.

    The message quotes none of the text.
    """

    def __init__(self, message: str, *, final: bool, status: int | None = None) -> None:
        super().__init__(message)
        self.final, self.status = final, status


def read_uri(uri: str, limit: int, trusted_origins: Collection[str]) -> Fetched:
    """What a data URI holds, or any other URI serves. Raises `FetchError`."""
    if not data_uri.is_data_uri(uri):
        return fetch(uri, limit, trusted_origins=trusted_origins)
    try:
        return Fetched(data_uri.decode(uri, limit), {})
    except data_uri.DataUriError as error:
        raise FetchError(str(error), final=True) from None


def _content(what: str, uri: str, limit: int, trusted_origins: Collection[str]) -> bytes:
    try:
        return read_uri(uri, limit, trusted_origins).body
    except FetchError as error:
        raise Unreadable(
            f"The {what} cannot be read. {error}", final=error.final, status=error.status
        ) from None


def _mismatch(what: str, uri: str) -> Unreadable:
    # A server may yet be given the right text. A data URI never changes.
    return Unreadable(f"The {what} does not match its hash.", final=data_uri.is_data_uri(uri))


def brief_bytes(uri: str, brief_hash: str, trusted_origins: Collection[str]) -> bytes:
    raw = _content("brief", uri, MAX_READ_BYTES, trusted_origins)
    if keccak_hex(raw) != brief_hash:
        raise _mismatch("brief", uri)
    return raw


def parse_brief(raw: bytes) -> Brief:
    try:
        return Brief.parse(raw)
    except BriefError as error:
        raise Unreadable(str(error), final=True) from None


def result_text(uri: str, result_hash: str, trusted_origins: Collection[str]) -> str:
    raw = _content("result", uri, result.MAX_BYTES, trusted_origins)
    try:
        text = result.decode(raw)
    except result.ResultError as error:
        raise Unreadable(
            str(error), final=data_uri.is_data_uri(uri) or keccak_hex(raw) == result_hash
        ) from None
    if result_hash not in result.accepted_hashes(text):
        raise _mismatch("result", uri)
    return text
