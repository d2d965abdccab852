"""Everything that is said of one task: its brief, its work, who is offered for it and what holds it up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.generative import LONGEST_REASON
from decisions.records.reader import read_record
from decisions.text import cut
from governance.archive.briefs import stored_brief
from governance.archive.records import parsed_records, visible_records
from governance.archive.results import result_uri, visible_evidence, visible_result, work_hash
from governance.archive.visibility import may_see
from governance.brain.hiring import hire_hash, vacancy_of, why_no_new_round, why_unwinnable
from governance.brain.offers import Screening, line_up
from governance.brain.tasks import STEPS
from governance.chain.contents import Unreadable
from governance.chain.network import current_network
from governance.chain.pauses import is_paused
from governance.chain.units import duration
from governance.models import Ask, Attempt, Claim, Cursor, Decision, Job, Settings, Task
from governance.models.decisions import Kind, Outcome, Stage
from governance.models.tasks import UNGRADED, RefundReason, Status
from governance.models.workers import option_of
from portal.presenters.decisions import DecisionPresenter, present_decisions
from portal.presenters.judges import is_practice_judge_next
from portal.presenters.practice_judge import KEY_NEEDED, brief_needs_key
from portal.presenters.sealed import SealPresenter, present_seal
from portal.presenters.statements import HearingPresenter, present_hearing
from portal.presenters.task_state import TaskRow, state_of
from portal.presenters.task_timeline import (
    TaskEvent,
    events_of,
    fate_of_appeal_bond,
    timeline_of,
    unclaimed,
    why_kept,
)

MOST_ATTEMPTS = 20


@dataclass(frozen=True)
class Work:
    """Delivered work as one reader may see it. Withheld work has no hash, which could lead to a copy."""

    visible: bool
    public: bool
    note: str = ""
    text: str | None = None
    hash: str = ""
    evidence: Evidence | None = None


@dataclass(frozen=True)
class GraderReason:
    """Why the second grader answered as it did, in its own words."""

    decision: Decision
    model: str
    text: str


def reasons_of(decisions: Sequence[DecisionPresenter], viewer: str | None) -> list[GraderReason]:
    """They come from the records as this viewer may see them, and so are withheld with the work."""
    with_reasons = {each.decision.payload_hash: each.decision for each in decisions if each.judge.gave_reason}
    served = visible_records(with_reasons, viewer) if with_reasons else {}
    records = {decision: read_record(served[key].body) for key, decision in with_reasons.items()}
    return [
        GraderReason(decision, member.model, cut(member.reason, LONGEST_REASON))
        for decision, record in records.items()
        if (member := record.second or record.shadow) and member.reason
    ]


def brief_of(task: Task) -> tuple[Brief | None, str]:
    """The brief, or why there is none to show."""
    try:
        if brief := stored_brief(task):
            return brief, ""
    except Unreadable as error:
        return None, str(error)
    if task.title == "":
        return None, "The brief cannot be read from the address that its poster gave."
    return None, "The brief is at its poster's own address, and has not been fetched from there."


def work_of(task: Task, viewer: str | None, cursor: Cursor) -> Work | None:
    """None until something is delivered."""
    if not task.result_hash:
        return None
    public, operated = may_see(task, None, cursor), current_network().operated
    elsewhere = (
        "" if operated else " This portal only watches the network, so withheld work is not held here."
    )
    if not may_see(task, viewer, cursor):
        return Work(False, False, _why_withheld(task) + elsewhere)
    text = visible_result(task, viewer)
    if text is not None:
        note = "" if public else _for_its_worker(task)
    elif public or operated:
        note = "The work is not held here: it has not been fetched, or cannot be read."
    else:
        note = f"You delivered this work.{elsewhere}"
    return Work(True, public, note, text, task.result_hash, visible_evidence(task, viewer))


def _for_its_worker(task: Task) -> str:
    shown = "This portal shows it only to you, who delivered it, and not to the poster."
    if task.result_uri != result_uri(task.result_hash):
        return f"{shown} But it was not submitted as an upload here, so others may read it from its URI."
    return f"{shown} It was public while its grade stood." if task.accepted else shown


def _why_withheld(task: Task) -> str:
    if task.revealed_event is not None:
        return "The work becomes public as soon as the chain has confirmed its grade."
    if task.house:
        return "A house task's work is withheld until it is graded."
    if task.status == Status.REFUNDED:
        return "The work was not paid for, so it is shown only to the worker who delivered it."
    until = "the task is paid" if task.graded_at else "it is accepted"
    return (
        f"The work is withheld until {until}. Only the worker who delivered it can see it, never the poster."
    )


@dataclass(frozen=True)
class Offering:
    """Who is offered for a task and who is left out: live while it is open, then from its hire's record."""

    live: bool
    offered: tuple[str, ...]
    excluded: Mapping[str, str]
    shortage: str = ""

    @property
    def left_out(self) -> list[tuple[str, list[str]]]:
        """Each reason, with those whom it keeps out."""
        groups: dict[str, list[str]] = {}
        for party, reason in self.excluded.items():
            groups.setdefault(reason, []).append(party)
        return list(groups.items())


