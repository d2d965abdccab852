"""Any brain's record, typed. A field that is absent or of the wrong type reads as empty or None."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from decisions.canonical import (
    UnreadableRecord,
    as_object,
    may_be_unprintable,
    parse_object,
    parse_record,
    printable,
)
from decisions.jev.basis_points import to_bps
from decisions.jev.endpoints import PRACTICE_MODEL
from decisions.questions.change import CODE
from decisions.questions.question import NAME, TESTS, YES_AND_NO, Topic
from decisions.records.publishing import MARKER

_RECEIPTS = ("versions", "receipt", "payments")


@dataclass(frozen=True)
class PanelMember:
    """One judge's part in a decision."""

    model: str
    # In basis points. Empty unless every one is a number from 0 to 1.
    probabilities: Mapping[str, int]
    # Its paid probability, as the record states it.
    paid_bps: int | None
    # A generative judge's own words. A withheld copy has none.
    reason: str = ""


@dataclass(frozen=True)
class Panel:
    """How several judges' answers were combined."""

    rule: str
    # Each rule's value, as the record states it.
    rules: Mapping[str, int]
    # The members after the second.
    judges: tuple[PanelMember, ...]
    weights: tuple[float, ...]
    missing: tuple[str, ...]
    # What a yes needs while a member is missing.
    bar_bps: int | None


@dataclass(frozen=True)
class ParsedRecord:
    """A decision's record: what the judge was asked, what it answered, and what followed from that."""

    # None when the kind is unknown.
    topic: Topic | None
    kind: str
    subject: str
    model: str
    answer: str
    confidence_bps: int | None
    question_type: str
    instructions: str
    # Each option's description, in the order asked where the record gives it. A grade's are "0" upwards.
    options: Mapping[str, str]
    state_text: str
    pass_from: int | None
    # `checks`, `shape`, `key` and `quotes`, where the record has them.
    tests: Mapping[str, str]
    second: PanelMember | None
    panel: Panel | None
    shadow: PanelMember | None
    as_of_block: int | None
    # The whole record, safe to print.
    fields: Mapping[str, Any]
    # The whole record as it was hashed, which may hold lone surrogates.
    exact: Mapping[str, Any]

    # These four are worked out on first use, since a list reads many records and little of each.

    @cached_property
    def probabilities(self) -> Mapping[str, int]:
        return _probabilities(self.fields.get("probabilities"))

    @cached_property
    def state(self) -> Mapping[str, Any]:
        return _state(self.state_text)

    @cached_property
    def excluded(self) -> Mapping[str, str]:
        return {name: _text(reason) for name, reason in as_object(self.fields.get("excluded")).items()}

    @property
    def stand_ins(self) -> list[str]:
        """The workers that a house task offered only to make two options."""
        return list(_texts(self.fields.get("standIns")) or ())

    @cached_property
    def receipts(self) -> Mapping[str, Any]:
        """Enclave and payment receipts, by where they stand in the record. They are never checked."""
        return _receipts(self.fields)

    @property
    def yes(self) -> bool | None:
        """None for a hire, and for an answer that the question does not have."""
        if self.topic is None or self.answer not in YES_AND_NO.get(self.topic, ()):
            return None
        return self.answer == self.topic.word(True)

    @property
    def subject_number(self) -> int | None:
        """The id of the task or of the outside work. None unless it is decimal and fits 256 bits."""
        number = int(self.subject) if re.fullmatch("[0-9]{1,78}", self.subject) else None
        return number if number is not None and number < 2**256 else None

    @property
    def first(self) -> PanelMember:
        """Jev's part, or that of the judge in its place."""
        return PanelMember(self.model, self.probabilities, _bps(self.fields.get("jevPaid")))

    @property
    def others(self) -> tuple[PanelMember, ...]:
        """The judges after Jev that have a say."""
        return (*([self.second] if self.second else ()), *(self.panel.judges if self.panel else ()))

    @property
    def jev_is_missing(self) -> bool:
        return self.panel is not None and self.fields.get("probabilities") == {}

    @property
    def failed_tests(self) -> tuple[str, ...]:
        return tuple(name for name, outcome in self.tests.items() if outcome == "failed")

    @property
    def refused_by_sealed_alone(self) -> bool:
        """Whether the work failed only what its worker could not see, by a brain that hears such disputes."""
        run = as_object(self.state.get("execution"))
        if self.fields.get("sealedTests") == "failed":
            return self.failed_tests == ("checks",) and run.get("checks") != "failed"
        # Only our brain's records name their question. BrainChain's own refuses a failed key at every stage.
        return self.failed_tests == ("key",) and "key" in self.state and "asked" in self.fields

    @property
    def by_code(self) -> bool:
        return self.fields.get("decidedBy") == CODE

    @property
    def by_practice_judge(self) -> bool:
        return self.model == PRACTICE_MODEL

    @property
    def looks_withheld(self) -> bool:
        """Only the chain can say whether it may be: a worker can deliver the marker itself."""
        return bool(self.topic and self.topic.judges_work) and self.state.get("result") == MARKER

    @property
    def result(self) -> str:
        return _text(self.state.get("result"))

    @property
    def brief(self) -> str:
        return _text(as_object(self.state.get("task")).get("brief"))

    @property
    def call(self) -> Mapping[str, Any]:
        return as_object(self.state.get("call"))

    @property
    def constitution_version(self) -> int | None:
        return _whole(as_object(self.state.get("constitution")).get("version"))

    @property
    def constitution_rules(self) -> tuple[str, ...]:
        return _texts(as_object(self.state.get("constitution")).get("rules"))


