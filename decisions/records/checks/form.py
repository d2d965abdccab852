"""Whether a record has the parts that it must, and says what its question says."""

import re
from collections.abc import Iterator

from decisions.questions import wording
from decisions.questions.change import is_long_call
from decisions.questions.question import YES_AND_NO, Topic
from decisions.records.checks.verdict import Check, Status
from decisions.records.reader import Record

_TASK_ID = re.compile("[0-9]{1,78}")
_HASH = re.compile("0x[0-9a-fA-F]{64}")
_OPTIONS = {
    Topic.RULING: wording.RULING_OPTIONS,
    Topic.CHANGE: wording.CHANGE_OPTIONS,
    Topic.APPLICATION: wording.APPLICATION_OPTIONS,
}


def complete(record: Record) -> Check:
    """The other checks are made only once this has passed."""
    lack = next((lack for lack, present in _parts(record) if not present), "")
    return Check.that("form", not lack, f"It is a complete {record.topic} record.", f"The record {lack}.")


def checks(record: Record, *, ours: bool) -> Iterator[Check]:
    if _has_the_specs_wording(record):
        yield Check("wording", Status.PASS, "The question is the published one, word for word.")
    elif ours:
        yield Check("wording", Status.FAIL, "The question is not the published one.")
    else:
        yield Check(
            "wording", Status.NOTE, "The question differs from ours. Live wording has changed over time."
        )
    if "optionOrder" in record.fields:
        yield Check.that(
            "option order",
            record.fields["optionOrder"] == list(record.options),
            "The published order names each option once.",
            "The published order does not name exactly the options offered.",
        )
    if record.by_code:
        yield _by_code(record)
    if record.by_practice_judge:
        yield Check("judge", Status.NOTE, "The practice judge answered. It is not Jev.")
    if record.shadow:
        yield Check("shadow", Status.NOTE, "A shadow judge answered too. It has no say.")
    if record.receipts:
        yield Check(
            "receipts", Status.NOTE, "The record holds enclave or payment receipts. They were not checked."
        )


def _parts(record: Record) -> Iterator[tuple[str, object]]:
    topic = record.topic
    yield "has no known kind", topic
    yield (
        "has no subject of its kind",
        (_HASH if record.kind == "change" else _TASK_ID).fullmatch(record.subject),
    )
    yield "names no model", record.model or record.jev_is_missing
    yield "has no confidence from 0 to 1", record.confidence_bps is not None
    yield "has no request with a state", record.state
    yield (
        "has no question of its kind",
        record.question_type == ("score" if topic is Topic.GRADE else "choice"),
    )
    yield "offers fewer than two options", len(record.options) >= 2
    if topic in _OPTIONS:
        yield "offers other options than its kind has", record.options.keys() == set(YES_AND_NO[topic])
    yield "has no instructions", record.instructions
    yield "gives another question than its request asks", record.fields.get("question") == record.instructions
    is_an_answer = record.answer in record.options if topic is Topic.HIRE else record.yes is not None
    yield "has an answer that its question does not have", is_an_answer
    if topic is Topic.GRADE and "passFrom" in record.fields:
        yield "has a passFrom that is no level", record.pass_from in range(len(record.options))


def _has_the_specs_wording(record: Record) -> bool:
    if record.topic in _OPTIONS and record.options != _OPTIONS[record.topic]:
        return False
    state, both = record.state, (False, True)
    run = state.get("execution")
    notes = {"execution": run is not None, "checks": isinstance(run, dict) and "checks" in run}
    match record.topic:
        case Topic.HIRE:
            allowed = [wording.hire(new_workers=new, applications="applications" in state) for new in both]
        case Topic.GRADE:
            allowed = [wording.grade(reference="reference" in state, **notes)]
        case Topic.RULING:
            allowed = [wording.ruling(by_poster=by, accepted=grade, **notes) for by in both for grade in both]
        case _:
            allowed = [wording.CHANGE if record.topic is Topic.CHANGE else wording.APPLICATION]
    return record.instructions in allowed


def _by_code(record: Record) -> Check:
    if record.topic is Topic.CHANGE and is_long_call(record.call):
        return Check(
            "judge", Status.NOTE, "Code kept the setting, because the call was too long to ask Jev about."
        )
    return Check("judge", Status.FAIL, "Code decided in Jev's place, which it may only for an overlong call.")
