"""A record's JSON: parsed safely whoever wrote it, written canonically (RFC 8785), and hashed."""

import json
import math
import re
from collections.abc import Mapping
from json.encoder import encode_basestring
from typing import Any

import rfc8785

from decisions.keccak import keccak_hex
from decisions.text import SURROGATE, well_formed


def canonical(value: object) -> bytes:
    """The bytes that BrainChain hashes. Raises ValueError for what JSON cannot hold exactly.

    The `rfc8785` package refuses a lone surrogate, which a live record may carry as an escape, so it writes
    only the numbers here.
    """
    text = _written(value)
    try:
        return text.encode()
    except UnicodeEncodeError:
        return SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def canonical_text(value: object) -> str:
    """Canonical JSON to send as a `state`, with each lone surrogate as U+FFFD."""
    return well_formed(_written(value))


def payload_hash(record: bytes) -> str:
    return keccak_hex(record)


def input_hash(request: Mapping[str, Any]) -> str:
    """The hash of a request without its model: the object with `questions` and `state`."""
    return keccak_hex(canonical(request))


def _written(value: Any) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_written, value)) + "]"
    if isinstance(value, Mapping):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be", "surrogatepass"))
        return "{" + ",".join(f"{encode_basestring(key)}:{_written(value[key])}" for key in keys) + "}"
    return rfc8785.dumps(value).decode()


MAX_RECORD_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 32
# A real record has a few hundred. Four megabytes of empty lists would take a hundred to hold.
MAX_VALUES = 50_000
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD]")


class UnreadableRecord(ValueError):
    """Bytes that are not a record. The message names the cause, and quotes nothing."""


def parse_record(payload: bytes) -> dict[str, Any]:
    if len(payload) > MAX_RECORD_BYTES:
        raise UnreadableRecord(f"The record is larger than {MAX_RECORD_BYTES // 2**20} MB.")
    try:
        return parse_object(payload.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UnreadableRecord("The record is not UTF-8 text.") from None


def parse_object(text: str) -> dict[str, Any]:
    if len(text) > MAX_VALUES and _punctuation(text) > MAX_VALUES and _too_many_values(text):
        raise UnreadableRecord(f"The record holds more than {MAX_VALUES:,} values.")
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise UnreadableRecord(
            f"The record is not JSON (line {error.lineno}, column {error.colno})."
        ) from None
    except RecursionError:
        raise UnreadableRecord("The record is nested too deeply.") from None
    if not isinstance(value, dict):
        raise UnreadableRecord("The record is not a JSON object.")
    if text.count("{") + text.count("[") >= MAX_DEPTH:
        _check_depth(value)
    return value


def may_be_unprintable(source: bytes) -> bool:
    """UTF-8 cannot carry a surrogate, so in JSON one can only be an escape."""
    return bool(_SURROGATE_ESCAPE.search(source))


def as_object(value: object) -> dict[str, Any]:
    """The value, or nothing if it is of another type."""
    return value if isinstance(value, dict) else {}


def printable(value: Any) -> Any:
    """A copy with no lone surrogate, which no page or terminal could be sent."""
    if isinstance(value, str):
        return value if value.isascii() else well_formed(value)
    if isinstance(value, dict):
        return {printable(key): printable(item) for key, item in value.items()}
    return list(map(printable, value)) if isinstance(value, list) else value


def _punctuation(text: str) -> int:
    return sum(map(text.count, ",[{"))


def _too_many_values(text: str) -> bool:
    outside_strings, strings = _STRING.subn("", text, count=2 * MAX_VALUES)
    return strings == 2 * MAX_VALUES or _punctuation(outside_strings) > MAX_VALUES


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        # Two readers could each see another value under the one hash.
        raise UnreadableRecord("The record names a field twice.")
    return fields


def _number(text: str) -> int | float:
    """As JavaScript, in which records are hashed, reads it: 1.0 is 1, and a large integer is a float."""
    if not math.isfinite(number := float(text)):
        raise UnreadableRecord("The record holds a number that JSON cannot.")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_number, parse_float=_number, parse_constant=_number
)


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        containers = (item for item in level if isinstance(item, dict | list))
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return
    raise UnreadableRecord("The record is nested too deeply.")
