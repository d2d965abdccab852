"""The ledger of a process with no database: decisions.jsonl in its state folder."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock

from decisions.advice.points.entries import GRADED_POINTS, OUTCOME_WINDOW, Entry, Subject, outcome_row


class Journal:
    """A JSON Lines file that only grows, read from where the last reading ended."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0

    def append(self, row: dict[str, Any]) -> None:
        with self.path.open("a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # A crash cut the last line short.
                    file.write(b"\n")
            file.write(json.dumps(row).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def new_rows(self) -> Iterator[dict[str, Any]]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                self._offset += len(line)
                try:
                    yield json.loads(line)
                except ValueError:
                    continue


class FolderLedger:
    """Everything is derived from the two files, so a restart loses neither a cap nor a grade."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._decisions = Journal(folder / "decisions.jsonl")
        self._progress = Journal(folder / "progress.jsonl")
        self._threads = Lock()
        self._actions: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._ungraded: dict[tuple[str, str, str], dict[str, Any]] = {}
        self._progressed: dict[str, list[datetime]] = defaultdict(list)

    def append(self, entry: Entry) -> None:
        with self._caught_up():
            self._decisions.append(entry.as_row())

    def actions(self, point: str, subject: Subject) -> list[str]:
        with self._caught_up():
            return list(self._actions.get((point, subject.session), ()))

    def note_progress(self, subject: Subject, at: datetime) -> None:
        with self._caught_up():
            if any(session == subject.session for _, session, _ in self._ungraded):
                self._progress.append({"ts": at.isoformat(), "session": subject.session})

    def grade_due(self, now: datetime) -> int:
        graded = 0
        with self._caught_up():
            for row in self._ungraded.values():
                start = datetime.fromisoformat(row["ts"])
                if (end := start + OUTCOME_WINDOW) <= now:
                    progressed = any(start <= at <= end for at in self._progressed[row["session"]])
                    self._decisions.append(outcome_row(row, progressed))
                    graded += 1
        return graded

    @contextmanager
    def _caught_up(self) -> Iterator[None]:
        with self._threads, FileLock(self._folder / "decisions.lock"):
            for row in self._decisions.new_rows():
                key = row["point"], row["session"], row["ts"]
                if row["kind"] == "outcome":
                    self._ungraded.pop(key, None)
                    continue
                self._actions[row["point"], row["session"]].append(row["action"])
                if row["point"] in GRADED_POINTS:
                    self._ungraded[key] = row
            for row in self._progress.new_rows():
                self._progressed[row["session"]].append(datetime.fromisoformat(row["ts"]))
            yield
