"""The two questions about delivered work: its grade, and the ruling on a dispute or an appeal."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence, Execution, FailedTest
from decisions.documents.statements import Statement
from decisions.jev import size
from decisions.jev.request import Choice, Request, Score
from decisions.questions import wording
from decisions.questions.question import NAME, Question, Topic
from decisions.text import cut

_NO_EVIDENCE = Evidence()
# How much of what was sealed a ruling shows, so that Jev still has room for the work.
_SHOWN_TESTS = 5
_SHOWN_ANSWER = 10_000


def grade_question(
    brief: Brief, result: str, evidence: Evidence = _NO_EVIDENCE, *, reference: str | None = None
) -> Question:
    """`reference` is a house task's answer key."""
    state = {"task": {"brief": brief.full_text}, **_delivery(result, evidence)}
    if reference is not None:
        state["reference"] = reference
    request = Request.about(state, {NAME: Score(wording.grade(state), brief.levels[::-1])})
    return Question(Topic.GRADE, request, {"passFrom": pass_from(brief), **_tests(evidence)})


def ruling_question(
    brief: Brief,
    result: str,
    evidence: Evidence = _NO_EVIDENCE,
    *,
    by_poster: bool,
    accepted: bool,
    failed_tests: Sequence[FailedTest] = (),
    sealed_answer: str | None = None,
    statements: Sequence[Statement] = (),
) -> Question:
    """`by_poster` says who disputed, and `accepted` how the work was graded. An appeal asks the same.

    `statements` are all that the two sides have signed so far, in order.

    If the work was refused by sealed material alone, Jev is shown the `failed_tests` or the `sealed_answer`,
    and code does not overrule it. In any other case those two are not used.
    """
    task = {"brief": brief.full_text, "levels": brief.levels, "paidLevels": brief.paid_levels}
    state: dict[str, Any] = {"task": task}
    if unsealed := _unsealed(evidence, failed_tests, sealed_answer):
        state["unsealed"] = unsealed
        evidence = replace(evidence, sealed=None, key=None, key_match=None)
    state |= _delivery(result, evidence)

    def hearing(heard: Sequence[Statement], otherwise: Question | None) -> Question:
        said = [{"kind": each.kind, "by": each.by, "text": each.text} for each in heard]
        signed = [_given(signature=each.signature, byContract=each.by_contract or None) for each in heard]
        told = state | _given(statements=said or None)
        choice = Choice(wording.ruling(told, by_poster=by_poster, accepted=accepted), wording.RULING_OPTIONS)
        fields = _given(signatures=signed or None, statementsLeftOut=len(statements) - len(heard) or None)
        return Question(
            Topic.RULING, Request.about(told, {NAME: choice}), _tests(evidence) | fields, otherwise
        )

    unheard = hearing((), None)
    heard = hearing(statements, unheard) if statements else unheard
    poster, model = ([each for each in statements if each.by == side] for side in ("poster", "model"))
    if poster and model and size.fits(heard.request):
        # If the provider refuses one side's text, that side alone goes unheard. If there is no room, both do.
        return hearing(statements, hearing(poster, hearing(model, unheard)))
    return heard


def pass_from(brief: Brief) -> int:
    """The lowest paid level, counted from the lowest as the question counts."""
    return len(brief.levels) - 1 - brief.pass_index


def room_for_result(brief: Brief) -> int:
    """About how many bytes of work Jev could read beside this brief, in a ruling as well as in the grade."""
    return size.room_in_bytes(ruling_question(brief, "", by_poster=True, accepted=True).request)


def _unsealed(evidence: Evidence, failed_tests: Sequence[FailedTest], answer: str | None) -> dict[str, Any]:
    if not evidence.refused_by_sealed_alone:
        return {}
    if evidence.sealed == "failed" and failed_tests:
        shown = [asdict(test) for test in failed_tests[:_SHOWN_TESTS]]
        return {"failedTests": shown, "failedTestCount": len(failed_tests)}
    # The answer is shown without its salt, since no record may hold the key itself.
    return {"expectedAnswer": cut(answer, _SHOWN_ANSWER)} if evidence.key == "failed" and answer else {}


def _delivery(result: str, evidence: Evidence) -> dict[str, Any]:
    match = evidence.key_match
    return _given(
        result=result,
        execution=evidence.execution and _execution(evidence.execution),
        key=match and asdict(match) | {"outcome": evidence.key},
        houseKey=None if match else evidence.key,
        sealedTests=evidence.sealed,
    )


def _execution(run: Execution) -> dict[str, Any]:
    return _given(
        language=run.language,
        outcome=run.outcome,
        output=run.output,
        error=run.error,
        checks=run.checks,
        ran=run.ran,
        leftOut=None if run.ran is None else [asdict(block) for block in run.left_out],
    )


def _tests(evidence: Evidence) -> dict[str, Any]:
    """Failed sealed tests fail `checks` too, which is a refusal that BrainChain's verifier knows."""
    return _given(
        checks="failed" if evidence.sealed == "failed" else evidence.checks,
        shape=evidence.shape,
        key=evidence.key,
        sealedTests=evidence.sealed,
        sandbox=evidence.sandbox,
    )


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
