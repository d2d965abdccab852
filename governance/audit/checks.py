"""Checks a record against the chain. No sentence here quotes a record, so none reveals withheld work."""

from collections.abc import Iterator

from decisions.canonical import UnreadableRecord
from decisions.documents.brief import Brief
from decisions.documents.result import accepted_hashes
from decisions.questions.figures import usdg
from decisions.questions.question import Topic
from decisions.records import brief_tests
from decisions.records.reader import ParsedRecord, read_record
from decisions.records.verdicts import Check, CheckStatus
from decisions.records.verification import RECORD_HASH, Verification, verify_record
from governance.archive.sealed import LONGEST_HOLD
from governance.audit import offers, statements
from governance.audit.facts import (
    NO_TASK,
    DecisionFacts,
    Missing,
    OutsideWork,
    RecordCopy,
    differs_from_event,
    outside_subjects,
)
from governance.chain.calls import Undecodable
from governance.chain.identifiers import NO, YES, model_id, word
from governance.chain.units import percent
from governance.constitution.decoding import call_from_state
from governance.constitution.rules import hash_of_rules
from governance.constitution.versions import in_force
from governance.mirror.fold import DecodedEvent
from governance.models import Decision, Task
from governance.models.decisions import Kind

THRESHOLD, WITHHOLDING = "threshold", "withholding"
LAG = 600
"""Seconds that another brain may take to notice that work has become public."""


def verify(facts: DecisionFacts) -> Verification:
    """Every check. Never raises, whatever the record holds."""
    decision, copy = facts.decision, facts.copy
    on_chain = (_event(facts), _threshold(facts))
    if isinstance(copy, Missing):
        return Verification((copy.check(RECORD_HASH), *on_chain))
    outside = _outside_work(decision, copy) if facts.task is None else None
    alone = verify_record(
        copy.body,
        payload_hash=decision.payload_hash,
        input_hash=decision.input_hash,
        may_be_withheld=copy.withheld_at is not None,
        uri_fragment=facts.payload_uri.partition("#")[2],
        brief=facts.brief if isinstance(facts.brief, Brief) else None,
        outside_work=outside is not None,
        ours=facts.ours,
    )
    record = alone.record
    against = _against_the_chain(record, facts, copy, outside) if record and record.topic else ()
    return alone.plus(*against, *on_chain, *_withholding(facts, copy, record, outside))


def _outside_work(decision: Decision, copy: RecordCopy) -> OutsideWork | None:
    try:
        number = read_record(copy.body).subject_number
    except UnreadableRecord:
        return None
    if decision.kind != Kind.GRADE or number is None:
        return None
    return outside_subjects(number).get(decision.subject)


def _event(facts: DecisionFacts) -> Check:
    if isinstance(facts.logged, Missing):
        return facts.logged.check("event")
    return Check.that(
        "event",
        not differs_from_event(facts.decision, facts.logged),
        "The Recorded event agrees with what the decision log holds.",
        "The Recorded event differs from what the decision log holds.",
    )


def _withholding(
    facts: DecisionFacts, copy: RecordCopy, record: ParsedRecord | None, outside: OutsideWork | None
) -> Iterator[Check]:
    name, task = WITHHOLDING, facts.task
    if facts.private:
        held = "" if copy.withheld_at is not None else " The checks above were made on our own whole copy."
        yield Check(name, CheckStatus.WITHHELD, f"The chain shows that the work is private.{held}")
    elif copy.withheld_at is None:
        return
    elif outside:
        yield _outside_withholding(facts, outside)
    elif task is None or task.revealed_at is None:
        yield Check(
            name, CheckStatus.FAIL, "The brain withholds work that the chain does not show is private."
        )
    elif record and _may_hold_sealed(facts, task, record, copy.withheld_at):
        yield Check(
            name, CheckStatus.WITHHELD, "The ruling shows what was sealed, which may still be secret."
        )
    elif copy.withheld_at <= task.revealed_at + LAG:
        yield Check(
            name,
            CheckStatus.WITHHELD,
            "The work has only just become public, and the brain still withholds it.",
        )
    else:
        yield Check(name, CheckStatus.FAIL, "The brain withholds work that the chain shows is public.")


def _may_hold_sealed(facts: DecisionFacts, task: Task, record: ParsedRecord, withheld_at: int) -> bool:
    """Whether this rules on a sealed refusal, and was withheld while a brain may keep its seal secret."""
    unsealed = facts.decision.kind == Kind.RULING and "unsealed" in record.state and not task.accepted
    if not unsealed or (isinstance(facts.brief, Brief) and not facts.brief.seal):
        return False
    return not task.is_settled or withheld_at <= task.changed_at + LONGEST_HOLD + LAG


