"""What our brain could not do for a task, and why. None of it is on chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from governance.archive.results import work_hash
from governance.brain.hiring import hire_hash
from governance.brain.judging import STEPS
from governance.models import Ask, Attempt, Duty, Task
from governance.models.decisions import Stage
from governance.models.tasks import Status
from governance.models.workers import option_of
from portal.pages.decisions.stories import DecisionStory

MOST_ATTEMPTS = 20


@dataclass(frozen=True)
class Unrecorded:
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
    at: datetime
    message: str


@dataclass(frozen=True)
class Obstacles:
    current: str
    """Why the next step has not happened or, once the task is settled, why its last one never did."""
    is_fault: bool
    """Whether something is wrong, and the brain is not just waiting its turn."""
    is_final: bool
    """Whether the brain has given the step up for good."""
    unrecorded: list[Unrecorded]
    attempts: list[FailedAttempt]
    """The latest that failed, newest first."""


def obstacles_of(task: Task, stories: Sequence[DecisionStory]) -> Obstacles:
    # After a reorg the subject may have been asked about with another brief.
    asks = Ask.objects.filter(subject=task.subject, judged__in=(hire_hash(task), work_hash(task)))
    recorded = {each.decision.payload_hash for each in stories}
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
                Unrecorded(
                    ask.get_stage_display(),
                    ask.round if is_hire else 0,
                    reason or "The task moved on before its answer was recorded.",
                    choice=option_of(ask.answer) if is_hire else "",
                    record=ask.record_id if is_hire else "",
                )
            )
    failed = Attempt.objects.filter(ask__in=asks).exclude(cause="").select_related("ask").order_by("-id")
    attempts = [
        FailedAttempt(each.ask.get_stage_display(), each.at, each.message or each.cause)
        for each in failed[:MOST_ATTEMPTS]
    ]
    note = "" if task.is_settled else Duty.note_on(task.about)
    return Obstacles(note or fault, bool(fault), is_final, unrecorded, attempts)
