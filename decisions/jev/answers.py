"""Jev's answers, in whole basis points, and the rules that an answer must meet to count."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from decisions.calls import Failure, Spent
from decisions.jev.basis_points import CERTAIN, to_bps
from decisions.jev.endpoints import Provider
from decisions.jev.request import AnyQuestion, Choice, Noul, Request, Score

SUM_TOLERANCE_BPS = 200
SCORE_TOLERANCE_BPS = 500
NOT_OFFERED = "it chose an option that was not offered"
OTHER_OPTIONS = "its probabilities are not keyed by the question's options"
_RESIDUE = 1e-9


class InvalidAnswer(ValueError):
    """A reply from Jev that breaks a rule for answers.

    The message says which rule. It never quotes the reply, which may echo the input.
    """


@dataclass(frozen=True)
class ChoiceAnswer:
    choice: str
    # As Jev reported it: the top probability, corrected for the number of options.
    confidence_bps: int
    probabilities: Mapping[str, int]


@dataclass(frozen=True)
class ScoreAnswer:
    # The expected level times 10,000.
    score_bps: int
    # As Jev reported it: how concentrated the distribution is, not how likely any level is.
    confidence_bps: int
    # Keyed by level, from "0" for the lowest.
    probabilities: Mapping[str, int]


@dataclass(frozen=True)
class NoulAnswer:
    yes_bps: int


Answer = ChoiceAnswer | ScoreAnswer | NoulAnswer


def read_answers(request: Request, answers: object) -> dict[str, Answer]:
    if not isinstance(answers, dict) or not answers.keys() >= request.questions.keys():
        raise InvalidAnswer("a question was left unanswered")
    return {name: read_answer(question, answers[name]) for name, question in request.questions.items()}


def read_answer(question: AnyQuestion, answer: object) -> Answer:
    expected = question.as_json()["type"]
    if not isinstance(answer, dict) or answer.get("type", expected) != expected:
        raise InvalidAnswer(f"it is not an answer of the type {expected}")
    if isinstance(question, Noul):
        return NoulAnswer(_bps(answer.get("noul"), "the probability of yes"))
    probabilities = read_probabilities(question, answer.get("probabilities"))
    confidence = _bps(answer.get("confidence"), "the confidence")
    if isinstance(question, Choice):
        return ChoiceAnswer(_choice(answer.get("choice"), probabilities), confidence, probabilities)
    return ScoreAnswer(_score(question, answer, probabilities), confidence, probabilities)


def read_probabilities(question: Choice | Score, given: object) -> dict[str, int]:
    """Any judge's probabilities, from 0 to 1, as basis points in the question's order."""
    if not isinstance(given, dict) or given.keys() != set(question.options):
        raise InvalidAnswer(OTHER_OPTIONS)
    probabilities = {option: _bps(given[option], "a probability") for option in question.options}
    if abs(sum(probabilities.values()) - CERTAIN) > SUM_TOLERANCE_BPS:
        raise InvalidAnswer("its probabilities do not add up to 1")
    return probabilities


def _choice(choice: object, probabilities: Mapping[str, int]) -> str:
    if not isinstance(choice, str) or choice not in probabilities:
        raise InvalidAnswer(NOT_OFFERED)
    if probabilities[choice] < max(probabilities.values()):
        raise InvalidAnswer("its choice is not its most likely option")
    return choice


def _score(question: Score, answer: Mapping[str, Any], probabilities: Mapping[str, int]) -> int:
    score = _bps(answer.get("score"), "the score", most=len(question.criteria))
    if abs(score - sum(int(level) * bps for level, bps in probabilities.items())) > SCORE_TOLERANCE_BPS:
        raise InvalidAnswer("its score is not the expected level of its probabilities")
    if answer.get("legend") not in (
        None,
        dict(zip(question.options, question.as_json()["criteria"], strict=True)),
    ):
        raise InvalidAnswer("its legend names other levels than the question")
    return score


def _bps(value: object, name: str, most: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most + _RESIDUE:
        raise InvalidAnswer(f"{name} is not a number from 0 to {most}")
    return to_bps(value)


@dataclass(frozen=True)
class Reply(Spent):
    """Jev's valid answers to a request, by question name."""

    answers: Mapping[str, Answer]
    # The exact version that answered.
    model: str
    provider: Provider

    @property
    def from_jev(self) -> bool:
        return self.provider.is_jev


Outcome = Reply | Failure
