"""What the layer is handed, and the rows that it writes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Protocol

from decisions.jev.basis_points import from_bps

ROUTING = "routing.tier"
RECOVERY = "recovery.path"
POINTS = (ROUTING, RECOVERY)
# Whose decisions get an outcome row when the window has passed.
GRADED_POINTS = (RECOVERY,)

OUTCOME_MINUTES = 10
OUTCOME_WINDOW = timedelta(minutes=OUTCOME_MINUTES)


class Mode(StrEnum):
    OFF = "off"
    SHADOW = "shadow"
    ACT = "act"


class Miss(StrEnum):
    NO_KEY = "no_key"
    ORG_OFF = "org_off"
    FORBIDDEN = "forbidden"
    TIMEOUT = "timeout"
    ERROR = "error"
    OUTSIDE_OPTIONS = "outside_options"


class Did(StrEnum):
    JEV = "jev"
    RULE = "rule"
    CAP = "cap"


@dataclass(frozen=True)
class Subject:
    """One org's work on one task."""

    org: str  # A house model's name, or a worker's address.
    repo: str  # The network and contract set, since task ids restart in each.
    issue: int  # The task's id.

    @property
    def session(self) -> str:
        return f"{self.repo}/{self.issue}/{self.org}"


@dataclass(frozen=True)
class Entry:
    ts: datetime
    point: str
    subject: Subject
    mode: Mode
    options: tuple[str, ...]
    pick: str | None
    confidence: int | None  # Basis points.
    latency_ms: int
    miss: Miss | None
    did: Did
    rule: str  # What the rule would do.
    action: str  # What was done.

    @property
    def activity(self) -> str:
        if self.mode is Mode.SHADOW and not self.miss:
            return "decision.shadow"
        return "decision.act" if self.did is Did.JEV else "decision.fallback"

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
        }


def outcome_row(decision_row: Mapping[str, Any], progressed: bool) -> dict[str, Any]:
    outcome = {"progressed": progressed, "window_min": OUTCOME_MINUTES}
    return {**decision_row, "kind": "outcome", "outcome": outcome}


class Ledger(Protocol):
    def append(self, entry: Entry) -> None:
        """Keep a decision."""

    def actions(self, point: str, subject: Subject) -> list[str]:
        """What was done at this point for this subject so far."""

    def note_progress(self, subject: Subject, at: datetime) -> None:
        """The subject's work moved on, which counts for every decision whose window is open."""

    def grade_due(self, now: datetime) -> int:
        """Write the outcome of each decision whose window has passed, once. Returns how many."""


@dataclass(frozen=True)
class Switches:
    """Each point's mode, and the orgs for which every point is off. The default asks nothing."""

    modes: Mapping[str, Mode] = field(default_factory=dict)
    orgs_off: frozenset[str] = frozenset()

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
