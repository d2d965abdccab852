"""The one shape that all five questions have, and the decision that Jev's answer amounts to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from decisions.jev.answers import ChoiceAnswer, NoulAnswer, Reply, ScoreAnswer
from decisions.jev.basis_points import CERTAIN, from_bps
from decisions.jev.request import Request
from decisions.questions import confidence

# A binding request holds one question, under this name.
NAME = "decision"
# The fields of a record that say what code found. Work that fails any of them is refused.
TESTS = ("checks", "shape", "key", "quotes")


class Topic(StrEnum):
    HIRE = "hire"
    GRADE = "grade"
    RULING = "ruling"
    CHANGE = "change"
    APPLICATION = "application"

    @property
    def kind(self) -> str:
        """What the chain and a record call it."""
        return "change" if self is Topic.APPLICATION else self.value

    @property
    def judges_work(self) -> bool:
        return self in (Topic.GRADE, Topic.RULING)

    def word(self, yes: bool) -> str:
        return YES_AND_NO[self][0 if yes else 1]


YES_AND_NO = {
    Topic.GRADE: ("accept", "reject"),
    Topic.RULING: ("pay", "refund"),
    Topic.CHANGE: ("adopt", "keep"),
    Topic.APPLICATION: ("allow", "refuse"),
}


@dataclass(frozen=True)
class Opinion:
    """A second grader's probabilities in basis points, keyed like Jev's. None if it did not answer."""

    model: str
    probabilities: Mapping[str, int] | None
    # It may quote the work, so it is withheld with it.
    reason: str = ""


@dataclass(frozen=True)
class Conclusion:
    # The record's word. For a hire, the option as offered: a house model's name or an EIP-55 address.
    answer: str
    # None for a hire.
    yes: bool | None
    confidence_bps: int
    model: str
    # What the record says besides, under the record's own names.
    fields: Mapping[str, Any]


@dataclass(frozen=True)
class Question:
    topic: Topic
    request: Request
    # What the record says whatever the answer, such as `passFrom` or `optionOrder`.
    fields: Mapping[str, Any] = field(default_factory=dict)
    # The same question with less of the parties' own text, so that none of it can stop Jev from deciding.
    without_text: "Question | None" = None

    @property
    def kind(self) -> str:
        return self.topic.kind

    @property
    def instructions(self) -> str:
        return self.request.questions[NAME].instructions

    @property
    def refused(self) -> bool:
        """Whether code has already found the work wrong. Jev is asked all the same."""
        return any(self.fields.get(test) == "failed" for test in TESTS)

    def conclude(
        self, reply: Reply, *, second: Opinion | None = None, shadow: Opinion | None = None
    ) -> Conclusion:
        """On a grade or a ruling, a `second` opinion counts under the median rule; a `shadow` has no say."""
        answer = reply.answers[NAME]
        assert not isinstance(answer, NoulAnswer)
        fields = {**self.fields, "probabilities": _written(answer.probabilities)}
        if self.topic is not Topic.HIRE:
            name = "scoreConfidence" if self.topic is Topic.GRADE else "choiceConfidence"
            fields[name] = from_bps(answer.confidence_bps)
        if self.topic.judges_work and shadow and shadow.probabilities:
            fields["shadow"] = {**self._member(shadow), "weight": 0}
        if self.topic.judges_work and (isinstance(answer, ScoreAnswer) or second or self.refused):
            yes, bps, worked_out = self._by_paid_probability(answer.probabilities, second)
            return Conclusion(self.topic.word(yes), yes, bps, reply.model, fields | worked_out)
        assert isinstance(answer, ChoiceAnswer)
        if self.topic is Topic.HIRE:
            return Conclusion(
                answer.choice, None, confidence.hire_confidence(answer.probabilities), reply.model, fields
            )
        yes = answer.choice == self.topic.word(True)
        return Conclusion(answer.choice, yes, answer.probabilities[answer.choice], reply.model, fields)

    def _by_paid_probability(
        self, probabilities: Mapping[str, int], second: Opinion | None
    ) -> tuple[bool, int, dict[str, Any]]:
        members = [self._paid(probabilities)]
        fields: dict[str, Any] = {"jevPaid": from_bps(members[0])}
        if second:
            panel = fields["panel"] = {"rule": "median", "judges": []}
            if second.probabilities:
                members.append(self._paid(second.probabilities))
                fields["second"] = self._member(second)
            else:
                # Jev decides as if there were no panel, since no worker should pay for our outage.
                panel["degraded"] = {"bar": from_bps(confidence.EVEN), "missing": [second.model]}
            panel["rules"] = {
                name: from_bps(rule(members)) for name, rule in confidence.UNWEIGHTED_RULES.items()
            }
        yes, bps = (False, CERTAIN) if self.refused else confidence.yes_or_no(confidence.median(members))
        return yes, bps, fields

    def _paid(self, probabilities: Mapping[str, int]) -> int:
        if self.topic is Topic.RULING:
            return probabilities["pay"]
        paid_levels = confidence.paid_levels(len(probabilities), self.fields["passFrom"])
        return confidence.paid_probability(probabilities, paid_levels)

    def _member(self, opinion: Opinion) -> dict[str, Any]:
        assert opinion.probabilities
        return {
            "model": opinion.model,
            "probabilities": _written(opinion.probabilities),
            "paid": from_bps(self._paid(opinion.probabilities)),
            **({"reason": opinion.reason} if opinion.reason else {}),
        }


def _written(probabilities: Mapping[str, int]) -> dict[str, float]:
    return {option: from_bps(bps) for option, bps in probabilities.items()}
