"""A node's logs: fetching them in ranges that it accepts, and decoding the events in them.

Event arguments are flat words and byte strings, so they are sliced out of the hex directly. On one `Posted`
log, that decodes 210,000 a second of CPU time where web3's `process_log` decodes 4,200. The mirror needs it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from governance.chain.abi import INTERFACES, Param
from governance.chain.connection import NodeError, RateLimited, Refused, Unreachable
from governance.chain.reverts import Revert

if TYPE_CHECKING:
    from governance.chain.rpc import Node

LONGEST_SPAN = 10_000_000
# Many providers refuse more logs than this, and some cut the reply off at it.
MOST_LOGS = 10_000
LOGS_WANTED = 9_000
_STATED_SPAN = re.compile(
    r"(?:only|over|up to a|limited to a?|range(?: is|:)?) ?(\d[\d,]*) (?:are allowed|block)"
)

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
    transaction_index: str | None = None
    block_timestamp: str | int | None = None

    @property
    def timestamp(self) -> int:
        """The block's time, or 0 from a node that leaves it off its logs."""
        time = self.block_timestamp or 0
        return int(time, 16) if isinstance(time, str) else time


class LogPager:
    """Fetches one filter's logs a range of blocks at a time. It remembers how wide a range the node takes."""

    def __init__(
        self, node: "Node", addresses: Sequence[str], topics: Sequence[Any] = (), span: int = LONGEST_SPAN
    ) -> None:
        self.node, self.span = node, span
        self._filter = {"address": addresses[0] if len(addresses) == 1 else addresses, "topics": topics}
        self._longest = LONGEST_SPAN
        self._successes, self._was_refused = 0, False

    def pages(self, first: int, last: int) -> Iterator[tuple[list[Log], int]]:
        """Each range's logs, and the block at which it ends."""
        while first <= last:
            logs, end = self.read(first, last)
            yield logs, end
            first = end + 1

    def pages_backwards(self, first: int, last: int) -> Iterator[tuple[list[Log], int]]:
        """Each range's logs, and the block at which it starts. The newest range comes first."""
        while first <= last:
            logs, start, _ = self._read(first, last, backwards=True)
            yield logs, start
            last = start - 1

    def read(self, first: int, last: int) -> tuple[list[Log], int]:
        """The logs from `first` on, as far towards `last` as the node will go, and the block that is."""
        logs, _, end = self._read(first, last, backwards=False)
        return logs, end

    def _read(self, first: int, last: int, *, backwards: bool) -> tuple[list[Log], int, int]:
        span_before, unanswered = self.span, 0
        while True:
            width = max(min(self.span, last - first + 1), 1)
            start, end = (last - width + 1, last) if backwards else (first, first + width - 1)
            query = self._filter | {"fromBlock": hex(start), "toBlock": hex(end)}
            try:
                logs: list[Log] = self.node.request("eth_getLogs", query, kind=list[Log])
            except RateLimited:
                raise
            except (NodeError, Revert) as error:
                # Nodes word their caps in many ways, so any other error may be one. So may no answer.
                if width == 1:
                    self.span = span_before
                    raise (error if isinstance(error, NodeError) else Refused(str(error))) from None
                self._narrow(width, str(error))
                if (unanswered := unanswered + isinstance(error, Unreachable)) == 3:
                    raise
                continue
            if len(logs) == MOST_LOGS and width > 1:
                self._narrow(width, "")
                continue
            self._fit(width, len(logs))
            return logs, start, end

    def _narrow(self, width: int, refusal: str) -> None:
        found = _STATED_SPAN.search(refusal)
        if found and 0 < (stated := int(found[1].replace(",", ""))) < width:
            self.span = self._longest = stated
        else:
            self.span, self._successes, self._was_refused = width // 2, -4, True

    def _fit(self, width: int, found: int) -> None:
        """Aim the next range at `LOGS_WANTED`. After a refusal, widen later and more slowly."""
        self._successes += 1
        if found > LOGS_WANTED:
            self.span = max(width * LOGS_WANTED // found, 1)
        elif self._successes > 0:
            growth = min(LOGS_WANTED / max(found, 1), 2 if self._was_refused else 4)
            self.span = min(int(self.span * growth), self._longest)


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
