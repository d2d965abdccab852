"""Where a task's money is, what happens next and by when."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from governance.chain.features import DECLINES_A_TASK
from governance.chain.units import duration, usdg
from governance.models import Task
from governance.models.tasks import RefundReason, Status
from portal.presenters.summaries import NOT_READ, is_reading_history

_REFUNDS: dict[int | None, str] = {
    RefundReason.NOT_HIRED: "Nobody was hired before the deadline.",
    RefundReason.NOT_DELIVERED: "The worker did not deliver before the deadline.",
    RefundReason.NOT_GRADED: "The work was delivered, and not graded in time.",
    RefundReason.REJECTED: "The work was rejected, and that grade stood.",
    RefundReason.RULED_FOR_THE_POSTER: "The dispute was ruled for the poster.",
}
_STEP_NAMES: dict[int, str] = {
    Status.OPEN: "a hire",
    Status.HIRED: "delivery",
    Status.SUBMITTED: "the grade",
    Status.GRADED: "a dispute",
    Status.DISPUTED: "the ruling",
    Status.RULED: "an appeal",
    Status.APPEALED: "the ruling on the appeal",
}


@dataclass(frozen=True)
class TaskState:
    """Where a task's money is, what happens next and by when, and what happens if nobody acts."""

    label: str
    tone: str
    headline: str
    money: str
    next_step: str = ""
    by: int | None = None
    """The last second for the next step. None once settled, and on an old set whose windows are not known."""
    if_nobody_acts: str = ""
    overdue: bool = False
    """Whether anyone can finalize it now."""
    clock_stopped: bool = False
    """Whether a pause has stopped its clock. `by` then moves if the pause is lifted or confirmed."""


def state_of(task: Task, now: int, *, reading: bool = False, owed: Collection[str] = ()) -> TaskState:
    """`reading` is whether the mirror is still reading the history. `owed` is who has yet to claim."""
    if task.is_settled:
        return _paid(task, owed) if task.status == Status.PAID else _refunded(task, owed)
    if task.needs_reopening:
        return _void(task)
    step, by = _step(task), task.step_ends_at
    if by is None or now <= by:
        return replace(step, by=by, clock_stopped=task.time_left_in_pause(now) is not None)
    if reading:
        return TaskState(NOT_READ.headline, NOT_READ.tone, NOT_READ.text, money="")
    is_final = task.status == Status.RULED and not task.can_be_appealed
    ended = "The ruling is final." if is_final else f"Time is up for {_STEP_NAMES[task.status]}."
    step = replace(step, label="Time is up", tone="warn", headline=ended)
    if task.is_held_by_pause(now):
        return replace(step, next_step="It is settled once the board's pause is over.")
    return replace(
        step,
        next_step=f"Anyone can finalize the task now. {step.if_nobody_acts}",
        by=by,
        if_nobody_acts="The brain finalizes it. The money stays in escrow until someone does.",
        overdue=True,
    )


def _in_escrow(task: Task) -> str:
    bond = f", with the poster's dispute bond of {usdg(task.dispute_bond)}" if task.dispute_bond else ""
    return f"{usdg(task.bounty)} is in escrow on the task board{bond}."


def _void(task: Task) -> TaskState:
    return TaskState(
        "To be reopened",
        "warn",
        "The admin voided a decision on this task.",
        _in_escrow(task),
        "Anyone can reopen the task. It goes back to before that decision, and is decided again.",
        if_nobody_acts="The brain reopens it. Nothing is paid on a void decision.",
    )


def _dispute_bond_settled(task: Task) -> str:
    went = "to the worker" if task.dispute_bond_lost else "back"
    return (
        f" The poster's dispute bond of {usdg(task.dispute_bond)} went {went}." if task.dispute_bond else ""
    )


def _paid(task: Task, owed: Collection[str]) -> TaskState:
    fee = f", and {usdg(task.fee)} was the fee" if task.fee else ""
    received = "is owed" if task.deliverer in owed else "received"
    money = f"The worker {received} {usdg(task.bounty - task.fee)}{fee}."
    return TaskState("Paid", "good", "Paid.", money + _dispute_bond_settled(task))


