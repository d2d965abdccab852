"""Reading a network's logs from a node, and decoding them into events. Needs no database."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import NamedTuple

from governance.chain.abi import BOARD
from governance.chain.blocks import Block, Receipt
from governance.chain.logs import Log, decode_event
from governance.chain.network import Network
from governance.chain.rpc import LogPager, Node, Refused
from governance.mirror.fold import DecodedEvent
from governance.mirror.timestamps import BlockTimes, LoggedEvent
from governance.models.events import position

# The first request is small, since a busy history may hold more logs than fit in memory. Later ones grow.
FIRST_SPAN = 16
NEWEST_BLOCKS = 32


def by_position(logs: Iterable[Log]) -> dict[int, Log]:
    """The logs in the chain's order, each once, by the id of its `Event`.

    An id holds the log's index in its block. Some nodes count within each transaction instead, so a log whose
    index is no higher than that of the one before it takes the next number.
    """
    distinct = {(log.transaction_hash, log.log_index): log for log in logs}.values()
    places = [
        (int(log.block_number, 16), int(log.transaction_index or "0", 16), int(log.log_index, 16), log)
        for log in distinct
    ]
    positioned, last = {}, -1
    for block, _, index, log in sorted(places, key=lambda place: place[:3]):
        last = max(position(block, index), last + 1)
        positioned[last] = log
    return positioned


class LogPage(NamedTuple):
    """The events of one range of blocks, which ends at `end`. A time that the node did not give is 0."""

    events: list[LoggedEvent]
    end: int


class LogReader:
    def __init__(self, network: Network, node: Node) -> None:
        self.node, self.times = node, BlockTimes(network, node)
        self.first_block = min(contracts.from_block for contracts in network.sets)
        self._sources = {
            address: (network.number_of(contracts), name)
            for contracts in network.sets
            for address, name in contracts.names.items()
        }
        self.pager = LogPager(node, list(self._sources), span=FIRST_SPAN)
        # Boards come first: they have the most logs, so they decide how far one round of requests gets.
        boards_first = sorted(self._sources, key=lambda address: self._sources[address][1] != BOARD)
        self._single_pagers = [LogPager(node, [address], span=1_000_000) for address in boards_first]
        self._is_capped = False

    def read(self, first: int, last: int) -> tuple[list[Log], int]:
        """The logs from `first` on, as far towards `last` as the node will go, and the block that is."""
        span = self.pager.span
        single_span = min(last - first + 1, *(pager.span for pager in self._single_pagers))
        # A node may allow a far wider range for one address than for a list of them.
        if self._is_capped and single_span > span * len(self._single_pagers):
            return self._read_each_contract(first, last)
        logs, end = self.pager.read(first, last)
        self._is_capped |= end < min(last, first + span - 1)
        return logs, end

    def _read_each_contract(self, first: int, last: int) -> tuple[list[Log], int]:
        logs: list[Log] = []
        for pager in self._single_pagers:
            found, last = pager.read(first, last)
            logs += found
        return [log for log in logs if int(log.block_number, 16) <= last], last

    def ranges(self, first: int, last: int) -> Iterator[list[Log]]:
        while first <= last:
            logs, end = self.read(first, last)
            yield logs
            first = end + 1

    def pages(self, first: int, last: int) -> Generator[LogPage, None, None]:
        """Every event in those blocks. Each page is fetched while the caller stores the one before."""
        page = self._page(first, last)
        with ThreadPoolExecutor(1, "reading") as reading:
            while page.end < last:
                coming = reading.submit(copy_context().run, self._page, page.end + 1, last)
                yield page
                page = coming.result()
        yield page

    def _page(self, first: int, last: int) -> LogPage:
        logs, end = self.read(first, last)
        return LogPage(self._decode(logs), end)

    def _decode(self, logs: Iterable[Log]) -> list[LoggedEvent]:
        events = []
        for place, log in by_position(logs).items():
            set_number, contract = self._sources[log.address.lower()]
            name, args = decode_event(contract, log.topics, log.data)
            events.append((log, DecodedEvent(place, set_number, contract, name, args, log.timestamp)))
        return events

    def decode(self, logs: Sequence[Log]) -> list[LoggedEvent]:
        """The logs' events with their times, in the chain's order."""
        events = self._decode(logs)
        self.times.fill_in(events)
        return events

    def may_have_logs(self, block: Block) -> bool:
        return any(map(block.may_have_logs_of, self._sources))

    def require_no_logs(self, after: int, head: Block) -> None:
        """Raises `Refused` if the newest blocks after that one have logs of ours, going by their receipts.

        A node that is still indexing its newest blocks leaves their logs out, and reports no error.
        """
        if after >= head.number:
            return
        blocks = [*self.node.blocks(range(max(after, head.number - NEWEST_BLOCKS) + 1, head.number)), head]
        suspects = [block for block in blocks if block and self.may_have_logs(block)]
        requests = [("eth_getBlockReceipts", (hex(block.number),)) for block in suspects]
        for block, receipts in zip(suspects, self.node.batch(requests, list[Receipt]), strict=True):
            # A bloom filter also matches by chance, so a node that gives no receipts has to be believed.
            if isinstance(receipts, list) and any(
                log.address.lower() in self._sources for receipt in receipts for log in receipt.logs
            ):
                raise Refused(f"The node left out the logs of block {block.number:,}.")
