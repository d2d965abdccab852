"""The practice chain on disk: its genesis time, its clock, and what it takes to mine each block again.

anvil's own `--state` file is written now and then, and not atomically, so kill -9 loses blocks or all of it.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

SCHEMA = """
PRAGMA journal_mode=WAL;
CREATE TABLE IF NOT EXISTS blocks (
    number INTEGER PRIMARY KEY, hash TEXT, timestamp INTEGER, base_fee TEXT, transactions TEXT
);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value INTEGER);
"""


@dataclass(frozen=True)
class Block:
    number: int
    hash: str
    timestamp: int
    base_fee: str
    transactions: list[str]


class Journal:
    """For one thread at a time."""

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

    def blocks(self) -> Iterator[Block]:
        for number, hash_, timestamp, fee, raw in self._db.execute("SELECT * FROM blocks ORDER BY number"):
            yield Block(number, hash_, timestamp, fee, json.loads(raw))

    def continue_from(self, ancestor: int, blocks: Sequence[Block]) -> None:
        """Replace everything after block `ancestor`, all at once."""
        rows = [(b.number, b.hash, b.timestamp, b.base_fee, json.dumps(b.transactions)) for b in blocks]
        with self._db:
            self._db.execute("DELETE FROM blocks WHERE number > ?", [ancestor])
            self._db.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", rows)

    def clear(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM blocks")
            self._db.execute("DELETE FROM facts")
