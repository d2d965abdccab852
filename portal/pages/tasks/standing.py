"""Where a task's money is, what happens next and by when, and what happens if nobody acts. Pure."""

from dataclasses import dataclass, replace

from governance.chain.identifiers import worker_address
from governance.chain.units import usdg
from governance.models import Task
from governance.models.tasks import RefundReason, Status


@dataclass(frozen=True)
class Standing:
    label: str
    tone: str
    headline: str
    money: str
    next_step: str = ""
    by: int | None = None
    """The last second for the next step. None once settled, and on an old set whose windows are not known."""
    if_nobody_acts: str = ""
    overdue: bool = False


_REFUNDS: dict[int | None, str] = {
    RefundReason.NOT_HIRED: "Nobody was hired before the deadline.",
    RefundReason.NOT_DELIVERED: "The worker did not deliver before the deadline.",
    RefundReason.NOT_GRADED: "The work was delivered, and not graded in time.",
    RefundReason.REJECTED: "The work was rejected, and that grade stood.",
    RefundReason.RULED_FOR_THE_POSTER: "The dispute was ruled for the poster.",
}


def standing_of(task: Task, now: int) -> Standing:
    if task.is_settled:
        return _paid(task) if task.status == Status.PAID else _refunded(task)
    step = _step(task)
    by = task.step_ends_at
    if by is None or now <= by:
        return replace(step, by=by)
    return replace(
        step,
        label="Time is up",
        tone="warn",
        headline=f"Time is up for {_STEP_NAMES[task.status]}.",
        next_step=f"Anyone can finalize the task now. {step.if_nobody_acts}",
        by=by,
        if_nobody_acts="The brain finalizes it. The money stays in escrow until someone does.",
        overdue=True,
    )


def _is_slashed(task: Task) -> bool:
    """Whether the worker loses stake if the task ends unpaid."""
    return bool(task.disputed_by_model and task.ruled_at and worker_address(task.model))


def _paid(task: Task) -> Standing:
    fee = f", and {usdg(task.fee)} was the fee" if task.fee else ""
    return Standing("Paid", "good", "Paid.", f"The worker received {usdg(task.bounty - task.fee)}{fee}.")


def _refunded(task: Task) -> Standing:
    reason = _REFUNDS.get(task.refund_reason, "")
    money = f"All {usdg(task.bounty)} went back to the {'house treasury' if task.house else 'poster'}."
    slash = " The worker disputed and lost, so part of its stake was burned." if _is_slashed(task) else ""
    return Standing("Refunded", "neutral", f"Refunded. {reason}".strip(), money + slash)


def _ending(task: Task) -> str:
    if task.stands_to_be_paid:
        return f"the worker is paid {usdg(task.payout)}"
    slash = ", and the worker loses part of its stake" if _is_slashed(task) else ""
    return f"the poster gets {usdg(task.bounty)} back{slash}"


_STEP_NAMES: dict[int, str] = {
    Status.OPEN: "a hire",
    Status.HIRED: "delivery",
    Status.SUBMITTED: "the grade",
    Status.GRADED: "a dispute",
    Status.DISPUTED: "the ruling",
    Status.RULED: "an appeal",
    Status.APPEALED: "the ruling on the appeal",
}


def _step(task: Task) -> Standing:
    pays, ending = task.stands_to_be_paid, _ending(task)
    winner, loser = ("worker", "poster") if pays else ("poster", "worker")
    tone, money = "info", f"{usdg(task.bounty)} is in escrow on the task board."
    default = f"The poster gets {usdg(task.bounty)} back."
    match task.status:
        case Status.OPEN:
            label, headline = "Open", "Open. Nobody is hired yet."
            next_step = "The judge picks a worker, who then has to deliver."
        case Status.HIRED:
            label, headline, next_step = "Hired", "Hired. The work is under way.", "The worker delivers."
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
            default = f"The ruling stands: {ending}."
        case _:
            label, tone, headline = "Appealed", "warn", f"The {loser} appeals the ruling."
            money += f" So is the {loser}'s bond of {usdg(task.appeal_bond)}."
            next_step = "The judge rules afresh."
            default = f"The bond goes back, and the ruling stands: {ending}."
    return Standing(label, tone, headline, money, next_step, if_nobody_acts=default)