def offering_of(task: Task, decisions: Sequence[DecisionPresenter], now: int) -> Offering | None:
    # Another network's brain has its own rules, so only its records can say whom it offers.
    if task.status == Status.OPEN and now <= (task.step_ends_at or 0) and current_network().operated:
        found = line_up(Screening(vacancy_of(task), now))
        return Offering(True, tuple(each.option for each in found.offered), found.excluded, found.shortage)
    hires = [each.decision for each in decisions if each.decision.kind == Kind.HIRE]
    record = parsed_records([hires[-1].payload_hash]).get(hires[-1].payload_hash) if hires else None
    return Offering(False, tuple(record.options), record.excluded) if record else None


@dataclass(frozen=True)
class UnrecordedAnswer:
    """A question that has no decision on chain."""

    stage: str
    round: int
    reason: str
    choice: str = ""
    """Whom a hire round chose, if it was answered."""
    record: str = ""
    """The hash of that answer's record."""


@dataclass(frozen=True)
class FailedAttempt:
    stage: str
    at: datetime | None
    """None for a question about work that the reader may not see: it would tell how long the checks ran."""
    message: str


@dataclass(frozen=True)
class Delays:
    """What our brain could not do for a task, and why. None of it is on chain."""

    current: str
    """Why the next step has not happened or, once the task is settled, why its last one never did."""
    is_fault: bool
    """Whether something is wrong, and the brain is not just waiting its turn."""
    is_final: bool
    """Whether the brain has given the step up for good."""
    unrecorded: list[UnrecordedAnswer]
    attempts: list[FailedAttempt]
    """The latest that failed, newest first."""


def delays_of(task: Task, decisions: Sequence[DecisionPresenter], *, work_is_visible: bool) -> Delays:
    # After a reorg the subject may have been asked about with another brief.
    asks = Ask.objects.filter(subject=task.subject, judged__in=(hire_hash(task), work_hash(task)))
    recorded = {each.decision.payload_hash for each in decisions}
    awaited = Stage.HIRE if task.status == Status.OPEN else STEPS.get(task.status, ("",))[0]
    fault, is_final, unrecorded = "", False, []
    for ask in asks.order_by("id"):
        if ask.record_id in recorded:
            continue
        reason, is_hire = ask.stopped or ask.problem, ask.stage == Stage.HIRE
        if not ask.record_id and (ask.stage == awaited or (task.is_settled and not (is_hire and task.model))):
            fault, is_final = reason, bool(ask.stopped)
        elif ask.record_id and (reason or ask.stage != awaited):
            unrecorded.append(
                UnrecordedAnswer(
                    ask.get_stage_display(),
                    ask.round if is_hire else 0,
                    reason or "The task moved on before its answer was recorded.",
                    choice=option_of(ask.answer) if is_hire else "",
                    record=ask.record_id if is_hire else "",
                )
            )
    failed = Attempt.objects.filter(ask__in=asks).exclude(cause="").select_related("ask").order_by("-id")
    attempts = [
        FailedAttempt(
            each.ask.get_stage_display(),
            each.at if work_is_visible or each.ask.stage == Stage.HIRE else None,
            each.message or each.cause,
        )
        for each in failed[:MOST_ATTEMPTS]
    ]
    note = "" if task.is_settled else Job.objects.note_on(task.about)
    return Delays(note or fault, bool(fault), is_final, unrecorded, attempts)


