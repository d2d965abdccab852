"""A record's answer, laid out as bars."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from decisions.questions.question import Topic
from decisions.questions.work import pass_from
from decisions.records.derivation import MAX_MEMBERS, Derivation, derive_confidence, paid_options
from decisions.records.reader import PanelMember, ParsedRecord
from decisions.text import cut
from governance.archive.briefs import stored_brief
from governance.chain.contents import Unreadable
from governance.models import Decision

# A hire offers at most 13 options, and a brief has at most 10 levels.
MAX_BARS = 24
_LONGEST_LABEL = 240


@dataclass(frozen=True)
class Bar:
    label: str
    bps: int
    tone: str


@dataclass(frozen=True)
class Opinion:
    role: str
    model: str
    bars: tuple[Bar, ...]


@dataclass(frozen=True)
class Answer:
    # The first judge's, then those of any others. A judge that did not answer has none.
    opinions: tuple[Opinion, ...]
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
        Opinion(role, member.model, _bars(record, member.probabilities, paid))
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
