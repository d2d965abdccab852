"""What one task adds to its worker's track record and to the network's totals."""

from governance.mirror.fold.state import State
from governance.models import Task, Total
from governance.models.tasks import UNGRADED, Status

TOTALS = ("paid", "fees", "escrow", *(f"status:{status}" for status in Status.values))


def tally(state: State, task: Task, sign: int) -> None:
    """Count the task as it stands, or with a `sign` of -1 take it back out."""
    state.edit(Total, f"status:{task.status}").value += sign
    if task.status == Status.PAID:
        state.edit(Total, "paid").value += sign * (task.bounty - task.fee)
        state.edit(Total, "fees").value += sign * task.fee
    elif task.status != Status.REFUNDED:
        state.edit(Total, "escrow").value += sign * (task.bounty + task.appeal_bond)
    if not task.model:
        return
    record = state.track_record(task.model)
    if task.status in UNGRADED:
        record.ungraded += sign
    elif task.status == Status.PAID:
        record.accepted += sign
        record.earned += sign * (task.bounty - task.fee)
    elif task.status == Status.REFUNDED:
        record.refunded += sign
        record.disputes_lost += sign * task.lost_dispute


def set_aside(state: State, task: Task) -> None:
    """Take out a task that is about to change. It is counted again once, however many events it has."""
    if task.id not in state.untallied:
        tally(state, task, -1)
        state.untallied[task.id] = task


def count_again(state: State) -> None:
    for task in state.untallied.values():
        tally(state, task, 1)
    state.untallied.clear()