@dataclass(frozen=True)
class TaskPresenter(TaskRow):
    """One task in full, as one reader may see it."""

    because: DecisionPresenter | None
    """The decision that put the task where it stands, if one did."""
    paused: bool
    pause_note: str
    """What the pause means for it."""
    unclaimed: list[Claim]
    caveat: str
    """What the practice judge cannot do for this task, where that is known before any grade."""
    brief: Brief | None
    brief_problem: str
    seal: SealPresenter | None
    work: Work | None
    reasons: list[GraderReason]
    hearing: HearingPresenter | None
    timeline: list[TaskEvent]
    offering: Offering | None
    delays: Delays


def present_task(task: Task, viewer: str | None, cursor: Cursor) -> TaskPresenter:
    decisions, work = present_decisions(list(task.decisions.order_by("id"))), work_of(task, viewer, cursor)
    brief, brief_problem = brief_of(task)
    events = events_of(task)
    claims = unclaimed(events)
    state = state_of(task, cursor.now, reading=bool(cursor.progress), owed=[each.account for each in claims])
    delays = delays_of(task, decisions, work_is_visible=bool(work and work.visible))
    given_up = not task.is_settled and (delays.is_final or _hires_nobody(task, brief))
    if given_up and not state.overdue:
        again = " again" if task.status == Status.OPEN and task.holds else ""
        state = replace(state, next_step=f"The judge will not be asked{again}, so the time runs out.")
    hearing = present_hearing(task, viewer, cursor)
    if hearing and hearing.note:
        state = replace(state, next_step=f"{hearing.note} Then the judge rules.")
    paused = not task.is_settled and is_paused(Settings.of(task.set_number), cursor.now)
    is_undecided = task.status == Status.APPEALED or task.needs_reopening
    money = (state.money, "" if is_undecided else fate_of_appeal_bond(task, events), *map(why_kept, claims))
    return TaskPresenter(
        task=task,
        state=replace(state, money=" ".join(filter(None, money))),
        because=_because(task, decisions),
        paused=paused,
        pause_note=_pause_note(task, cursor.now) if paused else "",
        unclaimed=claims,
        caveat=_caveat(task, brief),
        brief=brief,
        brief_problem=brief_problem,
        seal=present_seal(task, brief, viewer, cursor),
        work=work,
        reasons=reasons_of(decisions, viewer),
        hearing=hearing,
        timeline=timeline_of(task, events, decisions, work_is_visible=bool(work and work.visible)),
        offering=None if given_up and not task.model else offering_of(task, decisions, cursor.now),
        delays=delays,
    )


def _pause_note(task: Task, now: int) -> str:
    if not task.contracts.features.pause_stops_clocks:
        return "Nothing is hired, graded or ruled meanwhile, and the clock keeps running."
    left = task.time_left_in_pause(now)
    clock = f" This task's clock has stopped, with {duration(left)} left." if left else ""
    return f"Nothing is decided or settled meanwhile. Delivering, disputing and appealing go on.{clock}"


def _hires_nobody(task: Task, brief: Brief | None) -> bool:
    if task.status != Status.OPEN or brief is None or not current_network().operated:
        return False
    bar = max(task.grade_threshold_bps, task.rule_threshold_bps)
    return bool(why_unwinnable(brief, bar) or why_no_new_round(task))


def _caveat(task: Task, brief: Brief | None) -> str:
    ungraded = task.status in (Status.OPEN, *UNGRADED)
    needs_key = brief is not None and brief_needs_key(brief, has_answer_key=task.house)
    return KEY_NEEDED if ungraded and needs_key and is_practice_judge_next(task) else ""


def _because(task: Task, decisions: list[DecisionPresenter]) -> DecisionPresenter | None:
    applied = [each for each in decisions if each.decision.applied_event is not None and not each.is_void]
    if not applied or task.needs_reopening or task.status in (Status.DISPUTED, Status.APPEALED):
        return None
    latest = max(applied, key=lambda each: each.decision.applied_event or 0)
    if task.cancelled:
        return None
    if latest.decision.kind != Kind.HIRE:
        return latest
    unhired = task.status == Status.OPEN or task.refund_reason == RefundReason.NOT_HIRED
    return latest if unhired and latest.decision.outcome == Outcome.HELD else None
