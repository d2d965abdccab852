"""A decision's outcome in one sentence. Its numbers are the chain's, whatever the record says."""

from typing import NamedTuple

from decisions.jev.basis_points import CERTAIN
from decisions.records.derivation import name_tests
from governance.chain.identifiers import NO
from governance.chain.units import checksum, percent
from governance.models import Decision
from governance.models.decisions import Kind, Outcome, Stage
from governance.models.workers import option_of
from portal.pages.decisions.judges import Judge, Source
from portal.pages.telling import Lede

HEADLINES: dict[str, tuple[str, str]] = {
    Outcome.NOT_APPLIED: ("Not applied", "neutral"),
    Outcome.HIRED: ("Hired", "good"),
    Outcome.HELD: ("Nobody hired", "warn"),
    Outcome.ACCEPTED: ("Accepted", "good"),
    Outcome.REJECTED: ("Rejected", "bad"),
    Outcome.PAY: ("For the worker", "info"),
    Outcome.REFUND: ("For the poster", "info"),
    Outcome.UNSURE: ("The grade stands", "warn"),
    Outcome.ADOPTED: ("Adopted", "good"),
    Outcome.KEPT: ("Not adopted", "bad"),
    Outcome.ALLOWED: ("Allowed", "good"),
    Outcome.REFUSED: ("Refused", "bad"),
}
# What the confidence is in, and whose threshold it is set against.
_CLAIMS: dict[str, tuple[str, str]] = {
    Stage.GRADE: ("the work passes", "this task"),
    Stage.RULING: ("the worker should be paid", "a ruling"),
    Stage.APPEAL: ("the worker should be paid", "an appeal"),
    Stage.CHANGE: ("the change should be adopted", "a change"),
    Stage.APPLICATION: ("the worker should be allowed", "an application"),
}


class Gauge(NamedTuple):
    """The claim that the threshold applies to, and how sure the judge was of it."""

    claim: str
    bps: int


def chosen(decision: Decision) -> str:
    """Whom a hire names: a house model or a whole address."""
    if decision.answer == NO:
        return "nobody"
    option = option_of(decision.answer)
    return checksum(option) if len(option) == 42 else option


def gauge(decision: Decision) -> Gauge:
    """A ruling needs the threshold for either side. A grade or a change needs it only for a yes."""
    if decision.kind == Kind.HIRE:
        return Gauge("confidence in the choice", decision.confidence_bps)
    if decision.kind == Kind.RULING and not decision.is_yes:
        return Gauge("the poster should be refunded", decision.confidence_bps)
    sure = decision.confidence_bps if decision.is_yes else CERTAIN - decision.confidence_bps
    return Gauge(_CLAIMS[decision.stage][0], sure)


def outcome_of(decision: Decision, judge: Judge, stopped: str = "") -> Lede:
    """`stopped` is why our brain went no further with it."""
    headline, tone = HEADLINES[decision.outcome]
    note = ""
    if decision.kind != Kind.CHANGE and decision.task_id is None:
        note = "It belongs to no task on this board, so no threshold applies."
        if decision.kind == Kind.GRADE:
            headline = "Graded a pass" if decision.is_yes else "Graded a fail"
    elif decision.outcome == Outcome.NOT_APPLIED:
        note = stopped or "It is recorded, but the task board has not acted on it."
    elif decision.outcome == Outcome.UNSURE and decision.stage == Stage.APPEAL:
        headline = "The ruling stands"
    elif decision.kind == Kind.CHANGE and stopped:
        headline, tone, note = "Adopted, not queued", "warn", stopped
    return Lede(headline, _sentence(decision, judge), tone, note)


def _sentence(decision: Decision, judge: Judge) -> str:
    said_no = not decision.is_yes
    if decision.kind == Kind.HIRE:
        verb = "leaned towards" if decision.outcome == Outcome.HELD and decision.answer != NO else "chose"
        choice = f"{judge.name} {verb} {chosen(decision)} with {percent(decision.confidence_bps)} confidence"
        return choice + _needs("this task", decision.threshold_bps)
    if said_no and decision.kind == Kind.CHANGE and judge.source is Source.CODE:
        return "The call is too long to ask a judge about, so code kept the current setting."
    if said_no and decision.kind != Kind.CHANGE and judge.failed_tests:
        return (
            f"The work failed its {name_tests(judge.failed_tests)}, so it is refused whatever a judge says."
        )
    claim, sure = gauge(decision)
    opening = f"{judge.name} was {percent(sure)} sure {claim}"
    if decision.kind == Kind.GRADE and (judge.raised_bar_bps or 0) > decision.threshold_bps:
        return opening + _needs("with a judge missing a yes", judge.raised_bar_bps or 0)
    return opening + _needs(_CLAIMS[decision.stage][1], decision.threshold_bps)


def _needs(what: str, threshold_bps: int) -> str:
    return f", and {what} needs {percent(threshold_bps)}." if threshold_bps else "."
