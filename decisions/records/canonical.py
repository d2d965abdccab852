"""Canonical JSON (RFC 8785), and the two hashes that tie a record to the chain."""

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