def read_record(payload: bytes) -> ParsedRecord:
    """Raises UnreadableRecord for what is too large, too deep or no JSON object, and nothing else."""
    exact = parse_record(payload)
    fields = printable(exact) if may_be_unprintable(payload) else exact
    request = as_object(fields.get("request"))
    question = as_object(as_object(request.get("questions")).get(NAME))
    options = _options(question.get("criteria"), _texts(fields.get("optionOrder")))
    return ParsedRecord(
        topic=_topic(fields.get("kind"), options),
        kind=_text(fields.get("kind")),
        subject=_text(fields.get("subject")),
        model=_text(fields.get("model")),
        answer=_text(fields.get("answer")),
        confidence_bps=_bps(fields.get("confidence")),
        question_type=_text(question.get("type")),
        instructions=_text(question.get("instructions")),
        options=options,
        state_text=_text(request.get("state")),
        pass_from=_whole(fields.get("passFrom")),
        tests={name: _text(fields[name]) for name in TESTS if name in fields},
        second=_member(fields["second"]) if fields.get("second") is not None else None,
        panel=_panel(as_object(fields["panel"])) if fields.get("panel") is not None else None,
        shadow=_member(fields["shadow"]) if fields.get("shadow") is not None else None,
        as_of_block=_whole(fields.get("asOfBlock")),
        fields=fields,
        exact=exact,
    )


def _topic(kind: object, options: Mapping[str, str]) -> Topic | None:
    if kind == "change" and "allow" in options:
        return Topic.APPLICATION
    return next((topic for topic in Topic if topic.kind == kind), None)


def _options(criteria: object, order: tuple[str, ...]) -> dict[str, str]:
    if isinstance(criteria, list):
        return {str(level): _text(text) for level, text in enumerate(criteria)}
    described = as_object(criteria)
    return {name: _text(described[name]) for name in (order if set(order) == described.keys() else described)}


def _state(text: str) -> dict[str, Any]:
    try:
        state = parse_object(text)
    except UnreadableRecord:
        return {}
    return as_object(printable(state)) if may_be_unprintable(text.encode()) else state


def _member(value: object) -> PanelMember:
    fields = as_object(value)
    return PanelMember(
        _text(fields.get("model")),
        _probabilities(fields.get("probabilities")),
        _bps(fields.get("paid")),
        _text(fields.get("reason")),
    )


def _panel(fields: Mapping[str, Any]) -> Panel:
    degraded, weights = as_object(fields.get("degraded")), _list(fields.get("weights"))
    return Panel(
        rule=_text(fields.get("rule")),
        rules=_probabilities(fields.get("rules")),
        judges=tuple(map(_member, _list(fields.get("judges")))),
        weights=tuple(weights)
        if all(type(weight) in (int, float) and weight >= 0 for weight in weights)
        else (),
        missing=_texts(degraded.get("missing")),
        bar_bps=_bps(degraded.get("bar")),
    )


def _receipts(fields: Mapping[str, Any]) -> dict[str, Any]:
    judges = _list(as_object(fields.get("panel")).get("judges"))
    members = {name: fields[name] for name in ("second", "shadow") if name in fields}
    members |= {f"panel.judges.{index}": judge for index, judge in enumerate(judges)}
    signed = {
        f"{name}.receipt": member["receipt"]
        for name, member in members.items()
        if "receipt" in as_object(member)
    }
    return {name: fields[name] for name in _RECEIPTS if name in fields} | signed


def _probabilities(value: object) -> dict[str, int]:
    given = as_object(value)
    valid = {name: bps for name, number in given.items() if (bps := _bps(number)) is not None}
    return valid if len(valid) == len(given) else {}


def _bps(value: Any) -> int | None:
    return to_bps(value) if type(value) in (int, float) and 0 <= value <= 1 + 1e-9 else None


def _whole(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _texts(value: object) -> tuple[str, ...]:
    return tuple(item for item in _list(value) if isinstance(item, str))


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
