"""Leaving a task early: its poster cancels before a hire, or its worker declines soon after one."""

from typing import Any

from governance.chain.features import DECLINE_WINDOW, DECLINES_A_DAY, DECLINES_A_TASK
from governance.chain.units import duration, usdg
from governance.models import Task
from governance.models.tasks import Status
from portal.actions.plans import Action, Emits, Plan, Refusal, Situation, Step


def _cancel(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    if not task.contracts.features.cancelling:
        raise Refusal("This contract set cannot cancel a task. It is refunded if nobody is hired in time.")
    if task.status != Status.OPEN:
        why = "is already settled" if task.is_settled else "has a worker"
        raise Refusal(f"A task can be cancelled until someone is hired, and task {task.number} {why}.")
    call = task.contracts.board.call("cancel", task.number)
    step = Step(f"Cancel task {task.number}", call, Emits("Cancelled", {"id": task.number}))
    return Plan(f"All {usdg(task.bounty)} comes back to you at once, and the task ends.", (step,))


def _decline(cleaned: dict[str, Any], situation: Situation) -> Plan:
    task: Task = situation.target
    if not task.contracts.features.declining:
        raise Refusal("This contract set does not let a worker decline a task.")
    if task.status != Status.HIRED:
        raise Refusal(f"Only a hire can be declined, and this task is {Status(task.status).label.lower()}.")
    if situation.now > (task.decline_ends_at or situation.now):
        raise Refusal(f"It is too late. A hire can be declined for {duration(DECLINE_WINDOW)}.")
    outcome = "The task gets its time back, and is offered to others."
    if len(task.declined_by) + 1 == DECLINES_A_TASK:
        outcome = f"With {DECLINES_A_TASK} declines, the task ends and its poster is refunded."
    call = task.contracts.board.call("decline", task.number)
    step = Step(f"Decline task {task.number}", call, Emits("Declined", {"id": task.number}))
    return Plan(
        f"You give up the {usdg(task.payout)} that it pays, with no mark against you, and cannot be hired "
        f"for it again. {outcome} You can decline {DECLINES_A_DAY} tasks a day.",
        (step,),
    )


CANCEL = Action("cancel", "Cancel the task", _cancel, target=Task, intro="Only until a worker is hired.")
DECLINE = Action(
    "decline",
    "Decline the task",
    _decline,
    target=Task,
    intro=f"Only within {duration(DECLINE_WINDOW)} of the hire, and never a house task.",
)
ACTIONS = (CANCEL, DECLINE)
