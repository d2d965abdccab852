"""The two questions about delivered work: its grade, and the ruling on a dispute or an appeal."""

from dataclasses import asdict
from typing import Any

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.jev import size
from decisions.jev.request import Choice, Request, Score
from decisions.questions import wording
from decisions.questions.question import NAME, Question, Topic

_NO_EVIDENCE = Evidence()


def grade_question(
    brief: Brief, result: str, evidence: Evidence = _NO_EVIDENCE, *, reference: str | None = None
) -> Question:
    """`reference` is a house task's answer key."""
    state = {"task": {"brief": brief.full_text}, **_delivery(result, evidence)}
    if reference is not None:
        state["reference"] = reference
    instructions = wording.grade(reference=reference is not None, **_notes(evidence))
    request = Request.about(state, {NAME: Score(instructions, brief.levels[::-1])})
    return Question(Topic.GRADE, request, {"passFrom": pass_from(brief), **_tests(evidence)})


def ruling_question(
    brief: Brief, result: str, evidence: Evidence = _NO_EVIDENCE, *, by_poster: bool, accepted: bool
) -> Question:
    """`by_poster` says who disputed, and `accepted` how the work was graded. An appeal asks the same."""
    task = {"brief": brief.full_text, "levels": brief.levels, "paidLevels": brief.paid_levels}
    instructions = wording.ruling(by_poster=by_poster, accepted=accepted, **_notes(evidence))
    choice = Choice(instructions, wording.RULING_OPTIONS)
    request = Request.about({"task": task, **_delivery(result, evidence)}, {NAME: choice})
    return Question(Topic.RULING, request, _tests(evidence))


def pass_from(brief: Brief) -> int:
    """The lowest paid level, counted from the lowest as the question counts."""
    return len(brief.levels) - 1 - brief.pass_index


def room_for_result(brief: Brief) -> int:
    """About how many bytes of work Jev could read beside this brief, in a ruling as well as in the grade."""
    return size.room_in_bytes(ruling_question(brief, "", by_poster=True, accepted=True).request)


def _delivery(result: str, evidence: Evidence) -> dict[str, Any]:
    if evidence.execution is None:
        return {"result": result}
    run = {name: value for name, value in asdict(evidence.execution).items() if value is not None}
    return {"result": result, "execution": {"language": "python", **run}}


def _notes(evidence: Evidence) -> dict[str, bool]:
    run = evidence.execution
    return {"execution": run is not None, "checks": run is not None and run.checks is not None}


def _tests(evidence: Evidence) -> dict[str, str]:
    outcomes = {"checks": evidence.checks, "shape": evidence.shape, "key": evidence.key}
    return {name: outcome for name, outcome in outcomes.items() if outcome}
