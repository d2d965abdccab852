"""Which task each row became: a file of JSON lines that is only added to, and written before each broadcast.

The chain has the last word. `reconcile` finds the tasks of attempts whose outcome was never written down.
"""

import fcntl
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from decisions.advice.tables.rows import Row
from decisions.keccak import keccak_hex
from governance.chain import abi
from governance.chain.calls import Contract
from governance.chain.rpc import Node
from governance.client.filling import cell
from governance.client.portal import InvalidRequest

# How many tasks earlier than before a reorg may have placed one.
_REORG_MARGIN = 500


class Opened(msgspec.Struct, tag="opened", frozen=True):
    """The first line. A row is known by its cells in `columns`, wherever in the file it stands."""

    poster: str
    columns: list[str]
    salt: str
    """Each row's seal is salted from this, so that it is the same in every run."""


class SignedPost(msgspec.Struct, tag="attempt", frozen=True):
    """A signed post of a row. Until its nonce is used up, the row is signed again only at that nonce."""

    row: str
    board: str
    brief_hash: str
    deadline: int
    nonce: int
    gas_price: int
    after: int
    """How many tasks the board had when it was signed."""


class Became(msgspec.Struct, tag="became", frozen=True):
    """The task that a row's latest attempts made. It is 0 if they made none, and never can."""

    row: str
    task: int


class Undone(msgspec.Struct, tag="undone", frozen=True):
    """A reorg took a row's task back, so its attempts are in flight again."""

    row: str


class Uploaded(msgspec.Struct, tag="uploaded", frozen=True):
    """The brain holds the text that this brief seals."""

    brief_hash: str


Entry = Opened | SignedPost | Became | Undone | Uploaded
_DECODER = msgspec.json.Decoder(Entry)


def journal_of(rows_file: Path, chain_id: int) -> Path:
    return rows_file.with_name(f"{rows_file.name}.{chain_id}.journal")


def row_keys(rows: Sequence[Row], columns: Sequence[str]) -> list[str]:
    """Rows with the same cells are told apart by their order."""
    seen: Counter[str] = Counter()
    keys = []
    for row in rows:
        digest = keccak_hex(ascii([cell(row, column) for column in columns]).encode())[2:34]
        seen[digest] += 1
        keys.append(f"{digest}-{seen[digest]}")
    return keys


