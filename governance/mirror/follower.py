"""Keeps the mirror level with the node, at a cost in node calls that does not grow with empty blocks.

A poll reads the head and then the logs, which on an idle chain is all. The logs start at the newest
checkpoint, or `OVERLAP` blocks back if that is later, so that one request shows three things: what is new,
what the node left out last time, and whether the newest mirrored events are still on the chain.

When anything looks wrong, and after a restart or a long absence, the poll is a thorough one. It also checks
the cursor's block, the contracts' counts and the newest blocks' receipts.
"""

import logging
import time
from contextlib import closing, nullcontext

from governance.chain.blocks import Block
from governance.chain.network import Network
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import Node, NodeError, Refused
from governance.mirror import sets, writing
from governance.mirror.fold import DecodedEvent, Gap
from governance.mirror.progress import SyncProgress
from governance.mirror.reading import LogReader, by_position
from governance.mirror.timestamps import in_batches
from governance.models import Checkpoint, ContractSet, Cursor, Event, Outage, Settings
from governance.models.decisions import Kind
from governance.models.events import block_of

logger = logging.getLogger(__name__)

# In blocks: 100 seconds of a fast chain, and well within any usual cap on a range.
OVERLAP = 1_000
# The rest are in seconds. Two calls a second are an eighth of what a public node allows.
POLL_INTERVAL, LOCAL_POLL_INTERVAL = 1, 0.05
CROSS_CHECK_EVERY = 10
# A gap that has lasted this long is no mere lag of the node, and is looked for in the whole history.
LONG_GAP = 30
LONG_READ = 10
HEARTBEAT_EVERY = 2


class Reorganised(Refused):
    """The newest mirrored events are no longer on the chain."""


class BlockPace:
    """Tells a chain that makes blocks all the time from one that makes them only for transactions."""

    def __init__(self) -> None:
        self._head, self._moved_at, self._empty_heads = -1, 0.0, 0

    @property
    def seconds_still(self) -> float:
        return time.monotonic() - self._moved_at

    @property
    def is_steady(self) -> bool:
        """True from three empty heads in a row, until the head stands still."""
        return self._empty_heads >= 3

    def observe(self, head: Block) -> None:
        if head.number != self._head:
            self._head, self._moved_at = head.number, time.monotonic()
            self._empty_heads = self._empty_heads + 1 if self.is_steady or not head.bloom else 0
        elif self.seconds_still >= POLL_INTERVAL:
            self._empty_heads = 0


