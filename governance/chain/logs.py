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


_WORD_READERS: dict[str, Callable[[str], Any]] = {
    "address": lambda word: "0x" + word[24:],
    "bool": lambda word: word[-1] == "1",
    "bytes32": lambda word: "0x" + word,
    "bytes4": lambda word: "0x" + word[:8],
}


def _read_integer(word: str) -> int:
    return int(word, 16)


def _data_reader(param: Param, start: int) -> Callable[[str], Any]:
    """Reads the parameter whose head is `start` hex digits into the data."""
    if param.fields:
        members = [(field.name, _data_reader(field, start + 64 * n)) for n, field in enumerate(param.fields)]
        return lambda data: {name: read(data) for name, read in members}
    if param.type in ("string", "bytes"):

        def read_bytes(data: str) -> bytes:
            body = 2 + 2 * int(data[start : start + 64], 16) + 64
            return bytes.fromhex(data[body : body + 2 * int(data[body - 64 : body], 16)])

        return read_bytes
    read_word = _WORD_READERS.get(param.type, _read_integer)
    return lambda data: read_word(data[start : start + 64])


class _Decoder:
    def __init__(self, name: str, inputs: Sequence[Param]) -> None:
        self.name = name
        indexed = [param for param in inputs if param.indexed]
        self.topics = [
            (n, param.name, _WORD_READERS.get(param.type, _read_integer))
            for n, param in enumerate(indexed, 1)
        ]
        self.data = []
        self.length = 2
        for param in inputs:
            if not param.indexed:
                self.data.append((param.name, _data_reader(param, self.length)))
                self.length += 64 * (len(param.fields) or 1)


_DECODERS = {
    (contract, topic): _Decoder(event.name, event.inputs)
    for contract, interface in INTERFACES.items()
    for topic, event in interface.events.items()
}


def decode_event(contract: str, topics: Sequence[str], data: str) -> tuple[str, Args]:
    """The event's name and arguments, or `("", {})` for one that the interface does not describe."""
    decoder = _DECODERS.get((contract, topics[0])) if topics else None
    if decoder is None or len(topics) != len(decoder.topics) + 1 or len(data) < decoder.length:
        return "", {}
    args = {name: read(topics[n][2:]) for n, name, read in decoder.topics}
    try:
        for name, read in decoder.data:
            args[name] = read(data)
    except ValueError:
        return "", {}
    return decoder.name, args
