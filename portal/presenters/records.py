"""A decision's record laid out for reading: what was asked, what was answered, and each attempt to ask."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from decisions.canonical import UnreadableRecord
from decisions.generative import LONGEST_REASON
from decisions.jev.endpoints import Provider
from decisions.questions.figures import decimal_text
from decisions.questions.question import Topic
from decisions.questions.work import pass_from
from decisions.records.derivation import (
    MAX_MEMBERS,
    Derivation,
    DerivationStep,
    derive_confidence,
    paid_options,
)
from decisions.records.publishing import MARKER
from decisions.records.reader import PanelMember, ParsedRecord, read_record
from decisions.records.verdicts import Check
from decisions.text import cut
from governance.archive.constitutions import version_behind
from governance.archive.records import MAX_SHOWN_BYTES, ServedRecord, visible_record
from governance.chain.network import current_network
from governance.constitution.versions import Version
from governance.models import Ask, Attempt, Checklist, Decision
from governance.models.asks import BaseAttempt
from portal.presenters.decisions import DecisionPresenter, present_decision
from portal.presenters.tasks import brief_of

MAX_PARTS = 40
_LABELS = {
    "task.brief": "Brief",
    "task.bounty": "Bounty in USDG",
    "task.levels": "Levels, best first",
    "task.paidLevels": "Paid levels",
    "result": "Delivered work",
    "reference": "Answer key",
    "execution.language": "Code run in",
    "execution.outcome": "The run's outcome",
    "execution.checks": "The brief's checks",
    "execution.error": "What the run raised",
    "execution.output": "What the run printed",
    "execution.ran": "Code blocks that ran",
    "execution.leftOut": "Code blocks left out",
    "sealedTests": "The sealed tests",
    "houseKey": "Comparison with the answer key",
    "unsealed": "What was sealed",
    "statements": "What the two sides said",
    "applications": "What the offered workers wrote",
    "call": "The call",
    "live": "Live facts",
    "proposer.title": "Proposer's title",
    "proposer.rationale": "Proposer's rationale",
    "proposer.current": "Proposer says it is",
    "proposer.proposed": "Proposer says it will be",
    "application.name": "Applicant's name",
    "application.about": "Applicant's description",
}
_ORDER = {path: place for place, path in enumerate(_LABELS)}
_OPENED = ("task", "execution", "proposer", "application")
_MARKDOWN = ("task.brief", "result")
_VERBATIM = ("reference", "execution.error", "execution.output")
# A hire offers at most 13 options, and a brief has at most 10 levels.
MAX_BARS = 24
_LONGEST_LABEL = 240
LISTED = 20
_FIGURES = ("at", "latency_ms", "input_tokens", "output_tokens", "cost_nano_usd")


@dataclass(frozen=True)
class RequestPart:
    """One field of what the judge was shown, and how to draw it. Any brain may have written it."""

    label: str
    form: Literal["markdown", "code", "text", "withheld"]
    text: str


def _parts_of(record: ParsedRecord, *, withheld: bool) -> list[RequestPart]:
    """A worker can deliver the marker itself, so it counts only in a record that was served `withheld`."""
    if not record.state:
        return [RequestPart("State", "code", record.state_text)] if record.state_text else []
    fields = sorted(_fields(record), key=lambda field: _ORDER.get(field[0], len(_ORDER)))
    return [_part(path, value, withheld) for path, value in islice(fields, MAX_PARTS)]


def _fields(record: ParsedRecord) -> Iterator[tuple[str, Any]]:
    for name, value in record.state.items():
        if name in _OPENED and isinstance(value, dict):
            yield from ((f"{name}.{inner}", each) for inner, each in value.items())
        elif name != "constitution" or not record.constitution_rules:
            yield name, value


def _part(path: str, value: Any, withheld: bool) -> RequestPart:
    label = _LABELS.get(path, path)
    if withheld and value == MARKER:
        return RequestPart(label, "withheld", "")
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return RequestPart(label, "text", "\n".join(value))
    if not isinstance(value, str):
        return RequestPart(label, "code", json.dumps(value, indent=2, ensure_ascii=False))
    return RequestPart(
        label, "markdown" if path in _MARKDOWN else "code" if path in _VERBATIM else "text", value
    )


@dataclass(frozen=True)
class Bar:
    label: str
    bps: int
    tone: str


@dataclass(frozen=True)
class JudgeAnswer:
    """One judge's probabilities, as bars."""

    role: str
    model: str
    bars: tuple[Bar, ...]
    reason: str


@dataclass(frozen=True)
class Answer:
    # The first judge's, then those of any others. A judge that did not answer has none.
    opinions: tuple[JudgeAnswer, ...]
    missing: tuple[str, ...]
    working: Derivation | None


def _answer_of(decision: Decision, record: ParsedRecord) -> Answer:
    lowest_paid = _pass_from(decision, record)
    paid = paid_options(record, lowest_paid)
    members: list[tuple[str, PanelMember | None]] = [
        ("First judge", record.first),
        ("Second judge", record.second),
    ]
    members += [
        ("Panel judge", judge) for judge in (record.panel.judges if record.panel else ())[:MAX_MEMBERS]
    ]
    members.append(("Shadow judge, which has no say", record.shadow))
    opinions = tuple(
        JudgeAnswer(
            role, member.model, _bars(record, member.probabilities, paid), cut(member.reason, LONGEST_REASON)
        )
        for role, member in members
        if member and member.probabilities
    )
    missing = record.panel.missing[:MAX_MEMBERS] if record.panel else ()
    return Answer(opinions, missing, derive_confidence(record, lowest_paid))


