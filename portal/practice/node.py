"""The practice chain on disk, so that it outlives its anvil.

anvil's own `--state` file is written now and then, and not atomically, so kill -9 loses blocks or all of it.
"""

import json
import logging
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from governance.chain.rpc import Node, NodeError, Refused
from portal.practice import anvil, clock

SCHEMA = """
PRAGMA journal_mode=WAL;
CREATE TABLE IF NOT EXISTS blocks (
    number INTEGER PRIMARY KEY, hash TEXT, timestamp INTEGER, base_fee TEXT, transactions TEXT
);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value INTEGER);
"""


@dataclass(frozen=True)
class SavedBlock:
    number: int
    hash: str
    timestamp: int
    base_fee: str
    transactions: list[str]


class BlockJournal:
    """The SQLite file that holds the blocks, and named facts such as the port. For one thread at a time."""

    def __init__(self, file: Path) -> None:
        self._db = sqlite3.connect(file, check_same_thread=False)
        self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    def fact(self, name: str) -> int | None:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def note(self, **facts: int) -> None:
        with self._db:
            self._db.executemany("REPLACE INTO facts VALUES (?, ?)", facts.items())

    def height(self) -> int:
        return self._db.execute("SELECT max(number) FROM blocks").fetchone()[0] or 0

    def hash_at(self, number: int) -> str | None:
        row = self._db.execute("SELECT hash FROM blocks WHERE number = ?", [number]).fetchone()
        return row[0] if row else None

    def blocks(self) -> Iterator[SavedBlock]:
        for number, hash_, timestamp, fee, raw in self._db.execute("SELECT * FROM blocks ORDER BY number"):
            yield SavedBlock(number, hash_, timestamp, fee, json.loads(raw))

    def continue_from(self, ancestor: int, blocks: Sequence[SavedBlock]) -> None:
        """Replace everything after block `ancestor`, all at once."""
        rows = [(b.number, b.hash, b.timestamp, b.base_fee, json.dumps(b.transactions)) for b in blocks]
        with self._db:
            self._db.execute("DELETE FROM blocks WHERE number > ?", [ancestor])
            self._db.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", rows)

    def clear(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM blocks")
            self._db.execute("DELETE FROM facts")


logger = logging.getLogger(__name__)

SAVE_EVERY_SECONDS = 0.2
# Each old state is a full copy in memory.
STATES_KEPT = 64
# A slow answer makes the clock look further ahead than it is, so only a larger step back is real.
CLOCK_NOISE_SECONDS = 2


class DurableNode:
    """An anvil whose blocks are saved in a journal, and mined again from it at the next start."""

    def __init__(self, journal: BlockJournal, port: int) -> None:
        self.journal = journal
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.rpc = Node(self.url, skips=True)

    def command(self) -> list[str]:
        # Ordered by arrival, the transactions of a replayed block keep their places.
        genesis_time = self.journal.fact("genesis_time")
        return anvil.command(self.port, "--order", "fifo", genesis_time=genesis_time, history=STATES_KEPT)

    def restore(self) -> bool:
        """Mine the journal again on a fresh node. False if the blocks came out with other hashes."""
        self.rpc.request("evm_setAutomine", False)
        last = None
        for last in self.journal.blocks():
            self._mine(last)
        if (ahead := self.journal.fact("clock_ahead")) is not None:
            floor = max(self.journal.fact("clock_seen") or 0, last.timestamp if last else 0)
            clock.skip_to(self.rpc, max(int(time.time()) + ahead, floor))
        self.rpc.request("evm_setAutomine", True)
        return last is None or self.rpc.block().hash == last.hash

    def save(self) -> None:
        asked_at = int(time.time())
        pending = self._pending()
        self._save_clock(int(pending["timestamp"], 16), asked_at)

        # Following parent hashes gives one chain even if the node reorganises meanwhile.
        number, block_hash = int(pending["number"], 16) - 1, pending["parentHash"]
        new = []
        while number > 0 and self.journal.hash_at(number) != block_hash:
            header = self.rpc.request("eth_getBlockByHash", block_hash, False)
            if header is None:
                return
            hashes = header["transactions"]
            raw = self.rpc.request_all([("eth_getRawTransactionByHash", [each]) for each in hashes])
            if None in raw:
                return
            new.append(
                SavedBlock(number, block_hash, int(header["timestamp"], 16), header["baseFeePerGas"], raw)
            )
            number, block_hash = number - 1, header["parentHash"]
        if new or number < self.journal.height():
            self.journal.continue_from(number, new[::-1])

    @contextmanager
    def saving(self) -> Iterator[threading.Thread]:
        """Save in a thread, which dies if the disk fails, and once more on the way out."""
        stop = threading.Event()

        def keep_saving() -> None:
            stopping = False
            while not stopping:
                stopping = stop.wait(SAVE_EVERY_SECONDS)
                try:
                    self.save()
                except NodeError as error:
                    logger.debug("The practice chain did not answer: %s", error)

        thread = threading.Thread(target=keep_saving, name="The practice chain's journal", daemon=True)
        thread.start()
        try:
            yield thread
        finally:
            stop.set()
            thread.join()

    def _save_clock(self, chain_time: int, asked_at: int) -> None:
        ahead, saved = chain_time - asked_at, self.journal.fact("clock_ahead")
        if saved is None or not saved - CLOCK_NOISE_SECONDS <= ahead <= saved:
            self.journal.note(clock_ahead=ahead, clock_seen=chain_time)

    def _mine(self, block: SavedBlock) -> None:
        self.rpc.request("anvil_setNextBlockBaseFeePerGas", block.base_fee)
        for raw in block.transactions:
            # Refused only if a cheat code made it possible. `restore` then reports the changed hashes.
            with suppress(Refused):
                self.rpc.request("eth_sendRawTransaction", raw)
        self.rpc.request("evm_mine", block.timestamp)

    def _pending(self) -> Any:
        return self.rpc.request("eth_getBlockByNumber", "pending", False)
