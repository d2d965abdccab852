"""The checks that need only a record. `governance.audit` adds those that need the chain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from decisions.canonical import UnreadableRecord, as_object, canonical, input_hash, payload_hash
from decisions.documents.brief import Brief
from decisions.keccak import keccak_hex
from decisions.questions import wording, work
from decisions.questions.change import is_long_call
from decisions.questions.question import TESTS, YES_AND_NO, Topic
from decisions.records import arithmetic, brief_tests
from decisions.records.publishing import leaked_fields
from decisions.records.reader import ParsedRecord, read_record
from decisions.records.verdicts import Check, CheckStatus, OutageCause, Verdict, verdict_of

RECORD_HASH, INPUT_HASH = "record hash", "input hash"
_JUDGE_EVIDENCE = ("model", "probabilities", "requestHash", "receipt")
_HASH = re.compile("0x[0-9a-fA-F]{64}")
_OPTIONS = {
    Topic.RULING: wording.RULING_OPTIONS,
    Topic.CHANGE: wording.CHANGE_OPTIONS,
    Topic.APPLICATION: wording.APPLICATION_OPTIONS,
}


@dataclass(frozen=True)
class Verification:
    """The checks that were made on one decision."""

    checks: tuple[Check, ...]
    # None when it could not be had or read.
    record: ParsedRecord | None = None

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.checks)

    @property
    def cause(self) -> OutageCause | None:
        """Why the verdict is `unverified`, if it is."""
        causes = {check.cause for check in self.checks} if self.verdict is Verdict.UNVERIFIED else ()
        return next((cause for cause in OutageCause if cause in causes), None)

    def plus(self, *checks: Check) -> "Verification":
        return Verification((*self.checks, *checks), self.record)

    def as_json(self) -> dict[str, Any]:
        checks = [{"name": c.name, "status": c.status.value, "sentence": c.sentence} for c in self.checks]
        return {"verdict": self.verdict.value, "cause": self.cause, "checks": checks}


def verify_record(
    payload: bytes,
    *,
    payload_hash: str | None = None,
    input_hash: str | None = None,
    uri_fragment: str = "",
    may_be_withheld: bool = False,
    brief: Brief | None = None,
    outside_work: bool = False,
    ours: bool = False,
) -> Verification:
    """Make every check that needs only the record.

    Never raises, whatever the bytes, and no sentence quotes the work.

    `may_be_withheld` is for the caller to take from the chain, never from the server that sent the record.
    `uri_fragment` follows the `#` of the record's address on chain. `brief` is the posted one, where that is
    at hand. On a record that is `ours`, wording other than the spec's is a failure and not a note.
    """
    try:
        record = read_record(payload)
    except UnreadableRecord as error:
        return Verification((Check("readable", CheckStatus.FAIL, str(error)),))
    checks = _hashes(record, payload, payload_hash, input_hash, may_be_withheld)
    is_withheld = checks[0].status is CheckStatus.WITHHELD
    checks.append(_evidence(record, input_hash, uri_fragment, is_withheld))
    if is_withheld:
        checks.append(_nothing_leaks(record))
    checks.append(_form(record, outside_work))
    if checks[-1].status is CheckStatus.PASS:
        pass_from = work.pass_from(brief) if brief and record.topic is Topic.GRADE else None
        checks += arithmetic.checks(record, pass_from, ours=ours, outside_work=outside_work)
        if record.topic and record.topic.judges_work:
            # In outside work, a key block is plain text.
            seal = None if outside_work else brief_tests.seal_of(brief.text if brief else record.brief)
            checks += brief_tests.sealed_key(record, seal)
        checks += _wording_and_notes(record, ours=ours)
    return Verification(tuple(checks), record)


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


def evidence_hashes(record: ParsedRecord, request_hash: str) -> dict[int, str]:
    """The hash of what the brain vouches for, by version. Withholding changes none of what it covers."""
    fields = record.exact
    panel, listed = as_object(fields.get("panel")), as_object(fields.get("panel")).get("judges")
    others = [*([fields["second"]] if record.second else []), *(listed if isinstance(listed, list) else [])]
    judges = [{name: fields.get(name) for name in ("model", "probabilities")}]
    judges += [{name: as_object(judge).get(name) for name in _JUDGE_EVIDENCE} for judge in others]
    first = {
        "input": request_hash.lower(),
        "judges": judges,
        "payments": fields.get("payments") or [],
        "versions": fields.get("versions"),
    }
    second = first | {"version": 2} | {name: fields[name] for name in ("passFrom", *TESTS) if name in fields}
    if record.panel:
        covered = ("rule", "weights", "degraded") if record.panel.rule == "weighted" else ("rule", "degraded")
        second["panel"] = {name: panel[name] for name in covered if name in panel}
    return {1: keccak_hex(canonical(first)), 2: keccak_hex(canonical(second))}


def _evidence(record: ParsedRecord, request_hash: str | None, fragment: str, is_withheld: bool) -> Check:
    name, stated = "evidence", str(record.fields.get("evidence")).lower()
    if not fragment and record.fields.get("evidence") is None:
        return Check(name, CheckStatus.SKIP, "Neither the record nor its address names an evidence hash.")
    if fragment and not (_HASH.fullmatch(stated) and fragment.lower() == f"evidence={stated}"):
        return Check(name, CheckStatus.FAIL, "The record's address on chain names other evidence.")
    if record.fields.get("versions") is None:
        return Check(name, CheckStatus.FAIL, "The record names an evidence hash, and lacks its versions.")
    if request_hash is None and is_withheld:
        return Check(name, CheckStatus.SKIP, "The work is withheld, and no input hash was given.")
    hashes = evidence_hashes(record, request_hash or input_hash(record.exact.get("request", {})))
    version = next((version for version, rebuilt in hashes.items() if rebuilt == stated), None)
    return Check.that(
        name,
        version is not None,
        f"The evidence hash (version {version}) follows from the judges, payments and versions.",
        "The evidence hash does not follow from the record's judges, payments and versions.",
    )


def _nothing_leaks(record: ParsedRecord) -> Check:
    leaked = leaked_fields(record.state)
    return Check.that(
        "withheld copy",
        not leaked,
        "The copy hides all of the work.",
        f"The copy is withheld, yet shows {', '.join(leaked)}.",
    )


def _form(record: ParsedRecord, outside_work: bool) -> Check:
    """The other checks are made only once this has passed."""
    lack = next((lack for lack, present in _parts(record, outside_work) if not present), "")
    return Check.that("form", not lack, f"It is a complete {record.topic} record.", f"The record {lack}.")


def _wording_and_notes(record: ParsedRecord, *, ours: bool) -> Iterator[Check]:
    if record.fields.get("question") != record.instructions:
        sentence = "The record's `question` is not the one in its request, which is what the judge was asked."
        yield Check("wording", CheckStatus.FAIL if ours else CheckStatus.NOTE, sentence)
    elif _has_the_specs_wording(record):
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


def _parts(record: ParsedRecord, outside_work: bool) -> Iterator[tuple[str, object]]:
    topic = record.topic
    yield "has no known kind", topic
    is_subject = (
        _HASH.fullmatch(record.subject) if record.kind == "change" else record.subject_number is not None
    )
    yield "has no subject of its kind", is_subject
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
    is_an_answer = record.answer in record.options if topic is Topic.HIRE else record.yes is not None
    yield "has an answer that its question does not have", is_an_answer
    if outside_work:
        yield "has no passFrom above its lowest level", record.pass_from in range(1, len(record.options))
    elif topic is Topic.GRADE and "passFrom" in record.fields:
        yield "has a passFrom that is no level", record.pass_from in range(len(record.options))


def _has_the_specs_wording(record: ParsedRecord) -> bool:
    if record.topic in _OPTIONS and record.options != _OPTIONS[record.topic]:
        return False
    state, both = record.state, (False, True)
    match record.topic:
        case Topic.HIRE:
            allowed = [wording.hire(new_workers=new, applications="applications" in state) for new in both]
        case Topic.GRADE:
            allowed = [wording.grade(state)]
        case Topic.RULING:
            allowed = [wording.ruling(state, by_poster=by, accepted=grade) for by in both for grade in both]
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
