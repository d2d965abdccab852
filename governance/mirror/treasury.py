"""Reads the token's transfers to and from each set's treasury, and holds their sum to the token's balance.

It runs behind the mirror and apart from it, since the token is everyone's and needs filters of its own. One
node call reads every treasury's balance. Money leaves only with an event of the executor's, so logs are read
only after such an event, or when a balance has moved.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from django.db import transaction

from decisions.backoff import backoff
from decisions.batches import chunks, in_batches
from decisions.keccak import keccak_hex
from governance.chain.abi import EXECUTOR
from governance.chain.identifiers import word
from governance.chain.logs import Log
from governance.chain.network import Network
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import LogPager, Node, Refused
from governance.chain.units import HOUR
from governance.mirror import ledger
from governance.mirror.fold import Gap
from governance.mirror.follower import OVERLAP
from governance.mirror.reading import by_position
from governance.mirror.timestamps import HEADERS_A_REQUEST
from governance.mirror.writing import Overtaken, move
from governance.models import Cursor, Event, TreasuryCursor, TreasuryEntry
from governance.models.events import position

logger = logging.getLogger(__name__)

TRANSFER = keccak_hex(b"Transfer(address,address,uint256)")
# Seconds between two reads through a node whose calls are scarce: after new events, and with none.
WHEN_BUSY, WHEN_IDLE = 10, 60
# An entry older than this many seconds is not checked for a reorg unless the balance differs.
FINAL_AFTER = HOUR // 2


def _move(cursor: TreasuryCursor, **fields: object) -> None:
    move(cursor, version=cursor.version + 1, **fields)


class Treasury:
    """One set's treasury, as the token's logs show it."""

    def __init__(self, network: Network, node: Node, number: int) -> None:
        self.network, self.node, self.number = network, node, number
        self.contracts = network.numbered(number)
        self.address = self.contracts.executor.address
        topic = word(int(self.address, 16))
        # One address and one value for each topic is the filter for which nodes allow the widest range.
        self._pagers = [
            LogPager(node, [network.usdg], topics) for topics in ((TRANSFER, None, topic), (TRANSFER, topic))
        ]
        self._mismatches, self._search_at = 0, 0.0

    @property
    def differs(self) -> bool:
        return self._mismatches > 0

    def catch_up(self, cursor: TreasuryCursor, mirror: Cursor, token_balance: int) -> None:
        """Read up to the mirror's block, at which the token gave that balance."""
        self._read(cursor, mirror, token_balance)
        if token_balance == ledger.balance_of(self.number):
            self._mismatches, self._search_at = 0, 0.0
            return
        self._mismatches += 1
        # A node may be a moment late with its newest logs, which the next read makes up for.
        if self._mismatches < 2 or time.monotonic() < self._search_at:
            return
        logger.warning("The treasury's entries differ from the token's balance. Reading its logs again.")
        if (block := self._first_wrong_block(cursor.block)) is not None:
            self._rewind(cursor, block - 1)
            self._read(cursor, mirror, token_balance, since=block)
        if token_balance != ledger.balance_of(self.number):
            self._search_at = time.monotonic() + backoff(self._mismatches - 2, first=60, longest=6 * HOUR)
            _move(cursor, is_unexplained=True)

    def _read(
        self, cursor: TreasuryCursor, mirror: Cursor, token_balance: int, since: int | None = None
    ) -> None:
        newest = ledger.entries_of(self.number).last()
        adds_up = token_balance == (newest.balance if newest else 0)
        if newest and (not adds_up or mirror.now - newest.timestamp < FINAL_AFTER):
            newest = self._undo_reorg(cursor)
        if newest and newest.block > mirror.block:
            raise Overtaken
        if since is None:
            recent = max(cursor.block + 1 - OVERLAP, self.contracts.from_block)
            since = max(recent, newest.block + 1) if newest else recent
        own_events = Event.objects.filter(
            id__range=(position(since), position(mirror.block + 1)), set_number=self.number, contract=EXECUTOR
        )
        if token_balance != (newest.balance if newest else 0) or own_events.exists():
            for entries, end in self._pages(since, mirror.block):
                self._store(cursor, mirror, entries, end)
        unexplained = cursor.is_unexplained and token_balance != ledger.balance_of(self.number)
        _move(cursor, block=mirror.block, token_balance=token_balance, is_unexplained=unexplained)

    def _pages(self, first: int, last: int) -> Iterator[tuple[list[TreasuryEntry], int]]:
        """Each range's transfers, and the block at which it ends."""
        while first <= last:
            logs: list[Log] = []
            end = last
            for pager in self._pagers:
                found, end = pager.read(first, end)
                logs += found
            entries = (self._entry(place, log) for place, log in by_position(logs).items())
            # Anyone can log a transfer of nothing in another's name, to plant a look-alike address.
            yield [entry for entry in entries if entry.amount and entry.block <= end], end
            first = end + 1

    def _entry(self, place: int, log: Log) -> TreasuryEntry:
        payer, payee = (f"0x{topic[26:].lower()}" for topic in log.topics[1:3])
        return TreasuryEntry(
            first_event=place,
            block_hash=log.block_hash,
            transaction_hash=log.transaction_hash,
            timestamp=log.timestamp,
            counterparty=payee if payer == self.address else payer,
            amount=int(log.data, 16) * ((payee == self.address) - (payer == self.address)),
        )

    def _store(self, cursor: TreasuryCursor, mirror: Cursor, entries: list[TreasuryEntry], end: int) -> None:
        if not entries:
            _move(cursor, block=max(cursor.block, end))
            return
        events = ledger.events_by_transaction(entries)
        if any(
            self.network.set_of(each.counterparty) and each.transaction_hash not in events for each in entries
        ):
            raise Gap("The mirror lacks the events of a payment between the treasury and a contract.")
        self._fill_in_times(entries, {each.block: each.timestamp for each, *_ in events.values()})
        # Asked last: if the mirror's block still stands, the logs came from its chain.
        if not self.node.has_block(mirror.block, mirror.block_hash):
            raise Refused("The chain changed while the treasury's transfers were being read.")
        with transaction.atomic():
            _move(cursor, block=end, token_balance=None if end < mirror.block else cursor.token_balance)
            ledger.append(self.network, self.number, entries, events)

    def _fill_in_times(self, entries: Sequence[TreasuryEntry], known: dict[int, int]) -> None:
        """Only a plain deposit can need a header, since every other entry has an event of ours beside it."""
        untimed = {entry.block for entry in entries if not entry.timestamp} - known.keys()
        for blocks in chunks(untimed, HEADERS_A_REQUEST):
            for block, header in zip(blocks, self.node.blocks(blocks), strict=True):
                if header is None:
                    raise Refused("The node's logs are from a block that it no longer has.")
                known[block] = header.timestamp
        for entry in entries:
            entry.timestamp = entry.timestamp or known[entry.block]

    def _undo_reorg(self, cursor: TreasuryCursor) -> TreasuryEntry | None:
        """Go back to the newest entry that is still on the chain, and return it."""
        kept, dropped = None, False
        for entry in in_batches(ledger.entries_of(self.number), 10, descending=True):
            if self.node.has_block(entry.block, entry.block_hash):
                kept = entry
                break
            dropped = True
        if dropped:
            self._rewind(cursor, kept.block if kept else -1)
        return kept

    def _first_wrong_block(self, last: int) -> int | None:
        """The first block whose transfers are not as stored. Money may have come before the set was made."""
        start = self.contracts.from_block
        for first, final in ((start, last), (0, start - 1)):
            for entries, end in self._pages(first, final):
                stored = ledger.entries_of(self.number).filter(
                    first_event__range=(position(first), position(end + 1) - 1)
                )
                logged = {(each.block, each.transaction_hash, each.amount) for each in entries}
                if wrong := logged ^ {(each.block, each.transaction_hash, each.amount) for each in stored}:
                    return min(wrong)[0]
                first = end + 1
        return None

    def _rewind(self, cursor: TreasuryCursor, block: int) -> None:
        with transaction.atomic():
            _move(cursor)
            ledger.rewind(self.number, block)
            cursor.refresh_from_db()


