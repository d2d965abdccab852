"""Where a task's money is, what happens next and by when, and the timeline that led there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from governance.chain.units import percent, usdg
from governance.models import Event, Task
from governance.models.tasks import RefundReason, Status
from governance.models.workers import option_of
from portal.presenters.decisions import DecisionPresenter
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


def state_of(task: Task, now: int, *, reading: bool = False) -> TaskState:
    """`reading` is whether the mirror is still reading the history."""
    if task.is_settled:
        return _paid(task) if task.status == Status.PAID else _refunded(task)
    step = _step(task)
    by = task.step_ends_at
    if by is None or now <= by:
        return replace(step, by=by)
    if reading:
        return TaskState(NOT_READ.headline, NOT_READ.tone, NOT_READ.text, money="")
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


def _paid(task: Task) -> TaskState:
    fee = f", and {usdg(task.fee)} was the fee" if task.fee else ""
    return TaskState("Paid", "good", "Paid.", f"The worker received {usdg(task.bounty - task.fee)}{fee}.")


def _refunded(task: Task) -> TaskState:
    reason = _REFUNDS.get(task.refund_reason, "")
    money = f"All {usdg(task.bounty)} went back to the {'house treasury' if task.house else 'poster'}."
    slash = (
        " The worker disputed and lost, so part of its stake was burned." if task.slashes_if_unpaid else ""
    )
    return TaskState("Refunded", "neutral", f"Refunded. {reason}".strip(), money + slash)


def _ending(task: Task) -> str:
    if task.stands_to_be_paid:
        return f"the worker is paid {usdg(task.payout)}"
    slash = ", and the worker loses part of its stake" if task.slashes_if_unpaid else ""
    return f"the poster gets {usdg(task.bounty)} back{slash}"


def _step(task: Task) -> TaskState:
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
            if not task.can_be_appealed:
                next_step = "The ruling is final. No money moves for an hour after a decision."
            default = f"The ruling stands: {ending}."
        case _:
            label, tone, headline = "Appealed", "warn", f"The {loser} appeals the ruling."
            money += f" So is the {loser}'s bond of {usdg(task.appeal_bond)}."
            next_step = "The judge rules afresh."
            default = f"The bond goes back, and the ruling stands: {ending}."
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
    if task.status == Status.GRADED or task.can_be_appealed:
        return "poster" if task.stands_to_be_paid else "worker"
    return "worker" if task.status == Status.HIRED else ""


@dataclass(frozen=True)
class TaskEvent:
    """One entry of a task's timeline."""

    title: str
    tone: str = "neutral"
    detail: str = ""
    party: str = ""
    """The address or house model that acted, was hired or was paid."""
    at: int = 0
    transaction: str = ""
    decided: DecisionPresenter | None = None


def timeline_of(
    task: Task, decisions: Sequence[DecisionPresenter], *, work_is_visible: bool
) -> list[TaskEvent]:
    applied = {each.decision.applied_event: each for each in decisions}
    steps = {}
    for event in Event.objects.filter(about=task.about).order_by("id"):
        if step := _step_of(task, event):
            # The transaction that submitted the work holds its URI, which may be the work itself.
            shown = work_is_visible or event.name != "WorkSubmitted"
            transaction = event.transaction_hash if shown else ""
            steps[event.id] = replace(
                step, at=event.timestamp, transaction=transaction, decided=applied.get(event.id)
            )
    for each in decisions:
        if each.decision.applied_event is None:
            title = f"{each.decision.get_stage_display()} recorded, not applied"
            steps[each.decision.first_event] = TaskEvent(title, at=each.decision.recorded_at, decided=each)
    return [steps[position] for position in sorted(steps)]


def _ruling(event: Event) -> TaskEvent:
    args, side = event.args, "worker" if event.args["paid"] else "poster"
    if not args["confident"]:
        return TaskEvent("Ruling unsure" if event.name == "Ruled" else "Appeal unsure", "warn")
    if event.name == "Ruled":
        return TaskEvent(f"Ruled for the {side}", "info")
    return TaskEvent(f"{'Reversed' if args['overturned'] else 'Upheld'} on appeal, for the {side}", "info")


def _step_of(task: Task, event: Event) -> TaskEvent | None:
    args = event.args
    match event.name:
        case "Posted":
            step = TaskEvent("Posted", "info", f"{usdg(task.bounty)} went into escrow.")
        case "GradeBarRaised":
            step = TaskEvent("Bar raised", "info", f"A grade now needs {percent(args['gradeThresholdBps'])}.")
        case "HireHeld":
            step = TaskEvent("Hire held", "warn")
        case "WorkerHired":
            step = TaskEvent("Hired", "info", party=option_of(args["model"]))
        case "WorkSubmitted":
            step = TaskEvent("Delivered", "info")
        case "WorkGraded":
            step = TaskEvent("Accepted", "good") if args["accepted"] else TaskEvent("Rejected", "bad")
        case "GradeDisputed":
            step = TaskEvent(f"Disputed by the {'worker' if task.disputed_by_model else 'poster'}", "warn")
        case "Ruled" | "AppealRuled":
            step = _ruling(event)
        case "Appealed":
            side = "poster" if args["appellant"] == task.poster else "worker"
            step = TaskEvent(
                f"Appealed by the {side}", "warn", f"A bond of {usdg(args['bond'])} went into escrow."
            )
        case _:
            return _payment(task, event)
    return step


def _payment(task: Task, event: Event) -> TaskEvent | None:
    args = event.args
    match event.name:
        case "AppealBondSettled":
            title = "Appeal bond returned" if args["to"] == task.appellant else "Appeal bond forfeited"
            step = TaskEvent(title, "neutral", f"{usdg(args['bond'])} to", args["to"])
        case "FeeTaken":
            step = TaskEvent("Fee taken", "neutral", f"{usdg(args['fee'])} to", args["recipient"])
        case "BountyPaid":
            step = TaskEvent("Paid", "good", f"{usdg(task.bounty - task.fee)} to", args["account"])
        case "BountyRefunded":
            step = TaskEvent("Refunded", "neutral", f"{usdg(args['amount'])} to", args["poster"])
        case _:
            return None
    return step
