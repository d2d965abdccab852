"""Everything that is said of one task, for its page and for the API."""

from dataclasses import dataclass, replace

from decisions.documents.brief import Brief
from governance.brain.hiring import why_unwinnable
from governance.chain.network import current_network
from governance.models import Cursor, Settings, Task
from governance.models.decisions import Kind, Outcome
from governance.models.tasks import UNGRADED, RefundReason, Status
from portal.pages.decisions.stories import DecisionStory, decision_stories
from portal.pages.next_judge import is_practice_judge_next
from portal.pages.tasks.obstacles import Obstacles, obstacles_of
from portal.pages.tasks.offering import Offering, offering_of
from portal.pages.tasks.standing import Standing, standing_of
from portal.pages.tasks.timeline import Step, timeline_of
from portal.pages.tasks.work import Work, brief_of, work_of
from portal.practice.judge.facts import KEY_NEEDED, brief_needs_key


@dataclass(frozen=True)
class Report:
    standing: Standing
    because: DecisionStory | None
    """The decision that put the task where it stands, if one did."""
    paused: bool
    caveat: str
    """What the practice judge cannot do for this task, where that is known before any grade."""
    brief: Brief | None
    brief_problem: str
    work: Work | None
    timeline: list[Step]
    offering: Offering | None
    obstacles: Obstacles


def report_on(task: Task, viewer: str | None, cursor: Cursor) -> Report:
    stories, work = decision_stories(list(task.decisions.order_by("id"))), work_of(task, viewer, cursor)
    brief, brief_problem = brief_of(task)
    standing, obstacles = standing_of(task, cursor.now), obstacles_of(task, stories)
    given_up = not task.is_settled and (obstacles.is_final or _is_unwinnable(task, brief))
    if given_up and not standing.overdue:
        standing = replace(standing, next_step="The judge will not be asked, so the time runs out.")
    return Report(
        standing=standing,
        because=_because(task, stories),
        paused=not task.is_settled and bool(Settings.of(task.set_number).get("paused")),
        caveat=_caveat(task, brief),
        brief=brief,
        brief_problem=brief_problem,
        work=work,
        timeline=timeline_of(task, stories, work_is_visible=bool(work and work.visible)),
        offering=None if given_up and not task.model else offering_of(task, stories, cursor.now),
        obstacles=obstacles,
    )


def _is_unwinnable(task: Task, brief: Brief | None) -> bool:
    if task.status != Status.OPEN or brief is None or not current_network().operated:
        return False
    return bool(why_unwinnable(brief, max(task.grade_threshold_bps, task.rule_threshold_bps)))


def _caveat(task: Task, brief: Brief | None) -> str:
    ungraded = task.status in (Status.OPEN, *UNGRADED)
    needs_key = brief is not None and brief_needs_key(brief, has_answer_key=task.house)
    return KEY_NEEDED if ungraded and needs_key and is_practice_judge_next(task) else ""


def _because(task: Task, stories: list[DecisionStory]) -> DecisionStory | None:
    applied = [each for each in stories if each.decision.applied_event is not None]
    if not applied or task.status in (Status.DISPUTED, Status.APPEALED):
        return None
    latest = max(applied, key=lambda each: each.decision.applied_event or 0)
    if latest.decision.kind != Kind.HIRE:
        return latest
    unhired = task.status == Status.OPEN or task.refund_reason == RefundReason.NOT_HIRED
    return latest if unhired and latest.decision.outcome == Outcome.HELD else None