class TreasuryFollower:
    """The loop in `follow` that keeps every set's treasury level with the mirror."""

    def __init__(self, network: Network, node: Node) -> None:
        self.network, self.node = network, node
        self.treasuries = [Treasury(network, node, network.number_of(each)) for each in network.sets]
        self._seen, self._read_at = Cursor(version=-1), -float(WHEN_IDLE)

    def step(self, *, calls_are_free: bool) -> None:
        """Catch up if it is time to. It makes no call while the mirror stands still."""
        mirror = Cursor.load()
        is_busy = mirror.version != self._seen.version or any(each.differs for each in self.treasuries)
        if not is_busy and mirror.block_hash == self._seen.block_hash:
            return
        if calls_are_free or time.monotonic() - self._read_at >= (WHEN_BUSY if is_busy else WHEN_IDLE):
            with suppress(Overtaken):
                self.catch_up()

    @priority(Priority.BACKGROUND)
    def catch_up(self) -> None:
        """Does nothing while the mirror is behind. Raises `NodeError`, `Gap` or `Overtaken`."""
        # Loaded before the mirror's, so that any later step back of the mirror voids this read.
        cursors = [TreasuryCursor.objects.get_or_create(pk=each.number)[0] for each in self.treasuries]
        mirror = Cursor.load()
        if mirror.is_behind or not mirror.block_hash:
            return
        self._read_at = time.monotonic()
        calls = [self.network.usdg_token.call("balanceOf", each.address) for each in self.treasuries]
        balances = self.node.read_all(calls, mirror.block)
        for treasury, cursor, balance in zip(self.treasuries, cursors, balances, strict=True):
            treasury.catch_up(cursor, mirror, balance)
        self._seen = mirror
