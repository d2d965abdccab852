"""Keeps the mirror level with the node."""

import logging
import time
from contextlib import closing

from governance.chain.blocks import Block
from governance.chain.network import Network
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError, RateLimited
from governance.mirror import sets, writing
from governance.mirror.fold import Gap
from governance.mirror.reading import LogReader, position_of
from governance.models import (
    Checkpoint,
    ContractSet,
    Cursor,
    Event,
    Settings,
)
from governance.models.events import block_of

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_PULSES = 2


class Follower:
    def __init__(self, network: Network, node: Node) -> None:
        """Raises `NetworkError` if the node or the database belongs to another network."""
        self.network, self.node = network, node
        self.reader = LogReader(network, node)
        node.require_chain(network.chain_id)
        for contracts in sets.register(network):
            # The cursor may have passed the set's first blocks. It is noted last, so a crash repeats this.
            self._rewind_to(Cursor.load(), contracts.from_block - 1)
            number = network.number_of(contracts)
            ContractSet.objects.get_or_create(
                number=number, defaults={"chain_id": network.chain_id, "board": contracts.board.address}
            )
        self._knows_initial_settings = False

    def catch_up(self) -> bool:
        """Read up to the node's head. True if the mirror changed. Raises `NodeError` or `Gap`."""
        cursor = Cursor.load()
        version = cursor.version
        try:
            head = self.node.block()
            offset = self.node.clock_offset()
            try:
                self._read_to(cursor, head)
            except Gap as gap:
                logger.warning("%s Reading earlier blocks again.", gap)
                self.refill(cursor)
                self._read_to(cursor, head)
            self._learn_initial_settings(cursor)
        except writing.Overtaken:
            return True
        except (NodeError, Gap) as error:
            Cursor.objects.filter(pk=1).update(problem=str(error))
            raise
        self._pulse(cursor, head, offset)
        return cursor.version != version

    def _pulse(self, cursor: Cursor, head: Block, offset: int) -> None:
        now = int(time.time())
        # The two clocks tick at different moments, so a difference of one second means nothing.
        moved = abs(offset - cursor.clock_offset) > 1 or (cursor.head, cursor.head_time) != (
            head.number,
            head.timestamp,
        )
        if moved or cursor.problem or now - cursor.current_at >= SECONDS_BETWEEN_PULSES:
            Cursor.objects.filter(pk=1, version=cursor.version).update(
                head=head.number, head_time=head.timestamp, clock_offset=offset, current_at=now, problem=""
            )

    def _read_to(self, cursor: Cursor, head: Block) -> None:
        if cursor.block >= head.number and cursor.block_hash != head.hash:
            self._undo_reorg(cursor)
        while cursor.block < head.number:
            # Asked first, since a node may drop the head's state during a long read.
            counts = self._counts(head)
            with closing(self.reader.stretches(cursor.block, head)) as stretches:
                for before, events, last in stretches:
                    if cursor.block_hash and (not before or before.hash != cursor.block_hash):
                        self._undo_reorg(cursor)
                        break
                    level = last.number == head.number
                    if not level and cursor.head != head.number:
                        cursor.head = head.number
                        Cursor.objects.filter(pk=1).update(head=head.number)
                    writing.append(self.network, cursor, events, last, counts if level else {})

    def _counts(self, head: Block) -> writing.Counts:
        calls = {
            (self.network.number_of(contracts), model): contracts.contract(name).call(getter)
            for contracts in self.network.sets
            for model, name, getter in sets.COUNTERS
            if contracts.has(name)
        }
        try:
            counts = self.node.try_all(list(calls.values()), head.number)
        except RateLimited:
            raise
        except (NodeError, Revert):
            # The node may have dropped that block's state already. The next head is checked instead.
            return {}
        return {key: count for key, count in zip(calls, counts, strict=True) if isinstance(count, int)}

    def _undo_reorg(self, cursor: Cursor) -> None:
        checkpoints = list(Checkpoint.objects.order_by("-block"))
        start, size = 0, 4
        while batch := checkpoints[start : start + size]:
            for ours, theirs in zip(batch, self.node.blocks([each.block for each in batch]), strict=True):
                if theirs and theirs.hash == ours.hash:
                    if ours.block == cursor.block:
                        # Only the head was stale, as it often is behind a load balancer.
                        return None
                    logger.warning("The chain was reorganised. Going back to block %d.", ours.block)
                    return writing.rewind(self.network, cursor, ours.block, ours.hash)
            start, size = start + size, size * 4
        logger.warning("The chain was reorganised. Reading it again from the start.")
        return writing.rewind(self.network, cursor, -1, "")

    def _rewind_to(self, cursor: Cursor, block: int) -> None:
        """Go back at least as far as that block."""
        if block < cursor.block:
            stop = Checkpoint.objects.filter(block__lte=block).order_by("block").last()
            writing.rewind(self.network, cursor, stop.block if stop else -1, stop.hash if stop else "")

    def refill(self, cursor: Cursor | None = None) -> bool:
        """Read the logs again, and go back to before the first that is missing. False if none is.

        The next `catch_up` then reads forward from there.
        """
        cursor = cursor or Cursor.load()
        for logs in self.reader.ranges(self.reader.first_block, cursor.block):
            if places := {position_of(log) for log in logs}:
                stored = Event.objects.filter(id__range=(min(places), max(places))).values_list(
                    "id", flat=True
                )
                if missing := places.difference(stored):
                    self._rewind_to(cursor, block_of(min(missing)) - 1)
                    return True
        return False

    def _learn_initial_settings(self, cursor: Cursor) -> None:
        """A setting that no event has ever announced still has the value that it started with."""
        if self._knows_initial_settings:
            return
        unknown = list(ContractSet.objects.filter(initial_settings__isnull=True))
        for each in unknown:
            live = sets.read_settings(self.node, self.network.numbered(each.number))
            each.initial_settings = {
                name: live[name] for name in live.keys() - Settings.of(each.number).keys()
            }
        if unknown:
            writing.adopt_initial_settings(self.network, cursor, unknown)
        self._knows_initial_settings = True