def _refunded(task: Task, owed: Collection[str]) -> TaskState:
    reason = _REFUNDS.get(task.refund_reason, "")
    if task.cancelled:
        reason = "The poster cancelled it."
    elif len(task.declined_by) == DECLINES_A_TASK:
        reason = f"{DECLINES_A_TASK} workers declined it."
    went = "is owed" if task.poster in owed else "went back"
    money = f"All {usdg(task.bounty)} {went} to the {'house treasury' if task.house else 'poster'}."
    if task.slashes_if_unpaid:
        money += " The worker disputed and lost, so part of its stake was burned."
    return TaskState(
        "Refunded", "neutral", f"Refunded. {reason}".strip(), money + _dispute_bond_settled(task)
    )


def ending_of(task: Task) -> str:
    """What settling it as it stands would do, as a clause."""
    bond = f"the poster's dispute bond of {usdg(task.dispute_bond)}"
    returned = f", and {bond} goes back" if task.dispute_bond else ""
    if not task.stands_to_be_paid:
        slash = ", and the worker loses part of its stake" if task.slashes_if_unpaid else ""
        return f"the poster gets {usdg(task.bounty)} back{returned}{slash}"
    is_lost = task.dispute_bond and task.status == Status.RULED and task.ruling_confident
    return f"the worker is paid {usdg(task.payout)}{f', and gets {bond}' if is_lost else returned}"


def _step(task: Task) -> TaskState:
    pays, ending = task.stands_to_be_paid, ending_of(task)
    winner, loser = ("worker", "poster") if pays else ("poster", "worker")
    tone, money = "info", _in_escrow(task)
    default = f"The poster gets {usdg(task.bounty)} back."
    match task.status:
        case Status.OPEN:
            label, headline = "Open", "Open. Nobody is hired yet."
            if task.declined_by:
                headline = "Open again. The worker who was hired declined it."
            next_step = "The judge picks a worker, who then has to deliver."
        case Status.HIRED:
            label, headline, next_step = "Hired", "Hired, and not yet delivered.", "The worker delivers."
        case Status.SUBMITTED:
            label, headline = "Delivered", "Delivered, and waiting for its grade."
            next_step = "The judge grades the work."
        case Status.GRADED:
            label, tone = ("Accepted", "good") if pays else ("Rejected", "bad")
            headline, next_step = f"{label}.", f"The {loser} may dispute the grade."
            default = f"The grade stands: {ending}."
        case Status.DISPUTED:
            opener = "worker" if task.disputed_by_model else "poster"
            label, tone, next_step = "Disputed", "warn", "The judge rules on the dispute."
            headline = f"The {opener} disputes the {'acceptance' if task.accepted else 'rejection'}."
            default = f"The grade stands: {ending}."
        case Status.RULED:
            label, tone = "Ruled", "warn"
            headline = f"Ruled for the {winner}." if task.ruling_confident else "The grade stands."
            next_step = f"The {loser} may appeal, for a bond of {usdg(task.bond_to_appeal)}."
            if not task.can_be_appealed:
                delay = duration(task.contracts.features.settlement_delay)
                next_step = f"The ruling is final. No money moves for {delay} after a decision."
            default = f"The ruling stands: {ending}."
        case _:
            label, tone, headline = "Appealed", "warn", f"The {loser} appeals the ruling."
            money += f" So is the {loser}'s bond of {usdg(task.appeal_bond)}."
            next_step = "The judge rules afresh."
            default = f"The appeal bond goes back, and the ruling stands: {ending}."
    return TaskState(label, tone, headline, money, next_step, if_nobody_acts=default)


@dataclass(frozen=True)
class TaskRow:
    """What a list says of a task."""

    task: Task
    state: TaskState


def task_rows(tasks: Iterable[Task], now: int) -> list[TaskRow]:
    reading = is_reading_history()
    return [TaskRow(task, state_of(task, now, reading=reading)) for task in tasks]


def whose_turn(task: Task) -> str:
    """The party that may act in its present step: "poster", "worker", or "" for neither."""
    if task.needs_reopening:
        return ""
    if task.status == Status.GRADED or task.can_be_appealed:
        return "poster" if task.stands_to_be_paid else "worker"
    return "worker" if task.status == Status.HIRED else ""
