"""A node's logs, and the events in them.

Event arguments are flat words and byte strings, so they are sliced out of the hex directly. That is several
times faster than a general ABI decoder, and the mirror's speed depends on it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from governance.chain.abi import INTERFACES, Param

Args = dict[str, Any]
"""By name. Addresses and `bytesN` are lower-case hex, `string` and `bytes` are bytes, a struct is a dict."""


class Log(msgspec.Struct, rename="camel", gc=False):
    """A log as the node sends it, with every number still in hex."""

    address: str
    topics: list[str]
    data: str
    block_number: str
    block_hash: str
    transaction_hash: str
    log_index: str
    block_timestamp: str | None = None


Reader = Callable[[str], Any]
"""Takes one argument from a log's topics and data, joined as they are, each with its `0x`."""

_WORD, _TOPIC = 64, 66
# The digits of its word that each type fills.
_HEX_TYPES = {"address": (24, 64), "bytes32": (0, 64), "bytes4": (0, 8)}


def _reader(param: Param, start: int, data_start: int) -> Reader:
    """For the parameter whose first word is at `start`."""
    end = start + _WORD
    if param.fields:
        members = [
            (each.name, _reader(each, start + _WORD * n, data_start)) for n, each in enumerate(param.fields)
        ]
        return lambda text: {name: read(text) for name, read in members}
    if param.type in ("string", "bytes"):

        def read_bytes(text: str) -> bytes:
            body = data_start + 2 * int(text[start:end], 16) + _WORD
            return bytes.fromhex(text[body : body + 2 * int(text[body - _WORD : body], 16)])

        return read_bytes
    if param.type in _HEX_TYPES:
        first, last = (start + digit for digit in _HEX_TYPES[param.type])
        return lambda text: "0x" + text[first:last]
    if param.type == "bool":
        return lambda text: text[end - 1] == "1"
    return lambda text: int(text[start:end], 16)


class _Decoder:
    def __init__(self, name: str, inputs: Sequence[Param]) -> None:
        self.name = name
        indexed = [param for param in inputs if param.indexed]
        self.topics_length = _TOPIC * (len(indexed) + 1)
        self.least_length = data_start = self.topics_length + 2
        self.readers = [
            (each.name, _reader(each, _TOPIC * n + 2, data_start)) for n, each in enumerate(indexed, 1)
        ]
        for param in inputs:
            if not param.indexed:
                self.readers.append((param.name, _reader(param, self.least_length, data_start)))
                self.least_length += _WORD * (len(param.fields) or 1)


_DECODERS = {
    (contract, topic): _Decoder(event.name, event.inputs)
    for contract, interface in INTERFACES.items()
    for topic, event in interface.events.items()
}


def decode_event(contract: str, topics: Sequence[str], data: str) -> tuple[str, Args]:
    """The event's name and arguments, or `("", {})` for one that the interface does not describe."""
    decoder = _DECODERS.get((contract, topics[0])) if topics else None
    head = "".join(topics)
    text = head + data
    if decoder is None or len(head) != decoder.topics_length or len(text) < decoder.least_length:
        return "", {}
    args = {}
    try:
        for name, read in decoder.readers:
            args[name] = read(text)
    except ValueError:
        return "", {}
    return decoder.name, args
