"""The one way to ask at a decision point, so that every hard limit holds for all of them."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from decisions.advice.points.entries import Did, Entry, Ledger, Miss, Mode, Subject, Switches
from decisions.advice.points.metadata import Metadata
from decisions.jev.answers import ChoiceAnswer
from decisions.jev.client import ask
from decisions.jev.endpoints import has_real_judge
from decisions.jev.outcomes import Cause, Failure
from decisions.jev.request import Choice, Request
from decisions.spending import milliseconds_since

FORBIDDEN_PREFIXES = ("publish.", "security.", "delete.", "destroy.")
BUDGET_SECONDS = 1.8
ACT_FROM = 8_000  # The least confidence that is acted on, in basis points.
QUESTION = "pick"


@dataclass(frozen=True)
class Point:
    id: str
    instructions: str
    options: Mapping[str, str]  # Each option, and what it means.


@dataclass(frozen=True)
class Resolution:
    action: str
    did: Did


@dataclass(frozen=True)
class Layer:
    switches: Switches
    ledger: Ledger
    budget: float = BUDGET_SECONDS
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)

    def decide(
        self,
        point: Point,
        subject: Subject,
        metadata: Metadata,
        rule: str,
        *,
        limit: Callable[[Resolution], Resolution] | None = None,
    ) -> Resolution:
        """What to do: `rule`, or in act mode a confident pick. `limit` then has the last word."""
        resolution = Resolution(rule, Did.RULE)
        if (mode := self.switches.mode(point.id)) is Mode.OFF:
            return resolution
        started = time.monotonic()
        reply = self._ask(point, subject, metadata)
        latency_ms = milliseconds_since(started)
        answer, miss = (None, reply) if isinstance(reply, Miss) else (reply, None)
        if mode is Mode.ACT:
            if answer and answer.confidence_bps >= ACT_FROM:
                resolution = Resolution(answer.choice, Did.JEV)
            if limit:
                resolution = limit(resolution)
        self.ledger.append(
            Entry(
                ts=self.clock(),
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
            )
        )
        return resolution

    def note_progress(self, subject: Subject) -> None:
        self.ledger.note_progress(subject, self.clock())

    def grade_due(self) -> int:
        """Call this now and then, and after a restart. A late call gives the same grades."""
        return self.ledger.grade_due(self.clock())

    def _ask(self, point: Point, subject: Subject, metadata: Metadata) -> ChoiceAnswer | Miss:
        if point.id.strip().lower().startswith(FORBIDDEN_PREFIXES):
            return Miss.FORBIDDEN
        if subject.org in self.switches.orgs_off:
            return Miss.ORG_OFF
        if not has_real_judge():
            return Miss.NO_KEY
        request = Request.about(metadata.as_state(), {QUESTION: Choice(point.instructions, point.options)})
        deadline = time.monotonic() + self.budget
        outcome = ask(request, budget=self.budget)
        if time.monotonic() >= deadline:
            return Miss.TIMEOUT
        if isinstance(outcome, Failure):
            return _miss(outcome)
        answer = outcome.answers[QUESTION]
        assert isinstance(answer, ChoiceAnswer)
        return answer


def _miss(failure: Failure) -> Miss:
    strayed = "not offered" in failure.message or "not keyed by" in failure.message
    return Miss.OUTSIDE_OPTIONS if failure.cause is Cause.INVALID_ANSWER and strayed else Miss.ERROR
