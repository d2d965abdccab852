"""The exact time of each event, from a node whose logs carry none.

A header for each block would use most of a public node's allowance. So a block's time is taken from the first
of these that has it:

1. A getter. The contracts keep the time of most steps, and one node call reads hundreds of getters.
2. Its neighbours. Time never runs backwards, so a block between two of the same second has that second.
3. Its header.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from governance.chain.abi import BOARD, BONDS, LOG
from governance.chain.blocks import Block
from governance.chain.logs import Log
from governance.chain.network import Network
from governance.chain.rpc import Node, Refused
from governance.mirror.fold import DecodedEvent

LoggedEvent = tuple[Log, DecodedEvent]

# For an event with an `id`: the getter that takes it, and the field that is set once, to that event's time.
TIME_GETTERS = {
    (LOG, "Recorded"): ("get", "recordedAt"),
    (BOARD, "Posted"): ("get", "postedAt"),
    (BOARD, "WorkSubmitted"): ("get", "submittedAt"),
    (BOARD, "WorkGraded"): ("get", "gradedAt"),
    (BOARD, "GradeDisputed"): ("get", "disputedAt"),
    (BOARD, "Ruled"): ("appealOf", "ruledAt"),
    (BOARD, "Appealed"): ("appealOf", "appealedAt"),
    (BONDS, "Proposed"): ("get", "createdAt"),
}
# A task that is reopened takes these steps again, and its getters then hold the later times.
REPEATABLE = ("WorkGraded", "GradeDisputed", "Ruled", "Appealed")
# How many blocks are timed before they are stored. A restart loses at most the work on these.
BLOCKS_A_BATCH = 200
HEADERS_A_REQUEST = 10


def in_batches(events: Sequence[LoggedEvent]) -> Iterator[Sequence[LoggedEvent]]:
    """The events, cut between blocks into batches that each need only a few seconds of a node's time."""
    start, untimed = 0, set[int]()
    for index, (_, event) in enumerate(events):
        if not event.timestamp:
            if len(untimed) == BLOCKS_A_BATCH and event.block not in untimed:
                yield events[start:index]
                start, untimed = index, set()
            untimed.add(event.block)
    if events:
        yield events[start:]


class BlockTimes:
    def __init__(self, network: Network, node: Node) -> None:
        self.network, self.node = network, node
        # By block hash: the times of the latest batch's headers, in case it fails and is tried again.
        self._fetched: dict[str, int] = {}

    def fill_in(self, events: Sequence[LoggedEvent], head: Block | None = None) -> None:
        """Give a time to each event that has none. The events are in the chain's order.

        Getters answer for the node's present chain, so check afterwards that the events are still on it.
        """
        if all(event.timestamp for _, event in events):
            return
        hashes = {event.block: log.block_hash for log, event in events}
        self._fetched = {each: self._fetched[each] for each in hashes.values() if each in self._fetched}
        known = self._fetched | ({head.hash: head.timestamp} if head else {})
        times = {block: known.get(block_hash, 0) for block, block_hash in hashes.items()}
        times |= {event.block: event.timestamp for _, event in events if event.timestamp}
        # For a single block, a header costs no more than a getter.
        if list(times.values()).count(0) > 1:
            with_getters = times | self._from_getters([each for _, each in events if not times[each.block]])
            in_order = [time for time in with_getters.values() if time]
            # Times that run backwards are not these blocks' times.
            if in_order == sorted(in_order):
                times = with_getters
        while blocks := _infer(times):
            self._fetch_headers({block: hashes[block] for block in blocks[:HEADERS_A_REQUEST]}, times)
        for _, event in events:
            event.timestamp = times[event.block]

    def _from_getters(self, events: Sequence[DecodedEvent]) -> dict[int, int]:
        """By block. A getter that reverts or gives 0, as on a node that is behind, is left out."""
        sources, progress = {}, {}
        for event in events:
            contracts = self.network.numbered(event.set_number)
            if (event.contract, event.name) in TIME_GETTERS and contracts.features.known_getters:
                getter, field = TIME_GETTERS[event.contract, event.name]
                call = contracts.contract(event.contract).call(getter, event.args["id"])
                sources[event.block] = call, field
                if event.name in REPEATABLE and contracts.features.voiding:
                    progress[event.block] = contracts.board.call("progressOf", event.args["id"])
        calls = list(dict.fromkeys([*(call for call, _ in sources.values()), *progress.values()]))
        try:
            answers = dict(zip(calls, self.node.try_all(calls), strict=True))
        except Refused:
            # Headers are slower, but the sync goes on.
            return {}
        for block, call in progress.items():
            if isinstance(answers[call], Exception) or answers[call]["reopened"]:
                del sources[block]
        return {
            block: answers[call][field]
            for block, (call, field) in sources.items()
            if not isinstance(answers[call], Exception)
        }

    def _fetch_headers(self, hashes: dict[int, str], times: dict[int, int]) -> None:
        for (block, block_hash), header in zip(hashes.items(), self.node.blocks(list(hashes)), strict=True):
            if not header or header.hash != block_hash or not header.timestamp:
                raise Refused("The node's logs are from a block that it no longer has.")
            times[block] = self._fetched[block_hash] = header.timestamp


def _infer(times: dict[int, int]) -> list[int]:
    """Time the blocks that lie within one known second, and return the middle block of every other gap."""
    runs = [list(run) for _, run in groupby(times, key=lambda block: bool(times[block]))]
    middles = []
    for index, run in enumerate(runs):
        if times[run[0]]:
            continue
        if 0 < index < len(runs) - 1 and (second := times[runs[index - 1][-1]]) == times[runs[index + 1][0]]:
            times.update(dict.fromkeys(run, second))
        else:
            middles.append(run[len(run) // 2])
    return middles
