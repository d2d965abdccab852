"""A decision's title, outcome and verdict in words. The numbers are the chain's, whatever the record says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.db.models import OuterRef, Subquery, prefetch_related_objects

from decisions.canonical import as_object
from decisions.jev.basis_points import CERTAIN
from decisions.records.derivation import name_tests
from decisions.records.reader import ParsedRecord
from decisions.text import cut
from governance import provenance
from governance.archive.records import parsed_records
from governance.archive.reviews import Reviewed, review_decisions
from governance.chain.identifiers import NO
from governance.chain.units import checksum, percent
from governance.models import Ask, Attempt, Change, Decision, Event, Settings
from governance.models.decisions import Kind, Outcome, Stage
from governance.models.provenance import Origin
from governance.models.settings import is_void
from governance.models.workers import option_of
from portal.presenters.judges import Judge, Source, judge_of
from portal.presenters.summaries import Summary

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
_VOID = "The admin voided it. Nothing more follows from it, and what had already settled stays settled."
_LONGEST_FACT = 100
UNCHECKED = "unchecked"
# Each verdict's label and tone.
VERDICTS = {
    "match": ("Match", "good"),
    "mismatch": ("Mismatch", "bad"),
    "withheld": ("Withheld", "neutral"),
    "unverified": ("Unverified", "warn"),
    UNCHECKED: ("Not checked yet", "neutral"),
}
_ABOUT = {
    Stage.HIRE: "Hire for",
    Stage.GRADE: "Grade of",
    Stage.RULING: "Ruling on",
    Stage.APPEAL: "Appeal on",
}
# A decision carries our answer only if it agrees with our question on all of these.
_CARRIED = ("subject", "answer", "confidence_bps")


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
    """What to set against the threshold. A ruling needs it for either side, and the rest only for a yes."""
    if decision.kind == Kind.HIRE:
        return Gauge("confidence in the choice", decision.confidence_bps)
    if decision.kind == Kind.RULING and not decision.is_yes:
        return Gauge("the poster should be refunded", decision.confidence_bps)
    sure = decision.confidence_bps if decision.is_yes else CERTAIN - decision.confidence_bps
    return Gauge(_CLAIMS[decision.stage][0], sure)


def outcome_of(decision: Decision, judge: Judge, stopped: str = "") -> Summary:
    """The decision in a sentence. `stopped` is why our brain went no further with it, if it did not."""
    headline, tone = HEADLINES[decision.outcome]
    if judge.source is Source.FORGED:
        claim = f"It claims: {headline.lower()}, at {percent(decision.confidence_bps)} confidence."
        return Summary(
            "Forged", f"Our brain did not make this decision, and no judge was asked. {claim}", "bad"
        )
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
    return Summary(headline, _sentence(decision, judge), tone, note)


def _sentence(decision: Decision, judge: Judge) -> str:
    said_no = not decision.is_yes
    if decision.kind == Kind.HIRE:
        verb = "leaned towards" if decision.outcome == Outcome.HELD and decision.answer != NO else "chose"
        choice = f"{judge.name} {verb} {chosen(decision)} with {percent(decision.confidence_bps)} confidence"
        return choice + _needs("this task", decision.threshold_bps)
    if said_no and decision.kind == Kind.CHANGE and judge.source is Source.CODE:
        return "The call is too long to ask a judge about, so code kept the current setting."
    if said_no and judge.sealed_alone:
        fault = (
            "does not match the sealed answer key" if "key" in judge.failed_tests else "failed a sealed test"
        )
        return f"The work {fault}, so code refused it. In a dispute the judge rules on whether that was fair."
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


@dataclass(frozen=True)
class DecisionPresenter:
    """What a list says of a decision. It shows no delivered work, so it is the same for every reader."""

    decision: Decision
    judge: Judge
    summary: Summary
    transaction_hash: str
    # Our brain's question, if this is the answer that it got.
    ask: Ask | None
    # For a change or an application, where the call is known.
    reviewed: Reviewed | None = None
    change: Change | None = None
    # Why our brain did not queue a call that was adopted.
    not_queued: str = ""
    is_void: bool = False

    @property
    def title(self) -> str:
        """It holds a task's own title, which is outside text."""
        decision = self.decision
        if decision.kind == Kind.CHANGE:
            return self.reviewed.review.title if self.reviewed else "A call that is not known here"
        about = _ABOUT[Stage(decision.stage)]
        if decision.task is None:
            return f"{about} outside work"
        return f"{about} task {decision.task.number}" + (
            f": {decision.task.title}" if decision.task.title else ""
        )

    @property
    def gauge(self) -> Gauge:
        return gauge(self.decision)

    @property
    def verdict(self) -> str:
        return self.decision.verdict or UNCHECKED

    @property
    def verdict_label(self) -> str:
        return VERDICTS[self.verdict][0]

    @property
    def verdict_tone(self) -> str:
        return VERDICTS[self.verdict][1]