def _outside_withholding(facts: DecisionFacts, outside: OutsideWork) -> Check:
    decision, threshold = facts.decision, facts.grade_threshold_bps
    if outside is OutsideWork.ACP:
        reason = "The work of an ACP grade is always private."
    elif not decision.is_yes:
        reason = "The paid grade rejected the work, so it is private."
    elif not threshold:
        reason = "The work may be private: the chain does not give this old board's grade threshold."
    elif decision.confidence_bps < threshold:
        reason = f"The paid grade is under the threshold of {percent(threshold)}, so the work is private."
    else:
        return Check(WITHHOLDING, CheckStatus.FAIL, "The brain withholds work that its paid grade accepted.")
    return Check(WITHHOLDING, CheckStatus.WITHHELD, reason)


def _against_the_chain(
    record: ParsedRecord, facts: DecisionFacts, copy: RecordCopy, outside: OutsideWork | None
) -> Iterator[Check]:
    decision = facts.decision
    same_kind = decision.kind in Kind.values and record.kind == Kind(decision.kind).name.lower()
    yield Check.that(
        "kind", same_kind, f"It is a {record.kind} on chain too.", "On chain it is of another kind."
    )
    if not same_kind:
        return
    yield _subject(record, facts, outside)
    answer = (
        model_id(record.answer)
        if record.topic is Topic.HIRE
        else {True: YES, False: NO, None: ""}[record.yes]
    )
    yield Check.that(
        "answer", answer == decision.answer, "The chain holds this answer.", "The chain holds another answer."
    )
    held = f"The chain holds a confidence of {percent(decision.confidence_bps)}"
    yield Check.that(
        "confidence",
        record.confidence_bps == decision.confidence_bps,
        f"{held}, as the record does.",
        f"{held}, and the record another.",
    )
    yield from _step_asked(record, decision)
    if decision.kind == Kind.CHANGE:
        yield _call(record, facts)
        if record.topic is Topic.CHANGE:
            yield _constitution(record, facts)
    elif facts.task is None:
        yield NO_TASK.check("brief")
        if outside:
            yield from brief_tests.tests_of_outside_work(record, may_run_checks=outside is OutsideWork.PAID)
    else:
        yield from _on_task(record, facts, facts.task, copy)


def _subject(record: ParsedRecord, facts: DecisionFacts, outside: OutsideWork | None) -> Check:
    if outside:
        return Check("subject", CheckStatus.PASS, f"On chain it is the same {outside} of outside work.")
    subject, number, contracts = facts.decision.subject, record.subject_number, facts.contracts
    if facts.decision.kind == Kind.CHANGE:
        agrees = record.subject.lower() == subject
    elif number is None:
        agrees = False
    else:
        # How the oldest sets made a subject is not published, so there the bare id is taken too.
        is_bare_id = not contracts.features.known_getters and subject == word(number)
        agrees = is_bare_id or subject == contracts.task_subject(number)
    return Check.that(
        "subject", agrees, "It is about the same thing on chain.", "On chain it is about another."
    )


def _step_asked(record: ParsedRecord, decision: Decision) -> Iterator[Check]:
    if isinstance(asked := record.fields.get("asked"), dict):
        # Until it is applied, the chain does not tell a ruling from an appeal.
        stage_agrees = decision.applied_event is None or asked.get("stage") == decision.stage
        yield Check.that(
            "question",
            asked.get("subject") == decision.subject and stage_agrees,
            "It was asked for this step.",
            "It was asked for another step.",
        )


def _call(record: ParsedRecord, facts: DecisionFacts) -> Check:
    """The call's bytes are rebuilt from the record, so one that was never queued can be checked too."""
    name, contracts = "change", facts.contracts
    try:
        call = call_from_state(record.call, contracts)
    except Undecodable:
        was_queued = any(event.name == "Queued" for event in facts.applied)
        if facts.ours or (was_queued and contracts.features.known_getters):
            return Check(name, CheckStatus.FAIL, "The call shown to the judge fits no known function.")
        return Check(
            name, CheckStatus.SKIP, "The call shown to the judge is to a function that we do not know."
        )
    return Check.that(
        name,
        contracts.change_subject(call.target, call.data) == facts.decision.subject,
        "The call shown to the judge is the only one that this decision can queue.",
        "The judge was shown one call, and this decision is about another.",
    )


# An amendment can be mined between the brain's last check and its record.
_AMENDMENT_RACE = 60


def _constitution_on_chain(record: ParsedRecord, facts: DecisionFacts) -> Check:
    name, decision, sent = "constitution", facts.decision, list(record.constitution_rules)
    version = in_force(facts.versions, decision.first_event)
    if version is None:
        return Check(name, CheckStatus.SKIP, "The node did not give the constitution in force at its block.")
    then = f"version {version.version}, which was in force at its block"
    if sent == version.rules:
        return Check(name, CheckStatus.PASS, f"The rules sent are those of {then}.")
    before = in_force(facts.versions, version.position)
    if (
        before
        and sent == before.rules
        and decision.recorded_at <= (version.first_used_at or 0) + _AMENDMENT_RACE
    ):
        return Check(name, CheckStatus.NOTE, f"It was asked moments before {then}, and is held to that.")
    return Check(name, CheckStatus.FAIL, f"The rules sent are not those of {then}.")