def _pass_from(decision: Decision, record: ParsedRecord) -> int | None:
    """Early records do not say which levels are paid, but the task's brief does."""
    if record.topic is Topic.GRADE and record.pass_from is None and decision.task:
        brief, _ = brief_of(decision.task)
        return pass_from(brief) if brief else None
    return record.pass_from


def _bars(record: ParsedRecord, probabilities: Mapping[str, int], paid: tuple[str, ...]) -> tuple[Bar, ...]:
    is_grade = record.topic is Topic.GRADE
    asked = list(record.options)[:: -1 if is_grade else 1]
    options = [option for option in dict.fromkeys([*asked, *probabilities]) if option in probabilities]
    bars = []
    for option in options[:MAX_BARS]:
        label = cut(record.options.get(option) or option, _LONGEST_LABEL)
        if is_grade and paid:
            label = f"{'Paid' if option in paid else 'Not paid'}: {label}"
        stands_out = option in paid if is_grade else option == record.answer
        bars.append(Bar(label, probabilities[option], "info" if stands_out else "neutral"))
    return tuple(bars)


@dataclass(frozen=True)
class AttemptRow:
    """One request that our brain made to a judge. Its figures are None if they are withheld."""

    asked: str
    # Empty for the attempt that answered.
    failure: str
    at: datetime | None = None
    latency_ms: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_nano_usd: int | None = None

    @property
    def cost(self) -> str:
        return "Unknown" if self.cost_nano_usd is None else f"${decimal_text(self.cost_nano_usd, 9)}"


@dataclass(frozen=True)
class AttemptList:
    # The latest, oldest first.
    listed: tuple[AttemptRow, ...] = ()
    has_earlier: bool = False
    withheld: bool = False


def attempts_of(ask: Ask | None, *, withheld: bool = False) -> AttemptList:
    """A check can make a request as long or slow as it likes, so its figures are withheld with the work."""
    tables = (ask.attempts, ask.grader_attempts) if ask else ()
    found = (each for table in tables for each in table.order_by("-id")[: LISTED + 1])
    latest: list[BaseAttempt] = sorted(found, key=lambda each: each.at, reverse=True)
    listed = tuple(
        AttemptRow(
            Provider(each.provider).label if isinstance(each, Attempt) else "The second grader",
            each.cause and (each.message or f"Cause: {each.cause.replace('_', ' ')}. It was sent again."),
            **{name: getattr(each, name) for name in _FIGURES if not withheld},
        )
        for each in reversed(latest[:LISTED])
    )
    return AttemptList(listed, has_earlier=len(latest) > LISTED, withheld=withheld)


@dataclass(frozen=True)
class RecordPresenter:
    """A record as one reader may see it."""

    record: ParsedRecord
    # Whether private work has been taken out of it.
    withheld: bool

    @property
    def parts(self) -> list[RequestPart]:
        return _parts_of(self.record, withheld=self.withheld)

    @property
    def excluded(self) -> list[tuple[str, str]]:
        """A list, since a template would take a key named "items" for the method."""
        return list(self.record.excluded.items())

    @property
    def raw_answer(self) -> dict[str, Any]:
        return {
            name: value for name, value in self.record.fields.items() if name not in ("request", "question")
        }


def present_record(served: ServedRecord | None) -> RecordPresenter | None:
    """None if no record is held, or it cannot be read."""
    with suppress(UnreadableRecord):
        return RecordPresenter(read_record(served.body), served.withheld) if served else None
    return None


@dataclass(frozen=True)
class DecisionDetails(DecisionPresenter):
    """One decision in full, with its record as one reader may see it."""

    served: ServedRecord | None = None

    @cached_property
    def opened(self) -> RecordPresenter | None:
        return present_record(self.served)

    @cached_property
    def unreadable(self) -> str:
        """Why a record that is held cannot be laid out on a page."""
        if self.served is None:
            return ""
        if len(self.served.body) > MAX_SHOWN_BYTES:
            return "The record is too large to show here."
        try:
            record = self.opened.record if self.opened else read_record(self.served.body)
        except UnreadableRecord as error:
            return str(error)
        return "" if record.topic else "The record does not say which question it answers."

    @cached_property
    def answer(self) -> Answer | None:
        record = self.opened and self.opened.record
        return _answer_of(self.decision, record) if record and record.topic else None

    @property
    def working(self) -> Sequence[DerivationStep]:
        """The steps from the probabilities to the confidence."""
        return self.answer.working.steps if self.answer and self.answer.working else ()

    @property
    def attempts(self) -> AttemptList:
        return attempts_of(self.ask, withheld=self.served is None or self.served.withheld)

    @property
    def constitution(self) -> Version | None:
        """The rules in force when it was recorded."""
        return version_behind(current_network(), self.decision)

    @property
    def checks(self) -> Sequence[Check]:
        """The checks behind its verdict."""
        checklist = Checklist.objects.filter(pk=self.decision.id).first() if self.decision.verdict else None
        return checklist.checks if checklist else ()


def present_in_full(decision: Decision, viewer: str | None) -> DecisionDetails:
    served = visible_record(decision.payload_hash, viewer)
    return DecisionDetails(**vars(present_decision(decision)), served=served)
