"""A generative model's own probabilities for a grade or a ruling. Unlike the cascade, it caches nothing."""

from dataclasses import dataclass

from django.conf import settings

from decisions.chat import judge
from decisions.chat.outcomes import Cause, Failure
from decisions.jev.answers import InvalidAnswer, read_probabilities
from decisions.jev.request import Noul
from decisions.questions.question import NAME, Opinion, Question

BUDGET_SECONDS = 30.0

_TASK = (
    "You are an independent grader, and money depends on your answer. Answer the `question` about the state, "
    'by its instructions, as {"reason": a few sentences, "probabilities": the probability from 0 to 1 that '
    "each option is the right one, under the option's name}. The probabilities add up to 1."
)


@dataclass(frozen=True)
class SecondGrade:
    """Pass `second` and `shadow` to `Question.conclude`. Both are None when nobody was asked."""

    opinion: Opinion | None = None
    acts: bool = False
    # Why the opinion has no probabilities, in words that are safe for any page, log or alert.
    problem: str = ""
    cost_nano_usd: int | None = 0
    elapsed_ms: int = 0

    @property
    def second(self) -> Opinion | None:
        return self.opinion if self.acts else None

    @property
    def shadow(self) -> Opinion | None:
        return None if self.acts else self.opinion


def second_grade(question: Question) -> SecondGrade:
    """Ask the second grader, if `SECOND_GRADER` is on and the question is about delivered work."""
    if settings.SECOND_GRADER == "off" or not question.topic.judges_work:
        return SecondGrade()
    return ask_grader(question, acts=settings.SECOND_GRADER == "act")


def ask_grader(question: Question, *, acts: bool) -> SecondGrade:
    """The grader sees what Jev sees, and never Jev's answer. Its reason may quote the work, so is dropped."""
    asked = question.request.questions[NAME]
    assert not isinstance(asked, Noul)
    numbers = judge.object_schema({option: {"type": "number"} for option in asked.options})
    schema = judge.object_schema({"reason": {"type": "string"}, "probabilities": numbers})
    outcome = judge.consult(
        _TASK, question.request.state, schema, budget=BUDGET_SECONDS, question=judge.described(asked)
    )
    opinion, problem = Opinion(settings.CHAT_JUDGE_MODEL, None), ""
    if isinstance(outcome, Failure):
        problem = outcome.message
    else:
        try:
            opinion = Opinion(
                outcome.model, read_probabilities(asked, (outcome.json() or {}).get("probabilities"))
            )
        except InvalidAnswer:
            problem = Cause.INVALID.message
    return SecondGrade(opinion, acts, problem, outcome.cost_nano_usd, outcome.elapsed_ms)
