"""The ledger, which has one entry for each ask at a decision point, and its form as a folder of files."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

from filelock import FileLock

from decisions.jev.basis_points import from_bps

ROUTING = "routing.tier"
RECOVERY = "recovery.path"
POINTS = (ROUTING, RECOVERY)
# Whose decisions get an outcome row when the window has passed.
GRADED_POINTS = (RECOVERY,)

ACT_FROM = 8_000  # The default for the least confidence that is acted on, in basis points.
RECOVERY_CAP = 2  # The default for the most automatic recoveries that one task gets.

OUTCOME_MINUTES = 10
OUTCOME_WINDOW = timedelta(minutes=OUTCOME_MINUTES)


class Mode(StrEnum):
    """Whether a point asks nothing, asks and ignores the answer, or acts on it."""

    OFF = "off"
    SHADOW = "shadow"
    ACT = "act"


class Miss(StrEnum):
    """Why an ask gave no pick."""

    NO_KEY = "no_key"
    ORG_OFF = "org_off"
    FORBIDDEN = "forbidden"
    TIMEOUT = "timeout"
    ERROR = "error"
    OUTSIDE_OPTIONS = "outside_options"


class DecidedBy(StrEnum):
    JEV = "jev"
    RULE = "rule"
    CAP = "cap"


@dataclass(frozen=True)
class PointSubject:
    """One org's work on one task."""

    org: str  # A house model's name, or a worker's address.
    repo: str  # The network and contract set, since task ids restart in each.
    issue: int  # The task's id.

    @property
    def session(self) -> str:
        return f"{self.repo}/{self.issue}/{self.org}"


@dataclass(frozen=True)
class LedgerEntry:
    """One ask at a decision point: what was picked, and what was done."""

    ts: datetime
    point: str
    subject: PointSubject
    mode: Mode
    options: tuple[str, ...]
    pick: str | None
    confidence: int | None  # Basis points.
    latency_ms: int
    miss: Miss | None
    did: DecidedBy
    rule: str  # What the rule would do.
    action: str  # What was done.
    would: str  # What act mode would do.

    @property
    def activity(self) -> str:
        if self.mode is Mode.SHADOW and not self.miss:
            return "decision.shadow"
        return "decision.act" if self.did is DecidedBy.JEV else "decision.fallback"

    def as_row(self) -> dict[str, Any]:
        """The line in decisions.jsonl."""
        return {
            "ts": self.ts.isoformat(timespec="microseconds"),
            "kind": "decision",
            "point": self.point,
            "session": self.subject.session,
            "repo": self.subject.repo,
            "issue": self.subject.issue,
            "mode": self.mode.value,
            "options": list(self.options),
            "pick": self.pick,
            "confidence": None if self.confidence is None else from_bps(self.confidence),
            "latency_ms": self.latency_ms,
            "miss": self.miss and self.miss.value,
            "did": self.did.value,
            "outcome": None,
            "org": self.subject.org,
            "rule": self.rule,
            "action": self.action,
            "would": self.would or None,
        }


def outcome_row(decision_row: Mapping[str, Any], progressed: bool) -> dict[str, Any]:
    outcome = {"progressed": progressed, "window_min": OUTCOME_MINUTES}
    return {**decision_row, "kind": "outcome", "outcome": outcome}


class Ledger(Protocol):
    """Where entries are kept: the portal's database, or the state folder of `work`."""

    def append(self, entry: LedgerEntry) -> None:
        """Keep a decision."""

    def actions(self, point: str, subject: PointSubject) -> list[str]:
        """What was done at this point for this subject so far."""

    def note_progress(self, subject: PointSubject, at: datetime) -> None:
        """The subject's work moved on, which counts for every decision whose window is open."""

    def grade_due(self, now: datetime) -> int:
        """Write the outcome of each decision whose window has passed, once. Returns how many."""


@dataclass(frozen=True)
class Switches:
    """Each point's settings, and the orgs for which every point is off. The default asks nothing."""

    modes: Mapping[str, Mode] = field(default_factory=dict)
    orgs_off: frozenset[str] = frozenset()
    act_from_bps: Mapping[str, int] = field(default_factory=dict)
    recovery_cap: int = RECOVERY_CAP

    def act_from(self, point: str) -> int:
        return self.act_from_bps.get(point, ACT_FROM)

    def mode(self, point: str) -> Mode:
        return Mode(self.modes.get(point, Mode.OFF))


def parse_mode(point: str, mode: str) -> Mode:
    """A mode as an operator typed it. Raises `ValueError`, with a message to show."""
    if point not in POINTS:
        raise ValueError(f'There is no decision point "{point}". The points are {", ".join(POINTS)}.')
    try:
        return Mode(mode.strip().lower())
    except ValueError:
        raise ValueError(f'There is no mode "{mode}". The modes are {", ".join(Mode)}.') from None


class JsonLinesFile:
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
    """The `Ledger` of a process with no database. It is read back from its files after a restart."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._decisions = JsonLinesFile(folder / "decisions.jsonl")
        self._progress = JsonLinesFile(folder / "progress.jsonl")
        self._threads = Lock()
        self._actions: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._ungraded: dict[tuple[str, str, str], dict[str, Any]] = {}
        self._progressed: dict[str, list[datetime]] = defaultdict(list)

    def append(self, entry: LedgerEntry) -> None:
        with self._caught_up():
            self._decisions.append(entry.as_row())

    def actions(self, point: str, subject: PointSubject) -> list[str]:
        with self._caught_up():
            return list(self._actions.get((point, subject.session), ()))

    def note_progress(self, subject: PointSubject, at: datetime) -> None:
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
