"""The one way to ask at a decision point, so that its limits on time and on what is sent always hold."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone

from decisions.advice.points.ledger import DecidedBy, Ledger, LedgerEntry, Miss, Mode, PointSubject, Switches
from decisions.calls import Failure, milliseconds_since
from decisions.jev.answers import NOT_OFFERED, OTHER_OPTIONS, ChoiceAnswer
from decisions.jev.client import ask
from decisions.jev.endpoints import has_real_judge
from decisions.jev.request import Choice, Request
from decisions.text import HIDDEN, cut

REDACTED = "[redacted]"
TITLE_LIMIT = 200
LABEL_LIMIT = 60

_CREDENTIAL = re.compile(
    r"""
      -----BEGIN.*
    | (?<=://)[^\s/@]+(?=@)
    | \b(?:bearer|basic)\s+(?=\S*[\d=_-])\S{6,}
    | [\w-]*(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|auth\w*|credentials?)["']?\s*[:=]\s*
      (?:bearer\s+|basic\s+)?(?:"[^"]*"|'[^']*'|\S+)
    | \b(?:password|passphrase|mnemonic|seed\ phrase)\s*(?:is\b|:).*
    | \b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|pypi)[-_][\w-]{8,}
    | \b(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,}
    | (?=[\w+/=-]*\d)[\w+/=-]{20,}
    | [a-z]{32,}
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_BUCKETS = ((0, "0"), (1, "1"), (2, "2"), (9, "3-9"), (99, "10-99"), (999, "100-999"), (9_999, "1000-9999"))

FORBIDDEN_PREFIXES = ("publish.", "security.", "delete.", "destroy.")
BUDGET_SECONDS = 1.8
QUESTION = "pick"


@dataclass(frozen=True)
class PointMetadata:
    """All that a point may tell Jev: a title, labels and rough counts. Never a brief, result or error."""

    title: str = ""
    labels: Mapping[str, str | bool] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)

    def as_state(self) -> dict[str, Any]:
        return {
            "title": redact(self.title, TITLE_LIMIT),
            "labels": {
                name: label if isinstance(label, bool) else redact(label, LABEL_LIMIT)
                for name, label in self.labels.items()
            },
            "counts": {name: bucket(count) for name, count in self.counts.items()},
        }


def redact(text: str, limit: int) -> str:
    """The first line, without anything that looks like a credential."""
    line = HIDDEN.sub("", text.strip().partition("\n")[0])
    # Cut after redacting, so that the stump of a token is not left too short to be recognised.
    words = line if len(line) <= limit * 5 else line[: limit * 5].rpartition(" ")[0]
    return cut(_CREDENTIAL.sub(REDACTED, words), limit)


def bucket(count: int) -> str:
    return next((name for top, name in _BUCKETS if count <= top), "10000+")


@dataclass(frozen=True)
class Point:
    """A decision point's question."""

    id: str
    instructions: str
    options: Mapping[str, str]  # Each option, and what it means.


@dataclass(frozen=True)
class PointAction:
    """The option to carry out, and who chose it."""

    action: str
    did: DecidedBy


@dataclass(frozen=True)
class DecisionLayer:
    """Asks at any decision point in the mode that the switches give, and writes the ledger."""

    switches: Switches
    ledger: Ledger

    def decide(
        self,
        point: Point,
        subject: PointSubject,
        metadata: PointMetadata,
        rule: str,
        *,
        limit: Callable[[PointAction], PointAction] | None = None,
    ) -> PointAction:
        """What to do: `rule`, or in act mode a confident pick. `limit` then has the last word."""
        by_rule = PointAction(rule, DecidedBy.RULE)
        if (mode := self.switches.mode(point.id)) is Mode.OFF:
            return by_rule
        started = time.monotonic()
        reply = self._ask(point, subject, metadata)
        latency_ms = milliseconds_since(started)
        answer, miss = (None, reply) if isinstance(reply, Miss) else (reply, None)
        acting = by_rule
        if answer and answer.confidence_bps >= self.switches.act_from(point.id):
            acting = PointAction(answer.choice, DecidedBy.JEV)
        if limit:
            acting = limit(acting)
        resolution = acting if mode is Mode.ACT else by_rule
        self.ledger.append(
            LedgerEntry(
                ts=timezone.now(),
                point=point.id,
                subject=subject,
                mode=mode,
                options=tuple(point.options),
                pick=answer.choice if answer else None,
                confidence=answer.confidence_bps if answer else None,
                latency_ms=latency_ms,
                miss=miss,
                did=resolution.did,
                rule=rule,
                action=resolution.action,
                would=acting.action,
            )
        )
        return resolution

    def note_progress(self, subject: PointSubject) -> None:
        self.ledger.note_progress(subject, timezone.now())

    def grade_due(self) -> int:
        """Store the outcome of each decision whose window has passed.

        Call this now and then, and after a restart. A late call gives the same grades.
        """
        return self.ledger.grade_due(timezone.now())

    def _ask(self, point: Point, subject: PointSubject, metadata: PointMetadata) -> ChoiceAnswer | Miss:
        if point.id.strip().lower().startswith(FORBIDDEN_PREFIXES):
            return Miss.FORBIDDEN
        if subject.org in self.switches.orgs_off:
            return Miss.ORG_OFF
        if not has_real_judge():
            return Miss.NO_KEY
        request = Request.about(metadata.as_state(), {QUESTION: Choice(point.instructions, point.options)})
        deadline = time.monotonic() + BUDGET_SECONDS
        outcome = ask(request, budget=BUDGET_SECONDS)
        if time.monotonic() >= deadline:
            return Miss.TIMEOUT
        if isinstance(outcome, Failure):
            strayed = any(words in outcome.message for words in (NOT_OFFERED, OTHER_OPTIONS))
            return Miss.OUTSIDE_OPTIONS if strayed else Miss.ERROR
        answer = outcome.answers[QUESTION]
        assert isinstance(answer, ChoiceAnswer)
        return answer
