"""The checks that need only a record. `governance.audit` adds those that need the chain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from decisions.canonical import UnreadableRecord, canonical, input_hash, payload_hash
from decisions.questions import wording
from decisions.questions.change import is_long_call
from decisions.questions.question import YES_AND_NO, Topic
from decisions.records import arithmetic
from decisions.records.reader import ParsedRecord, read_record
from decisions.records.verdicts import Check, CheckStatus, Verdict, verdict_of


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    # None when it could not be had or read.
    record: ParsedRecord | None = None

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.checks)

    def plus(self, *checks: Check) -> "Verification":
        return Verification((*self.checks, *checks), self.record)

    def as_json(self) -> dict[str, Any]:
        checks = [{"name": c.name, "status": c.status.value, "sentence": c.sentence} for c in self.checks]
        return {"verdict": self.verdict.value, "checks": checks}


def verify_record(
    payload: bytes,
    *,
    payload_hash: str | None = None,
    input_hash: str | None = None,
    may_be_withheld: bool = False,
    pass_from: int | None = None,
    ours: bool = False,
) -> Verification:
    """Never raises, whatever the bytes, and no sentence quotes the work.

    `may_be_withheld` is for the caller to take from the chain, never from the server that sent the record.
    `pass_from` is the brief's, where that is at hand. On a record that is `ours`, wording other than the
    spec's is a failure and not a note.
    """
    try:
        record = read_record(payload)
    except UnreadableRecord as error:
        return Verification((Check("readable", CheckStatus.FAIL, str(error)),))
    checks = [*_hashes(record, payload, payload_hash, input_hash, may_be_withheld), _form(record)]
    if checks[-1].status is CheckStatus.PASS:
        checks += arithmetic.checks(record, pass_from, ours=ours)
        checks += _wording_and_notes(record, ours=ours)
    return Verification(tuple(checks), record)


RECORD_HASH, INPUT_HASH = "record hash", "input hash"


def _hashes(
    record: ParsedRecord,
    payload: bytes,
    expected_payload: str | None,
    expected_input: str | None,
    may_be_withheld: bool,
) -> list[Check]:
    of_record = payload_hash(payload)
    if of_record != expected_payload:
        # A copy saved with indentation or a final newline is the same record.
        of_record = payload_hash(canonical(record.exact))
    of_input = input_hash(record.exact.get("request", {}))
    # A hash that matches shows that the marker is what was really delivered.
    if (
        record.looks_withheld
        and may_be_withheld
        and of_record != expected_payload
        and of_input != expected_input
    ):
        sentence = "The work is withheld, so this hash cannot be recomputed."
        return [Check(name, CheckStatus.WITHHELD, sentence) for name in (RECORD_HASH, INPUT_HASH)]
    return [
        _compared(RECORD_HASH, "record", of_record, expected_payload),
        _compared(INPUT_HASH, "request", of_input, expected_input),
    ]


def _compared(name: str, thing: str, found: str, expected: str | None) -> Check:
    said = f"The {thing} hashes to {found}"
    if expected is None:
        return Check(name, CheckStatus.SKIP, f"{said}. No hash was given to compare it with.")
    return Check.that(name, found == expected, f"{said}, as expected.", f"{said}, not {expected}.")


_TASK_ID = re.compile("[0-9]{1,78}")
_HASH = re.compile("0x[0-9a-fA-F]{64}")
_OPTIONS = {
    Topic.RULING: wording.RULING_OPTIONS,
    Topic.CHANGE: wording.CHANGE_OPTIONS,
    Topic.APPLICATION: wording.APPLICATION_OPTIONS,
}


def _form(record: ParsedRecord) -> Check:
    """The other checks are made only once this has passed."""
    lack = next((lack for lack, present in _parts(record) if not present), "")
    return Check.that("form", not lack, f"It is a complete {record.topic} record.", f"The record {lack}.")


def _wording_and_notes(record: ParsedRecord, *, ours: bool) -> Iterator[Check]:
    if _has_the_specs_wording(record):
        yield Check("wording", CheckStatus.PASS, "The question is the published one, word for word.")
    elif ours:
        yield Check("wording", CheckStatus.FAIL, "The question is not the published one.")
    else:
        yield Check(
            "wording", CheckStatus.NOTE, "The question differs from ours. Live wording has changed over time."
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
        yield Check("judge", CheckStatus.NOTE, "The practice judge answered. It is not Jev.")
    if record.shadow:
        yield Check("shadow", CheckStatus.NOTE, "A shadow judge answered too. It has no say.")
    if record.receipts:
        yield Check(
            "receipts",
            CheckStatus.NOTE,
            "The record holds enclave or payment receipts. They were not checked.",
        )


def _parts(record: ParsedRecord) -> Iterator[tuple[str, object]]:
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


def _has_the_specs_wording(record: ParsedRecord) -> bool:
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


def _by_code(record: ParsedRecord) -> Check:
    if record.topic is Topic.CHANGE and is_long_call(record.call):
        return Check(
            "judge",
            CheckStatus.NOTE,
            "Code kept the setting, because the call was too long to ask Jev about.",
        )
    return Check(
        "judge", CheckStatus.FAIL, "Code decided in Jev's place, which it may only for an overlong call."
    )
