"""The timeline that led a task to where it stands, and what only its events can say of its money."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from governance.chain.abi import BOARD
from governance.chain.units import checksum, percent, usdg
from governance.models import Claim, Event, Task
from governance.models.events import position
from governance.models.workers import option_of
from portal.presenters.decisions import DecisionPresenter

_PAYS_OUT = ("BountyPaid", "BountyRefunded", "Reopened")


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


_PLAIN_STEPS = {
    "HireHeld": TaskEvent("Hire held", "warn"),
    "Cancelled": TaskEvent("Cancelled by the poster"),
    "WorkSubmitted": TaskEvent("Delivered", "info"),
    "Reopened": TaskEvent("Reopened", "warn", "It went back to before a decision that the admin voided."),
}


def timeline_of(
    task: Task, events: Sequence[Event], decisions: Sequence[DecisionPresenter], *, work_is_visible: bool
) -> list[TaskEvent]:
    applied = {each.decision.applied_event: each for each in decisions}
    steps, appellant = {}, ""
    for event in events:
        # A reopened task's row forgets who appealed.
        appellant = event.args.get("appellant", appellant)
        if step := _step_of(task, event) or _payment(task, event, appellant):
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


def _side(task: Task, account: str) -> str:
    return "poster" if account == task.poster else "worker"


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
        case "WorkerHired":
            step = TaskEvent("Hired", "info", party=option_of(args["model"]))
        case "Declined":
            step = TaskEvent("Declined by", "warn", party=option_of(args["model"]))
        case "WorkGraded":
            step = TaskEvent("Accepted", "good") if args["accepted"] else TaskEvent("Rejected", "bad")
        case "GradeDisputed":
            step = TaskEvent(f"Disputed by the {_side(task, args['opener'])}", "warn")
        case "Ruled" | "AppealRuled":
            step = _ruling(event)
        case "Appealed":
            side = _side(task, args["appellant"])
            step = TaskEvent(
                f"Appealed by the {side}", "warn", f"A bond of {usdg(args['bond'])} went into escrow."
            )
        case name:
            return _PLAIN_STEPS.get(name)
    return step


def _payment(task: Task, event: Event, appellant: str) -> TaskEvent | None:
    args = event.args
    match event.name:
        case "DisputeBonded":
            step = TaskEvent("Dispute bond held", "neutral", f"{usdg(args['bond'])} went into escrow.")
        case "DisputeBondSettled":
            title = "Dispute bond returned" if args["to"] == task.poster else "Dispute bond forfeited"
            step = TaskEvent(title, "neutral", f"{usdg(args['bond'])} to", args["to"])
        case "PayoutKept":
            kept = f"The token refused {usdg(args['amount'])}, so the board kept it for"
            step = TaskEvent("Payment kept", "warn", kept, args["account"])
        case "AppealBondSettled":
            title = "Appeal bond returned" if args["to"] == appellant else "Appeal bond forfeited"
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


def _kept_payments(task: Task, events: Sequence[Event]) -> Iterator[Event]:
    """Their events are about the claim, so they are looked for in the blocks where the task paid out."""
    if not task.contracts.features.claims:
        return
    for block in sorted({event.block for event in events if event.name in _PAYS_OUT}):
        in_block = Event.objects.filter(id__gte=position(block), id__lt=position(block + 1))
        kept = in_block.filter(set_number=task.set_number, contract=BOARD, name="PayoutKept")
        yield from (event for event in kept.order_by("id") if event.args["id"] == task.number)


def events_of(task: Task) -> list[Event]:
    """Oldest first."""
    events = list(Event.objects.filter(about=task.about).order_by("id"))
    return sorted((*events, *_kept_payments(task, events)), key=lambda event: event.id)


def unclaimed(events: Sequence[Event]) -> list[Claim]:
    """The claims that still hold a payment which the token refused."""
    latest = {event.about: event.id for event in events if event.name == "PayoutKept"}
    return [
        Claim.objects.get(id=about.partition(":")[2])
        for about, kept in latest.items()
        if not Event.objects.filter(about=about, name="Claimed", id__gt=kept).exists()
    ]


def why_kept(claim: Claim) -> str:
    return f"The token refused a payment to {checksum(claim.account)}, so the board keeps it to be claimed."


def fate_of_appeal_bond(task: Task, events: Sequence[Event]) -> str:
    """What became of it, or what will if nothing more is decided. Empty where there is no appeal."""
    if not task.appeal_bond:
        return ""
    last = [event for event in events if event.name in ("Appealed", "AppealRuled", "Reopened")][-1]
    bond = f"The {_side(task, task.appellant)}'s appeal bond of {usdg(task.appeal_bond)}"
    if last.name == "AppealRuled" and last.args["confident"] and not last.args["overturned"]:
        return f"{bond} {'was' if task.is_settled else 'will be'} forfeited, as the ruling was upheld."
    return f"{bond} {'went' if task.is_settled else 'will go'} back."