class Follower:
    def __init__(self, network: Network, node: Node) -> None:
        """Raises `NetworkError` if the node or the database belongs to another network."""
        self.network, self.node = network, node
        self.reader, self.pace = LogReader(network, node), BlockPace()
        node.require_chain(network.chain_id)
        for contracts in sets.register(network):
            # The cursor may have passed the set's first blocks. It is noted last, so a crash repeats this.
            self._rewind_to(Cursor.load(), contracts.from_block - 1)
            number = network.number_of(contracts)
            ContractSet.objects.get_or_create(
                number=number, defaults={"chain_id": network.chain_id, "board": contracts.board.address}
            )
        self._knows_initial_settings, self._in_doubt = False, True
        # By the monotonic clock. Each is None when there is no such thing.
        self._unchecked_since: float | None = None
        self._gap_since: float | None = None

    @property
    def poll_interval(self) -> float:
        """A node on this machine is asked often, unless it shows itself to be a relay for a public one."""
        is_free = self.node.is_local and not self.node.is_rate_limited and not self.pace.is_steady
        return LOCAL_POLL_INTERVAL if is_free else POLL_INTERVAL

    def poll(self) -> bool:
        """As `catch_up`, but now and then it checks the counts and the newest checkpoint instead."""
        if self._unchecked_since is None or time.monotonic() - self._unchecked_since < CROSS_CHECK_EVERY:
            return self.catch_up()
        self._unchecked_since, self._in_doubt = None, True
        cursor, checkpoint = Cursor.load(), Checkpoint.objects.last()
        counts = sets.read_counts(self.network, self.node, cursor.block)
        if checkpoint and not self.node.has_block(checkpoint.block, checkpoint.hash):
            return self.catch_up()
        self._in_doubt = bool(sets.shortfall(counts))
        return self.catch_up() if self._in_doubt else False

    def catch_up(self) -> bool:
        """Read up to the node's head. True if the mirror changed. Raises `NodeError` or `Gap`."""
        cursor = Cursor.load()
        version = cursor.version
        try:
            started = time.monotonic()
            self._read_to_head(cursor)
            if time.monotonic() - started > LONG_READ:
                # The chain has moved on during so long a read.
                self._read_to_head(cursor)
            self._learn_initial_settings(cursor)
        except writing.Overtaken:
            return True
        except (NodeError, Gap) as error:
            self._in_doubt = True
            Cursor.objects.update(problem=str(error))
            raise
        return cursor.version != version

    def _read_to_head(self, cursor: Cursor) -> None:
        asked_at = int(time.time())
        head, clock_offset = self.node.block(), self.node.clock_offset()
        self.pace.observe(head)
        was_level_at = cursor.current_at + cursor.clock_offset
        # The chain's clock is stored first, since deadlines run on during a long read. It and the plain clock
        # tick at different moments, so a difference of one second means nothing.
        if head.timestamp != cursor.head_time or abs(clock_offset - cursor.clock_offset) > 1:
            writing.move(cursor, head=head.number, head_time=head.timestamp, clock_offset=clock_offset)
        try:
            self._read_past_reorgs(cursor, head)
        except Gap as gap:
            logger.warning("%s Reading earlier blocks again.", gap)
            self._in_doubt = True
            self._look_for_gap(cursor)
            self._read_past_reorgs(cursor, head)
        self._in_doubt, self._gap_since = False, None
        # Both clocks must show it, since ours may have jumped, and the chain's may have been skipped.
        absence = min(int(time.time()) - cursor.current_at, cursor.now - was_level_at)
        if self.network.operated and cursor.has_history and absence >= Outage.SHORTEST:
            Outage.objects.create(started_at=cursor.now - absence, ended_at=cursor.now)
        if cursor.is_taking_over == self.network.operated:
            writing.move(cursor, is_taking_over=not self.network.operated)
        is_due = abs(asked_at - cursor.current_at) >= HEARTBEAT_EVERY
        if is_due or cursor.problem or cursor.head != head.number:
            level = {"head": head.number, "current_at": asked_at, "percent_read": None, "seconds_left": None}
            if not self.network.operated:
                level["trusted_until"] = head.timestamp
            writing.move(cursor, problem="", **level)

    def _read_past_reorgs(self, cursor: Cursor, head: Block) -> None:
        try:
            self._read(cursor, head)
        except Reorganised:
            self._undo_reorg(cursor, head)
            self._read(cursor, head)

    def _read(self, cursor: Cursor, head: Block) -> None:
        checkpoint = Checkpoint.objects.last()
        newest = checkpoint.block if checkpoint else -1
        span = self.reader.pager.span
        first = max(cursor.block + 1 - min(OVERLAP, span // 2), newest, self.reader.first_block)
        first = min(first, head.number)
        # A quick poll needs the overlap and all the new blocks in one request.
        thorough = self._in_doubt or head.number - first >= span or (span < 2 * OVERLAP and first > newest)

        if head.hash == cursor.block_hash and not self._in_doubt:
            # With no new block there can only be late logs, and those are waited for only so long.
            if newest == head.number or self.pace.seconds_still > CROSS_CHECK_EVERY:
                return
        elif thorough or head.number <= cursor.block:
            self._require_on_chain(cursor.block, cursor.block_hash)
        if head.number < cursor.block:
            # Only the head was stale, as it often is behind a load balancer.
            return

        # Asked first, since a node may drop the head's state during a long read.
        counts = sets.read_counts(self.network, self.node, head.number) if thorough else None
        is_history = thorough and head.number - cursor.block > OVERLAP
        with priority(Priority.BACKGROUND) if is_history else nullcontext():
            last_event = self._store_new_events(cursor, checkpoint, first, head, counts or {}, thorough)

        cut_short = cursor.block < head.number and (
            self.reader.may_have_logs(head) or _awaits_its_effect(last_event)
        )
        if thorough or cut_short:
            self.reader.require_no_logs(cursor.block, head)
        # Where calls are scarce, the cross-check's counts do for new events too.
        if counts is None and (cut_short or (last_event and self.poll_interval == LOCAL_POLL_INTERVAL)):
            counts = sets.read_counts(self.network, self.node, head.number)
        if counts and (missing := sets.shortfall(counts)):
            raise Gap(missing)
        self._unchecked_since = None if counts else self._unchecked_since or time.monotonic()
        if cursor.block_hash != head.hash:
            writing.move(cursor, block=head.number, block_hash=head.hash)

    def _store_new_events(
        self,
        cursor: Cursor,
        checkpoint: Checkpoint | None,
        first: int,
        head: Block,
        counts: sets.Counts,
        thorough: bool,
    ) -> DecodedEvent | None:
        """Read from the block `first`, and store what comes after the checkpoint. Returns the last of it."""
        progress = SyncProgress(self.reader.first_block, head.number, counts)
        newest, last_event = checkpoint.block if checkpoint else -1, None
        with closing(self.reader.pages(first, head.number)) as pages:
            for page in pages:
                new = [each for each in page.events if each[1].block > newest]
                if checkpoint and (new or thorough or first <= newest):
                    if not any(log.block_hash == checkpoint.hash for log, _ in page.events):
                        self._require_on_chain(checkpoint.block, checkpoint.hash)
                    checkpoint = None
                for batch in in_batches(new):
                    self.reader.times.fill_in(batch, head)
                    # Asked last: if the head still stands, the logs and their times came from its chain.
                    if not self.node.has_block(head.number, head.hash):
                        raise Refused("The chain changed while it was being read.")
                    writing.append(self.network, cursor, batch)
                    progress.report(cursor)
                    _, last_event = batch[-1]
                if cursor.block < page.end < head.number - OVERLAP:
                    writing.move(cursor, block=page.end, block_hash="")
                    progress.report(cursor)
        return last_event

    def _require_on_chain(self, block: int, block_hash: str) -> None:
        """A cursor amid the history's empty blocks has no hash. Its checkpoint is checked instead."""
        if block_hash and not self.node.has_block(block, block_hash):
            raise Reorganised("The chain was reorganised.")

    def _undo_reorg(self, cursor: Cursor, head: Block) -> None:
        """Go back to the newest checkpoint that is still on the chain."""
        checkpoints = list(Checkpoint.objects.order_by("-block"))
        start, size = 0, 1
        while batch := checkpoints[start : start + size]:
            for ours, theirs in zip(batch, self.node.blocks([each.block for each in batch]), strict=True):
                if not theirs or theirs.hash != ours.hash:
                    continue
                if ours == checkpoints[0]:
                    # Only blocks without events of ours were replaced, or this node has yet to see them.
                    block = max(ours.block, min(cursor.block, head.number) - OVERLAP)
                    return writing.move(cursor, block=block, block_hash="")
                logger.warning("The chain was reorganised. Going back to block %d.", ours.block)
                return writing.rewind(self.network, cursor, ours.block, ours.hash)
            start, size = start + size, size * 4
        logger.warning("The chain was reorganised. Reading it again from the start.")
        return writing.rewind(self.network, cursor, -1, "")

    def _rewind_to(self, cursor: Cursor, block: int) -> None:
        """Go back at least as far as that block."""
        if block < cursor.block:
            stop = Checkpoint.objects.filter(block__lte=block).last()
            writing.rewind(self.network, cursor, stop.block if stop else -1, stop.hash if stop else "")

    def _look_for_gap(self, cursor: Cursor) -> None:
        now = time.monotonic()
        self._gap_since = self._gap_since or now
        if now - self._gap_since < LONG_GAP:
            self.refill(cursor, since=cursor.block - max(OVERLAP, 10 * self.reader.pager.span))
        else:
            self._gap_since = None
            self.refill(cursor)

    def first_missing_block(self, since: int = 0) -> int | None:
        """Read the mirrored blocks' logs again, to find one that is not stored. Any thread may call it."""
        reader = LogReader(self.network, self.node)
        reader.pager.span = self.reader.pager.span
        with priority(Priority.BACKGROUND):
            for logs in reader.ranges(max(since, reader.first_block), Cursor.load().block):
                if places := by_position(logs).keys():
                    stored = Event.objects.filter(id__range=(min(places), max(places)))
                    if missing := places - set(stored.values_list("id", flat=True)):
                        return block_of(min(missing))
        return None

    def refill(self, cursor: Cursor | None = None, since: int = 0) -> bool:
        """Go back to before the first missing log, for `catch_up` to read on from there. False if none is."""
        block = self.first_missing_block(since)
        if block is not None:
            self._rewind_to(cursor or Cursor.load(), block - 1)
        return block is not None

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


def _awaits_its_effect(event: DecodedEvent | None) -> bool:
    """Whether it records a decision on a task. The log that applies it is due, and changes no count."""
    return event is not None and event.name == "Recorded" and event.args["kind"] != Kind.CHANGE