def _constitution(record: ParsedRecord, facts: DecisionFacts) -> Check:
    if facts.contracts.features.amendments:
        return _constitution_on_chain(record, facts)
    if hash_of_rules(list(record.constitution_rules)) in facts.known_rules:
        return Check(
            "constitution", CheckStatus.PASS, "The rules sent are a known version of the constitution."
        )
    status = CheckStatus.FAIL if facts.ours else CheckStatus.NOTE
    return Check("constitution", status, "The rules sent are no version of the constitution known before.")


def _on_task(record: ParsedRecord, facts: DecisionFacts, task: Task, copy: RecordCopy) -> Iterator[Check]:
    brief, shown = facts.brief, record.state.get("task")
    shown = shown if isinstance(shown, dict) else {}
    if isinstance(brief, Missing):
        yield brief.check("brief")
    else:
        yield Check.that(
            "brief",
            record.brief == brief.full_text or (not facts.ours and record.brief == brief.text),
            "The judge was given the brief that was posted.",
            "The judge was given another brief than the one that was posted.",
        )
    if record.topic is Topic.HIRE:
        if shown.get("bounty") != usdg(task.bounty):
            status = CheckStatus.FAIL if facts.ours else CheckStatus.NOTE
            yield Check("bounty", status, "The judge was not told the task's bounty in the published form.")
        yield from offers.checks(record, facts, task)
        return
    yield from brief_tests.tests_of_task(record, brief.text if isinstance(brief, Brief) else record.brief)
    if "key" in record.tests and "key" not in record.state and not task.house:
        yield Check("key", CheckStatus.FAIL, "The record gives an outcome for a key that it shows nobody.")
    yield brief.check("levels") if isinstance(brief, Missing) else _levels(record, shown, brief, facts.ours)
    yield from statements.checks(record, task, withheld=copy.withheld_at is not None)
    if copy.withheld_at is not None:
        yield Check("result", CheckStatus.WITHHELD, "The work is withheld, so it cannot be hashed.")
    else:
        yield Check.that(
            "result",
            task.result_hash in accepted_hashes(record.result),
            "The text that was judged is the text that was delivered.",
            "The text that was judged is not the text that was delivered.",
        )


def _levels(record: ParsedRecord, shown: dict[str, object], brief: Brief, ours: bool) -> Check:
    if record.topic is Topic.GRADE:
        agrees = tuple(record.options.values()) == brief.levels[::-1]
    elif "levels" not in shown and not ours:
        return Check("levels", CheckStatus.NOTE, "This ruling's request lists no levels.")
    else:
        agrees = (shown.get("levels"), shown.get("paidLevels")) == (
            list(brief.levels),
            list(brief.paid_levels),
        )
    return Check.that(
        "levels",
        agrees,
        "The levels are the brief's, in the right order.",
        "The levels are not the brief's, or not in its order.",
    )


def _threshold(facts: DecisionFacts) -> Check:
    decision = facts.decision
    if not facts.applied:
        return Check(THRESHOLD, CheckStatus.SKIP, "No contract has applied this decision.")
    if not decision.threshold_bps:
        return Check(THRESHOLD, CheckStatus.SKIP, "The chain's events do not give the threshold.")
    confident = decision.confidence_bps >= decision.threshold_bps
    compared = (
        f"{percent(decision.confidence_bps)} {'meets' if confident else 'is under'} the threshold of"
        f" {percent(decision.threshold_bps)}"
    )
    if all(_follows(event, facts, confident) for event in facts.applied):
        return Check(THRESHOLD, CheckStatus.PASS, f"{compared}, and the contract acted accordingly.")
    # An old set may have moved its threshold by an event that we cannot read.
    status = CheckStatus.FAIL if facts.contracts.features.known_getters else CheckStatus.NOTE
    return Check(THRESHOLD, status, f"{compared}, but the contract acted otherwise.")


def _follows(event: DecodedEvent, facts: DecisionFacts, confident: bool) -> bool:
    decision, args = facts.decision, event.args
    match event.name:
        case "WorkerHired":
            return confident and args["model"] == decision.answer
        case "HireHeld":
            return not confident or decision.answer == NO
        case "WorkGraded" | "Settled":
            return args.get("accepted", args.get("adopted")) is (confident and decision.is_yes)
        case "Queued":
            # It is queued at the threshold of that moment, which need not be its proposal's.
            return decision.is_yes and (confident or facts.proposal is not None)
        case _ if confident:
            return bool(args["confident"]) and args["paid"] == decision.is_yes
        case "Ruled" if facts.task:
            return not args["confident"] and args["paid"] == facts.task.accepted
        case _:
            return not args["confident"] and not args.get("overturned")
