"""The ways in which a case can be graded. Each is asked the brain's own grade question, afresh."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from decisions.advice.cascade.answers import AnswerSource
from decisions.advice.cascade.asking import decide
from decisions.calls import Failure, total_cost
from decisions.chat.client import default_provider
from decisions.generative import SecondGrade, ask_grader
from decisions.jev import client
from decisions.jev.answers import Outcome
from decisions.jev.basis_points import to_bps
from decisions.jev.endpoints import configured_endpoint, judge_name
from decisions.questions import confidence
from decisions.questions.question import NAME, Question


class JudgeKind(StrEnum):
    """The ways of grading that `evaluate` can measure."""

    JEV = "jev"
    GENERATIVE = "generative"
    PANEL = "panel"
    CASCADE = "cascade"


@dataclass(frozen=True)
class JudgeGrade:
    """One judge's grade of one case, whether or not the work passed its checks."""

    latency_ms: int
    cost_nano_usd: int | None
    # None when it gave no answer, and `problem` says why.
    accepts: bool | None = None
    # None for an answer that came with no probabilities.
    paid_bps: int | None = None
    # None for a judge that has nothing to fall back on.
    fell_back: bool | None = None
    models: tuple[str, ...] = ()
    problem: str = ""


def available() -> list[JudgeKind]:
    """The judges that the settings allow."""
    has_jev, has_chat = configured_endpoint() is not None, default_provider() is not None
    needs = {JudgeKind.JEV: has_jev, JudgeKind.GENERATIVE: has_chat}
    return [judge for judge in JudgeKind if needs.get(judge, has_jev and has_chat)]


def identity(judge: JudgeKind) -> dict[str, object]:
    """What a report calls the judge. Only TypeSafe's and OpenRouter's endpoints count as Jev."""
    endpoint = configured_endpoint()
    if judge is JudgeKind.GENERATIVE or endpoint is None:
        return {"judge": judge.value, "label": "The generative judge", "from_jev": False}
    name, is_jev = judge_name(endpoint.provider), endpoint.provider.is_jev
    labels = {
        JudgeKind.JEV: name,
        JudgeKind.PANEL: f"{name} and the generative judge, by the median",
        JudgeKind.CASCADE: f"{name}, falling back on the generative judge",
    }
    key = endpoint.provider.value if judge is JudgeKind.JEV and not is_jev else judge.value
    return {"judge": key, "label": labels[judge], "from_jev": is_jev}


def grades(question: Question, judges: Collection[JudgeKind]) -> dict[JudgeKind, JudgeGrade]:
    """Each judge's grade of the case.

    The panel reuses the two answers that it is made of, so that the three can be compared case by case.
    """
    found = {}
    if JudgeKind.JEV in judges or JudgeKind.PANEL in judges:
        first = client.ask(question.request, budget=90, tries=3)
        found[JudgeKind.JEV] = _jev(question, first)
    if JudgeKind.GENERATIVE in judges or JudgeKind.PANEL in judges:
        second = ask_grader(question)
        found[JudgeKind.GENERATIVE] = _generative(question, second)
    if JudgeKind.PANEL in judges:
        found[JudgeKind.PANEL] = _panel(found[JudgeKind.JEV], found[JudgeKind.GENERATIVE])
    if JudgeKind.CASCADE in judges:
        found[JudgeKind.CASCADE] = _cascade(question)
    return {judge: found[judge] for judge in judges}


def _jev(question: Question, outcome: Outcome) -> JudgeGrade:
    if isinstance(outcome, Failure):
        return JudgeGrade(outcome.elapsed_ms, outcome.cost_nano_usd, problem=outcome.message)
    paid = to_bps(question.conclude(outcome).fields["jevPaid"])
    return JudgeGrade(
        outcome.elapsed_ms, outcome.cost_nano_usd, paid >= confidence.EVEN, paid, models=(outcome.model,)
    )


def _generative(question: Question, second: SecondGrade) -> JudgeGrade:
    if not second.opinion.probabilities:
        return JudgeGrade(second.elapsed_ms, second.cost_nano_usd, problem=second.problem)
    paid = confidence.paid_probability(second.opinion.probabilities, _paid_levels(question))
    models = (second.opinion.model,)
    return JudgeGrade(second.elapsed_ms, second.cost_nano_usd, paid >= confidence.EVEN, paid, models=models)


def _panel(first: JudgeGrade, second: JudgeGrade) -> JudgeGrade:
    latency = first.latency_ms + second.latency_ms
    cost = total_cost([first.cost_nano_usd, second.cost_nano_usd])
    degraded = second.paid_bps is None
    if first.paid_bps is None:
        return JudgeGrade(latency, cost, fell_back=False, problem=first.problem)
    paid = confidence.median([one.paid_bps for one in (first, second) if one.paid_bps is not None])
    accepts, _ = confidence.yes_or_no(paid)
    return JudgeGrade(latency, cost, accepts, paid, degraded, first.models + second.models, second.problem)


def _cascade(question: Question) -> JudgeGrade:
    batch = decide(question.request, cached=False)
    answer, paid_levels = batch.answers[NAME], _paid_levels(question)
    spent = batch.latency_ms, batch.cost_nano_usd
    if answer.source is AnswerSource.UNKNOWN:
        return JudgeGrade(*spent, fell_back=True, problem=answer.explanation)
    if answer.source is AnswerSource.GENERATIVE:
        return JudgeGrade(*spent, answer.choice in paid_levels, None, True, (answer.model,))
    paid = confidence.paid_probability(batch.decided[NAME].probabilities, paid_levels)
    return JudgeGrade(*spent, paid >= confidence.EVEN, paid, False, (answer.model,))


def _paid_levels(question: Question) -> tuple[str, ...]:
    levels = len(question.request.questions[NAME].criteria or ())
    return confidence.paid_levels(levels, question.fields["passFrom"])
