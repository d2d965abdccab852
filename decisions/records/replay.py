"""Asking a published question again, which is the only check on a brain that invents answers.

It can show that Jev, today, says something far from the record. It cannot show that a near answer is the one
Jev gave, nor that the brain did not ask several times and keep the answer it liked.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from decisions.calls import Failure
from decisions.jev.answers import NoulAnswer, Outcome, Reply
from decisions.jev.request import Choice, Request, Score
from decisions.questions.figures import percent
from decisions.questions.question import NAME, Topic
from decisions.records.reader import ParsedRecord

# How far identical calls to Jev usually differ, and how far they do on a borderline case.
USUAL_BPS = 200
BORDERLINE_BPS = 1_400


class NotReplayable(ValueError):
    pass


class ReplayFinding(StrEnum):
    WITHIN = "within"
    NEAR = "near"
    OUTSIDE = "outside"
    UNANSWERED = "unanswered"


@dataclass(frozen=True)
class Spread:
    option: str
    recorded_bps: int
    lowest_bps: int
    highest_bps: int

    @property
    def gap_bps(self) -> int:
        return max(0, self.lowest_bps - self.recorded_bps, self.recorded_bps - self.highest_bps)


@dataclass(frozen=True)
class Replay:
    replies: tuple[Reply, ...]
    failures: tuple[Failure, ...]
    spreads: tuple[Spread, ...]
    # Why a difference may be innocent, or an agreement mean little.
    caveats: tuple[str, ...]

    @property
    def gap_bps(self) -> int:
        return max((spread.gap_bps for spread in self.spreads), default=0)

    @property
    def finding(self) -> ReplayFinding:
        if not self.replies:
            return ReplayFinding.UNANSWERED
        if self.gap_bps <= USUAL_BPS:
            return ReplayFinding.WITHIN
        return ReplayFinding.NEAR if self.gap_bps <= BORDERLINE_BPS else ReplayFinding.OUTSIDE

    @property
    def sentence(self) -> str:
        if not self.replies:
            return f"No answer came. {self.failures[-1].message}"
        spread = f"the spread of {len(self.replies)} fresh answer{'s' * (len(self.replies) > 1)}"
        if self.finding is ReplayFinding.WITHIN:
            return f"The recorded answer lies within {spread}, give or take {percent(USUAL_BPS)}."
        compared = "no more" if self.finding is ReplayFinding.NEAR else "more"
        return (
            f"The recorded answer lies {percent(self.gap_bps)} outside {spread}, "
            f"which is {compared} than Jev varies on a borderline case."
        )


def request_of(record: ParsedRecord) -> Request:
    """The request as it was sent, with the options in their published order."""
    if record.looks_withheld:
        raise NotReplayable("The work is withheld, so the request cannot be sent again.")
    if not record.probabilities or record.probabilities.keys() != record.options.keys():
        raise NotReplayable("The record holds no answer of Jev's to compare with.")
    # Canonical JSON happens to sort each yes before its no, as they are asked.
    try:
        if record.question_type == "score":
            return Request(
                record.state_text, {NAME: Score(record.instructions, tuple(record.options.values()))}
            )
        return Request(record.state_text, {NAME: Choice(record.instructions, record.options)})
    except ValueError as error:
        raise NotReplayable(str(error)) from None


def replay(record: ParsedRecord, ask: Callable[[Request], Outcome], times: int = 5) -> Replay:
    """Ask at least once, and stop early at a failure that asking again cannot mend."""
    request = request_of(record)
    replies: list[Reply] = []
    failures: list[Failure] = []
    for _ in range(max(1, times)):
        outcome = ask(request)
        if isinstance(outcome, Reply):
            replies.append(outcome)
            continue
        failures.append(outcome)
        if not outcome.cause.is_passing:
            break
    return Replay(tuple(replies), tuple(failures), _spreads(record, replies), _caveats(record, replies))


def _spreads(record: ParsedRecord, replies: Sequence[Reply]) -> tuple[Spread, ...]:
    answers = (reply.answers[NAME] for reply in replies)
    fresh = [answer.probabilities for answer in answers if not isinstance(answer, NoulAnswer)]
    seen = {option: [probabilities[option] for probabilities in fresh] for option in record.options}
    return tuple(
        Spread(option, record.probabilities[option], min(values), max(values))
        for option, values in seen.items()
        if values
    )


def _caveats(record: ParsedRecord, replies: Sequence[Reply]) -> tuple[str, ...]:
    caveats = {
        "The judge asked now is not Jev.": any(not reply.from_jev for reply in replies),
        "The model asked now has another name or version than the recorded one.": any(
            reply.model != record.model for reply in replies
        ),
        "The record does not give the order of the options, and Jev leans towards the first.": (
            record.topic is Topic.HIRE and "optionOrder" not in record.fields
        ),
        "Only Jev's answer was asked again, not the other judges'.": bool(record.others),
    }
    return tuple(caveat for caveat, applies in caveats.items() if applies)
