"""Reading a network's logs from a node that may cap ranges, ask us to wait, or leave things out."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from governance.chain.blocks import Block, Receipt
from governance.chain.logs import Log, decode_event
from governance.chain.network import Network
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError, RateLimited, Refused
from governance.mirror.fold import DecodedEvent, about
from governance.models.events import position

FIRST_SPAN = 16
LONGEST_SPAN = 1_000_000
# Just under the 10,000 at which many providers cut a reply off.
LOGS_WANTED = 9_000
NEWEST_BLOCKS = 32


def position_of(log: Log) -> int:
    return position(int(log.block_number, 16), int(log.log_index, 16))


class Events(NamedTuple):
    """Events in the three forms that a write needs. They are made while the database takes the last lot."""

    happenings: list[DecodedEvent]
    abouts: list[str]
    # The values of `Event`'s columns.
    rows: list[tuple[Any, ...]]

    @classmethod
    def of(cls, logs: Sequence[tuple[Log, DecodedEvent]]) -> "Events":
        happenings = [happening for _, happening in logs]
        abouts = list(map(about, happenings))
        rows = [
            (
                event.position,
                event.set_number,
                event.contract,
                event.name,
                row,
                event.timestamp,
                log.transaction_hash,
                " ".join(log.topics),
                bytes.fromhex(log.data[2:]),
            )
            for (log, event), row in zip(logs, abouts, strict=True)
        ]
        return cls(happenings, abouts, rows)


class Stretch(NamedTuple):
    """The logs after the block `before`, up to the block `last`."""

    before: Block | None
    events: Events
    last: Block


class LogReader:
    """Needs no database."""

    def __init__(self, network: Network, node: Node) -> None:
        self.node = node
        self.span = FIRST_SPAN
        self.first_block = min(contracts.from_block for contracts in network.sets)
        self._sources = {
            address: (network.number_of(contracts), name)
            for contracts in network.sets
            for address, name in contracts.names.items()
        }
        self._successes, self._was_capped = 0, False

    def read(self, first: int, last: int) -> tuple[list[Log], int]:
        """The logs from `first` on, as far towards `last` as the node will go, and the block that is."""
        while True:
            end = min(last, first + self.span - 1)
            try:
                logs = self.node.logs(list(self._sources), first, end)
            except RateLimited:
                raise
            except (NodeError, Revert) as error:
                # Nodes word their caps in many ways, so any other error may be one.
                self.span, self._successes = max((end - first + 1) // 2, 1), -4
                self._was_capped = True
                if end == first:
                    raise Refused(str(error)) from None
                continue
            self._successes += 1
            if len(logs) > LOGS_WANTED:
                self.span = max((end - first + 1) * LOGS_WANTED // len(logs), 1)
            elif self._successes > 0:
                growth = min(LOGS_WANTED / max(len(logs), 1), 2 if self._was_capped else 4)
                self.span = min(int(self.span * growth), LONGEST_SPAN)
            return logs, end

    def stretches(self, after: int, head: Block) -> Generator[Stretch, None, None]:
        """Every log after that block, on the chain that ends in `head`. It reads one stretch ahead."""
        stretch = self._stretch(after, head)
        with ThreadPoolExecutor(1, "reading") as reading:
            while stretch.last.number < head.number:
                coming = reading.submit(self._stretch, stretch.last.number, head)
                yield stretch
                stretch = coming.result()
        yield stretch

    def _stretch(self, after: int, head: Block) -> Stretch:
        first = min(max(after + 1, self.first_block), head.number)
        logs, end = self.read(first, head.number)
        if end == head.number:
            self._require_newest(logs, first, end)
        events = Events.of(self.decode(logs))
        # Read after the logs: if the head still stands, they all came from the chain that ends in it.
        before, last, tip = self.node.blocks([max(after, 0), end, head.number])
        if not last or not tip or tip.hash != head.hash:
            raise Refused("The chain changed while it was being read.")
        return Stretch(before, events, last)

    def _require_newest(self, logs: Sequence[Log], first: int, last: int) -> None:
        """Raises `Refused` if the logs stop short, as they do while a node indexes its newest blocks.

        No count or getter would show some of them to be missing, such as that of a held hire.
        """
        after = max((int(log.block_number, 16) for log in logs), default=first - 1)
        silent = self.node.blocks(range(max(after, last - NEWEST_BLOCKS) + 1, last + 1))
        suspects = [each for each in silent if each and any(map(each.may_have_logs_of, self._sources))]
        requests = [("eth_getBlockReceipts", (hex(each.number),)) for each in suspects]
        for block, receipts in zip(suspects, self.node.batch(requests, list[Receipt]), strict=True):
            # A bloom filter also matches by chance, so a node that gives no receipts has to be believed.
            if isinstance(receipts, list) and any(
                log.address.lower() in self._sources for receipt in receipts for log in receipt.logs
            ):
                raise Refused(f"The node left out the logs of block {block.number:,}.")

    def ranges(self, first: int, last: int) -> Iterator[list[Log]]:
        while first <= last:
            logs, end = self.read(first, last)
            yield logs
            first = end + 1

    def _timestamps(self, logs: Sequence[Log]) -> dict[str, int]:
        """By block hash. Newer nodes put the time on each log; some of those send 0."""
        one_a_block = {log.block_hash: log for log in logs}.values()
        times = {log.block_hash: int(log.block_timestamp or "0", 16) for log in one_a_block}
        untimed = {int(log.block_number, 16) for log in one_a_block if not times[log.block_hash]}
        times |= {block.hash: block.timestamp for block in self.node.blocks(sorted(untimed)) if block}
        if not all(times.values()):
            raise Refused("The node's logs are from a block that it no longer has.")
        return times

    def decode(self, logs: Sequence[Log]) -> list[tuple[Log, DecodedEvent]]:
        """In the chain's order, each once."""
        times = self._timestamps(logs)
        decoded = []
        for place, log in sorted({position_of(log): log for log in logs}.items()):
            set_number, contract = self._sources[log.address.lower()]
            name, args = decode_event(contract, log.topics, log.data)
            decoded.append(
                (log, DecodedEvent(place, set_number, contract, name, args, times[log.block_hash]))
            )
        return decoded
