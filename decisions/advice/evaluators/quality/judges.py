"""The ways in which a case can be graded. Each is asked the brain's own grade question, afresh."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from decisions.advice.cascade.batch import Source
from decisions.advice.cascade.decide import decide
from decisions.chat.providers import default_provider
from decisions.chat.second_grader import SecondGrade, ask_grader
from decisions.jev import client
from decisions.jev.basis_points import to_bps
from decisions.jev.endpoints import configured_endpoint, judge_name
from decisions.jev.outcomes import Failure, Outcome
from decisions.questions import confidence
from decisions.questions.question import NAME, Question
from decisions.spending import total_cost


class Judge(StrEnum):
    JEV = "jev"
    GENERATIVE = "generative"
    PANEL = "panel"
    CASCADE = "cascade"


@dataclass(frozen=True)
class Grade:
    """The judge's own view. Whether code refuses the work is the case's affair."""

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


def available() -> list[Judge]:
    """The judges that the settings allow."""
    has_jev, has_chat = configured_endpoint() is not None, default_provider() is not None
    needs = {Judge.JEV: has_jev, Judge.GENERATIVE: has_chat}
    return [judge for judge in Judge if needs.get(judge, has_jev and has_chat)]


def identity(judge: Judge) -> dict[str, object]:
    """What a report calls the judge. Only TypeSafe's and OpenRouter's endpoints count as Jev."""
    endpoint = configured_endpoint()
    if judge is Judge.GENERATIVE or endpoint is None:
        return {"judge": judge.value, "label": "The generative judge", "from_jev": False}
    name, is_jev = judge_name(endpoint.provider), endpoint.provider.is_jev
    labels = {
        Judge.JEV: name,
        Judge.PANEL: f"{name} and the generative judge, by the median",
        Judge.CASCADE: f"{name}, falling back on the generative judge",
    }
    key = endpoint.provider.value if judge is Judge.JEV and not is_jev else judge.value
    return {"judge": key, "label": labels[judge], "from_jev": is_jev}


def grades(question: Question, judges: Collection[Judge]) -> dict[Judge, Grade]:
    """The panel reuses the two answers that it is made of, so that the three can be compared case by case."""
    found = {}
    if Judge.JEV in judges or Judge.PANEL in judges:
        first = client.ask(question.request, budget=90, tries=3)
        found[Judge.JEV] = _jev(question, first)
    if Judge.GENERATIVE in judges or Judge.PANEL in judges:
        second = ask_grader(question, acts=True)
        found[Judge.GENERATIVE] = _generative(question, second)
    if Judge.PANEL in judges:
        found[Judge.PANEL] = _panel(found[Judge.JEV], found[Judge.GENERATIVE])
    if Judge.CASCADE in judges:
        found[Judge.CASCADE] = _cascade(question)
    return {judge: found[judge] for judge in judges}


def _jev(question: Question, outcome: Outcome) -> Grade:
    if isinstance(outcome, Failure):
        return Grade(outcome.elapsed_ms, outcome.cost_nano_usd, problem=outcome.message)
    paid = to_bps(question.conclude(outcome).fields["jevPaid"])
    return Grade(
        outcome.elapsed_ms, outcome.cost_nano_usd, paid >= confidence.EVEN, paid, models=(outcome.model,)
    )


def _generative(question: Question, second: SecondGrade) -> Grade:
    if not second.opinion or not second.opinion.probabilities:
        return Grade(second.elapsed_ms, second.cost_nano_usd, problem=second.problem)
    paid = confidence.paid_probability(second.opinion.probabilities, _paid_levels(question))
    models = (second.opinion.model,)
    return Grade(second.elapsed_ms, second.cost_nano_usd, paid >= confidence.EVEN, paid, models=models)


def _panel(first: Grade, second: Grade) -> Grade:
    latency = first.latency_ms + second.latency_ms
    cost = total_cost([first.cost_nano_usd, second.cost_nano_usd])
    degraded = second.paid_bps is None
    if first.paid_bps is None:
        return Grade(latency, cost, fell_back=False, problem=first.problem)
    paid = confidence.median([one.paid_bps for one in (first, second) if one.paid_bps is not None])
    accepts, _ = confidence.yes_or_no(paid, confidence.DEGRADED_BAR if degraded else confidence.EVEN)
    return Grade(latency, cost, accepts, paid, degraded, first.models + second.models, second.problem)


def _cascade(question: Question) -> Grade:
    batch = decide(question.request, cached=False)
    answer, paid_levels = batch.answers[NAME], _paid_levels(question)
    spent = batch.latency_ms, batch.cost_nano_usd
    if answer.source is Source.UNKNOWN:
        return Grade(*spent, fell_back=True, problem=answer.explanation)
    if answer.source is Source.GENERATIVE:
        return Grade(*spent, answer.choice in paid_levels, None, True, (answer.model,))
    paid = confidence.paid_probability(batch.decided[NAME].probabilities, paid_levels)
    return Grade(*spent, paid >= confidence.EVEN, paid, False, (answer.model,))


def _paid_levels(question: Question) -> tuple[str, ...]:
    levels = len(question.request.questions[NAME].criteria or ())
    return confidence.paid_levels(levels, question.fields["passFrom"])
