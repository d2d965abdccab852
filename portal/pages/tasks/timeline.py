"""What happened to a task, from its events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from governance.chain.units import percent, usdg
from governance.models import Event, Task
from governance.models.workers import option_of
from portal.pages.decisions.stories import DecisionStory


@dataclass(frozen=True)
class Step:
    title: str
    tone: str = "neutral"
    detail: str = ""
    party: str = ""
    """The address or house model that acted, was hired or was paid."""
    at: int = 0
    transaction: str = ""
    story: DecisionStory | None = None


def timeline_of(task: Task, stories: Sequence[DecisionStory], *, work_is_visible: bool) -> list[Step]:
    applied = {each.decision.applied_event: each for each in stories}
    steps = {}
    for event in Event.objects.filter(about=task.about).order_by("id"):
        if step := _step(task, event):
            # The transaction that submitted the work holds its URI, which may be the work itself.
            shown = work_is_visible or event.name != "WorkSubmitted"
            transaction = event.transaction_hash if shown else ""
            steps[event.id] = replace(
                step, at=event.timestamp, transaction=transaction, story=applied.get(event.id)
            )
    for each in stories:
        if each.decision.applied_event is None:
            title = f"{each.decision.get_stage_display()} recorded, not applied"
            steps[each.decision.first_event] = Step(title, at=each.decision.recorded_at, story=each)
    return [steps[position] for position in sorted(steps)]


def _ruling(event: Event) -> Step:
    args, side = event.args, "worker" if event.args["paid"] else "poster"
    if not args["confident"]:
        return Step("Ruling unsure" if event.name == "Ruled" else "Appeal unsure", "warn")
    if event.name == "Ruled":
        return Step(f"Ruled for the {side}", "info")
    return Step(f"{'Reversed' if args['overturned'] else 'Upheld'} on appeal, for the {side}", "info")


def _step(task: Task, event: Event) -> Step | None:
    args = event.args
    match event.name:
        case "Posted":
            step = Step("Posted", "info", f"{usdg(task.bounty)} went into escrow.")
        case "GradeBarRaised":
            step = Step("Bar raised", "info", f"A grade now needs {percent(args['gradeThresholdBps'])}.")
        case "HireHeld":
            step = Step("Hire held", "warn")
        case "WorkerHired":
            step = Step("Hired", "info", party=option_of(args["model"]))
        case "WorkSubmitted":
            step = Step("Delivered", "info")
        case "WorkGraded":
            step = Step("Accepted", "good") if args["accepted"] else Step("Rejected", "bad")
        case "GradeDisputed":
            step = Step(f"Disputed by the {'worker' if task.disputed_by_model else 'poster'}", "warn")
        case "Ruled" | "AppealRuled":
            step = _ruling(event)
        case "Appealed":
            side = "poster" if args["appellant"] == task.poster else "worker"
            step = Step(
                f"Appealed by the {side}", "warn", f"A bond of {usdg(args['bond'])} went into escrow."
            )
        case _:
            return _payment(task, event)
    return step


def _payment(task: Task, event: Event) -> Step | None:
    args = event.args
    match event.name:
        case "AppealBondSettled":
            title = "Appeal bond returned" if args["to"] == task.appellant else "Appeal bond forfeited"
            step = Step(title, "neutral", f"{usdg(args['bond'])} to", args["to"])
        case "FeeTaken":
            step = Step("Fee taken", "neutral", f"{usdg(args['fee'])} to", args["recipient"])
        case "BountyPaid":
            step = Step("Paid", "good", f"{usdg(task.bounty - task.fee)} to", args["account"])
        case "BountyRefunded":
            step = Step("Refunded", "neutral", f"{usdg(args['amount'])} to", args["poster"])
        case _:
            return None
    return step
