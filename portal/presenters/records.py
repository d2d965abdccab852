"""A decision's record laid out for reading: what was asked, what was answered, and each attempt to ask."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from decisions.jev.endpoints import Provider
from decisions.questions.figures import decimal_text
from decisions.questions.question import Topic
from decisions.questions.work import pass_from
from decisions.records.derivation import MAX_MEMBERS, Derivation, derive_confidence, paid_options
from decisions.records.publishing import MARKER
from decisions.records.reader import PanelMember, ParsedRecord
from decisions.text import cut
from governance.archive.briefs import stored_brief
from governance.chain.contents import Unreadable
from governance.models import Ask, Decision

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


@dataclass(frozen=True)
class RequestPart:
    label: str
    form: Literal["markdown", "code", "text", "withheld"]
    text: str


def parts_of(record: ParsedRecord, *, withheld: bool) -> list[RequestPart]:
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
    role: str
    model: str
    bars: tuple[Bar, ...]


@dataclass(frozen=True)
class Answer:
    # The first judge's, then those of any others. A judge that did not answer has none.
    opinions: tuple[JudgeAnswer, ...]
    missing: tuple[str, ...]
    working: Derivation | None


def answer_of(decision: Decision, record: ParsedRecord) -> Answer:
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
        JudgeAnswer(role, member.model, _bars(record, member.probabilities, paid))
        for role, member in members
        if member and member.probabilities
    )
    missing = record.panel.missing[:MAX_MEMBERS] if record.panel else ()
    return Answer(opinions, missing, derive_confidence(record, lowest_paid))


def _pass_from(decision: Decision, record: ParsedRecord) -> int | None:
    """Early records do not say which levels are paid, but the task's brief does."""
    if record.topic is Topic.GRADE and record.pass_from is None and decision.task:
        with suppress(Unreadable):
            brief = stored_brief(decision.task)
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
    at: datetime
    asked: str
    # Empty for the attempt that answered.
    failure: str
    latency_ms: int
    input_tokens: int | None
    output_tokens: int | None
    cost_nano_usd: int | None

    @property
    def cost(self) -> str:
        return "Unknown" if self.cost_nano_usd is None else f"${decimal_text(self.cost_nano_usd, 9)}"


@dataclass(frozen=True)
class AttemptList:
    # The latest, oldest first.
    listed: tuple[AttemptRow, ...] = ()
    has_earlier: bool = False


def attempts_of(ask: Ask | None) -> AttemptList:
    latest = list(ask.attempts.order_by("-id")[: LISTED + 1]) if ask else []
    listed = tuple(
        AttemptRow(
            each.at,
            Provider(each.provider).label,
            each.cause and (each.message or f"Cause: {each.cause.replace('_', ' ')}. It was sent again."),
            each.latency_ms,
            each.input_tokens,
            each.output_tokens,
            each.cost_nano_usd,
        )
        for each in reversed(latest[:LISTED])
    )
    return AttemptList(listed, has_earlier=len(latest) > LISTED)