class Journal:
    """Without a `file` to add to, it is a copy in memory."""

    def __init__(self, path: Path, content: bytes, file: IO[bytes] | None = None) -> None:
        self.path, self._file = path, file
        self.opened: Opened | None = None
        self.attempts: dict[str, list[SignedPost]] = {}
        """For each row, the attempts at its latest task."""
        self.tasks: dict[str, int] = {}
        """For each row that has one, its latest task."""
        self.uploaded: set[str] = set()
        self._undone: set[str] = set()
        self._claimed: set[tuple[str, int]] = set()
        try:
            # A last line with no end was cut off by a crash, before its transaction was broadcast.
            for line in content.split(b"\n")[:-1]:
                self._apply(_DECODER.decode(line))
        except (msgspec.DecodeError, KeyError) as error:
            raise InvalidRequest(f"{path} is damaged, so it is not known what was posted: {error}") from None

    @classmethod
    def read(cls, path: Path) -> "Journal":
        try:
            return cls(path, path.read_bytes() if path.exists() else b"")
        except OSError as error:
            raise InvalidRequest(f"Cannot read {path}: {error.strerror}.") from None

    @classmethod
    @contextmanager
    def writing(cls, path: Path) -> Iterator["Journal"]:
        try:
            file = open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except OSError as error:
            raise InvalidRequest(
                f"Cannot write {path}, which records what is posted: {error.strerror}."
            ) from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InvalidRequest(f"Another run is posting these rows, and holds {path}.") from None
            file.seek(0)
            content = file.read()
            file.truncate(content.rfind(b"\n") + 1)
            yield cls(path, content, file)

    def add(self, entries: Iterable[Entry]) -> None:
        """Returns once they are on the disk."""
        lines = b""
        for entry in entries:
            self._apply(entry)
            lines += msgspec.json.encode(entry) + b"\n"
        if self._file and lines:
            self._file.write(lines)
            self._file.flush()
            os.fsync(self._file.fileno())

    def _apply(self, entry: Entry) -> None:
        match entry:
            case Opened():
                self.opened = entry
            case SignedPost(row=row):
                if self.tasks.pop(row, 0):
                    del self.attempts[row]
                self.attempts.setdefault(row, []).append(entry)
            case Uploaded():
                self.uploaded.add(entry.brief_hash)
            case Undone(row=row):
                self._undone.add(row)
                self._claimed.discard((self.board_of(row).address, self.tasks.pop(row)))
            case Became(row=row, task=0):
                del self.attempts[row]
            case Became(row=row, task=task):
                self.tasks[row] = task
                self._undone.discard(row)
                self._claimed.add((self.board_of(row).address, task))

    def board_of(self, row: str) -> Contract:
        return Contract(abi.BOARD, self.attempts[row][-1].board)

    @property
    def in_flight(self) -> dict[str, SignedPost]:
        """The latest attempt of each row that may yet become a task."""
        return {row: attempts[-1] for row, attempts in self.attempts.items() if row not in self.tasks}

    def read_tasks(self, node: Node) -> dict[str, dict[str, Any]]:
        """Each row's task, as the board has it now. A row whose post a reorg undid is in flight again."""
        found = self._read_recorded(node)
        if not self.in_flight:
            return found
        self.reconcile(node)
        return self._read_recorded(node)

    def _read_recorded(self, node: Node) -> dict[str, dict[str, Any]]:
        calls = [self.board_of(row).call("get", task) for row, task in self.tasks.items()]
        found = dict(zip(self.tasks, node.read_all(calls), strict=True))
        self.add(Undone(row) for row, task in found.items() if not self._is_of(row, task))
        return {row: found[row] for row in self.tasks}

    def _is_of(self, row: str, task: dict[str, Any]) -> bool:
        if not self.opened or task["poster"] != self.opened.poster:
            return False
        return any(attempt.brief_hash == task["briefHash"] for attempt in self.attempts[row])

    def reconcile(self, node: Node) -> None:
        """Write down what became of the attempts in flight.

        The nonce and the tasks are read at one block, from the board's getters. Receipts and logs would not
        do: a node that lags or prunes has none for a post that was mined, which would then be made again.
        """
        assert self.opened
        if not (flying := self.in_flight):
            return
        block = node.block().number
        nonce = node.nonce(self.opened.poster, block)
        spent = [row for row, attempt in flying.items() if attempt.nonce < nonce]
        for board in {self.board_of(row) for row in spent}:
            rows = [row for row in spent if self.board_of(row) == board]
            first = max(min(map(self._lowest_before, rows)), 0) + 1
            numbers = range(first, node.read(board.call("count"), block) + 1)
            tasks = node.read_all([board.call("get", number) for number in numbers], block)
            ours = {
                n: task
                for n, task in zip(numbers, tasks, strict=True)
                if task["poster"] == self.opened.poster
            }
            # While it mines, anvil answers for its newest block from the state of the next. The nonce may
            # have been read in that moment, and the tasks after it, so a post would seem to have failed.
            if node.nonce(self.opened.poster, block) != nonce:
                self.reconcile(node)
                return
            self.add(Became(row, self._task_among(ours, row)) for row in rows)

    def _lowest_before(self, row: str) -> int:
        return self.attempts[row][0].after - _REORG_MARGIN * (row in self._undone)

    def _task_among(self, tasks: dict[int, dict[str, Any]], row: str) -> int:
        attempts, board = self.attempts[row], self.board_of(row).address
        deadlines = {attempt.deadline for attempt in attempts}
        for number, task in tasks.items():
            is_new = number > attempts[0].after or (row in self._undone and task["deadline"] in deadlines)
            if is_new and (board, number) not in self._claimed and self._is_of(row, task):
                return number
        return 0