def present_decision(decision: Decision) -> DecisionPresenter:
    return present_decisions([decision])[0]


def present_decisions(decisions: Sequence[Decision]) -> list[DecisionPresenter]:
    """In the order given. Any number of them takes the same few queries."""
    prefetch_related_objects(list(decisions), "task", "proposal")
    events = Event.objects.filter(id__in=[decision.first_event for decision in decisions])
    transactions = dict(events.values_list("id", "transaction_hash"))
    hashes = [decision.payload_hash for decision in decisions]
    answered = Attempt.objects.filter(ask=OuterRef("id"), cause="").order_by("id").values("provider")
    asked = (
        Ask.objects.filter(record__in=hashes)
        .annotate(provider=Subquery(answered[:1]))
        .only(*_CARRIED, "record", "stopped")
    )
    records, asks = parsed_records(hashes), {ask.record_id: ask for ask in asked}
    voidable = {each.set_number for each in decisions if each.contracts.features.voiding}
    settings = {number: Settings.of(number) for number in voidable}
    on_calls = [each for each in decisions if each.kind == Kind.CHANGE]
    changes = {each.decision_id: each for each in Change.objects.filter(decision__in=on_calls)}
    reviews = review_decisions(on_calls, records, changes)
    rows, unknown = [], provenance.origins(each.id for each in decisions)
    for decision in decisions:
        record, ask = records.get(decision.payload_hash), asks.get(decision.payload_hash)
        # Whoever holds the brain's key can name one of our records for an answer that we never got.
        is_forged = unknown.get(decision.id) == Origin.FORGED
        if ask and (is_forged or not _carries(decision, ask)):
            ask = None
        judge = Judge(Source.FORGED) if is_forged else judge_of(record, ask.provider if ask else None)
        stopped = ask.stopped if ask else ""
        change, reviewed, not_queued = changes.get(decision.id), reviews.get(decision.id), ""
        if decision.kind == Kind.CHANGE:
            stopped = not_queued = stopped if decision.is_adopted and not change else ""
        summary, transaction = (
            outcome_of(decision, judge, stopped),
            transactions.get(decision.first_event, ""),
        )
        if decision.outcome == Outcome.REFUSED and record and not is_forged:
            summary = replace(summary, note=_facts_of_application(record))
        if void := is_void(settings.get(decision.set_number, {}), decision.number):
            summary = replace(summary, headline="Void", tone="neutral", note=_VOID)
        rows.append(
            DecisionPresenter(decision, judge, summary, transaction, ask, reviewed, change, not_queued, void)
        )
    return rows


def _facts_of_application(record: ParsedRecord) -> str:
    """What code told the judge about an applicant. Another brain's record is outside text."""
    live = as_object(record.state.get("live"))
    told = [
        f"the {name} was {cut(live[name], _LONGEST_FACT)}"
        for name in ("stake", "price")
        if isinstance(live.get(name), str)
    ]
    return f"The judge read the application, and was told that {' and '.join(told)}." if told else ""


def _carries(decision: Decision, ask: Ask) -> bool:
    return all(getattr(decision, name) == getattr(ask, name) for name in _CARRIED)
