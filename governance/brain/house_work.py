"""Delivering the tasks that a house model is hired for."""

from django.db import transaction
from django.utils import timezone

from decisions.advice.points.recovery import FailureKind, WorkEnding, WorkOutcome
from decisions.documents.result import result_hash
from governance.alerts import Severity, raise_alert
from governance.archive import briefs, results
from governance.brain import keys
from governance.brain.context import StepContext
from governance.brain.transactions import same_task, send
from governance.chain.contents import Unreadable
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.chain.units import moment
from governance.house.providers import CAP_REACHED, is_connected, met_an_outage, outage_of
from governance.house.working import check_provider, do_task
from governance.models import Cursor, HouseCall, HouseFlag, Job, Task, Worker
from governance.models.tasks import Status
from governance.models.workers import option_of, worker_key
from governance.scheduling.jobs import AGAIN, BACKGROUND, Next, Retry, Wait

TIME_TO_SUBMIT = 60
# A request that fails may be charged for, so one task cannot go on making those.
MOST_PAID_TRIES = 4


def _whose(task: Task) -> dict[str, object]:
    return {
        "contract_set_id": task.set_number,
        "task_number": task.number,
        "brief_hash": task.brief_hash,
        "model_name": option_of(task.model),
    }


def open_flags() -> list[HouseFlag]:
    """The flags whose task still waits for its work, oldest task first."""
    hired = Task.objects.filter(status=Status.HIRED, model__in=list(HOUSE_MODEL_NAMES))
    waiting = {(task.set_number, task.number, task.brief_hash) for task in hired}
    flags = HouseFlag.objects.filter(task_number__in=[number for _, number, _ in waiting]).order_by(
        "task_number"
    )
    return [flag for flag in flags if (flag.contract_set_id, flag.task_number, flag.brief_hash) in waiting]


@transaction.atomic
def try_again(flag: HouseFlag) -> None:
    """Clear the flag, so that the model starts the task afresh."""
    flag.delete()
    if task := flag.task:
        Job.objects.filter(about=task.about).wake()


@transaction.atomic
def _raise_flag(task: Task, outcome: WorkOutcome) -> None:
    # A verdict's reason may quote the work, which nobody else may see.
    reason = "A run verdict held its work back." if outcome.failure is FailureKind.HELD else outcome.detail
    wants_a_person = outcome.ending is WorkEnding.ASKED_HUMAN
    fields = {"stopped": not wants_a_person, "reason": reason}
    flag, _ = HouseFlag.objects.get_or_create(**_whose(task), defaults=fields)
    if wants_a_person:
        raise_alert(
            f"house-flag:{task.subject}:{flag.raised_at.isoformat()}",
            Severity.WARNING,
            f"The house model {flag.model_name} needs help with task {task.number}",
            f"{flag.reason} Unless it tries again, the task is refunded after {moment(task.due_at)}.",
            task.permanent_url,
        )


def _can_be_waited_out(task: Task, outcome: WorkOutcome) -> bool:
    """Whether an outage of the provider is all that kept the work from being done."""
    is_the_providers = outcome.failure in (FailureKind.PROVIDER_ERROR, FailureKind.STALL)
    if outcome.ending is not WorkEnding.ASKED_HUMAN or not is_the_providers or outcome.detail == CAP_REACHED:
        return False
    calls = HouseCall.objects.filter(contract_set_id=task.set_number, task_number=task.number)
    is_cheap = calls.exclude(cause="").exclude(cost_nano_usd=0).count() < MOST_PAID_TRIES
    return is_cheap and met_an_outage(task)


def _produce(context: StepContext, task: Task) -> Next:
    if flag := HouseFlag.objects.filter(**_whose(task)).first():
        note = (
            "has given this task up" if flag.stopped else "could not finish, and its operator has been told"
        )
        return Wait(f"The house model {note}.", until=task.due_at + 1)
    if move := context.move_to(BACKGROUND, "The house model is at work."):
        return move
    try:
        brief = briefs.fetch_brief(task)
    except Unreadable as error:
        return Retry("unreadable", str(error), longest=300)
    note = "The house model's provider is failing, and it will try again."
    later = Retry("provider", note, first=5, longest=300, deadline=task.due_at - TIME_TO_SUBMIT)
    if failed := outage_of(option_of(task.model)):
        check_provider(task, failed)
        if outage_of(failed.model_name):
            return later
    outcome = do_task(task, brief, seconds_left=lambda: task.due_at - TIME_TO_SUBMIT - Cursor.load().now)
    if outcome.text is not None:
        results.store_result(task, outcome.text, result_hash(outcome.text))
    elif outcome.ending is WorkEnding.OUT_OF_TIME:
        # Only the chain ends the task. Our clock may be wrong, and a pause gives time back.
        return Retry("time", "The house model has run out of time.", first=15, longest=15)
    elif _can_be_waited_out(task, outcome):
        if outage := outage_of(option_of(task.model)):
            raise_alert(
                f"house-outage:{outage.id}:{timezone.now():%F}",
                Severity.WARNING,
                f"The provider of the house model {outage.model_name} is failing",
                f"{outcome.detail} The model keeps trying its tasks, and is offered no others meanwhile.",
                task.permanent_url,
            )
        return later
    else:
        _raise_flag(task, outcome)
    # That may have taken minutes, so what comes next needs a fresh reading.
    return AGAIN


def deliver(context: StepContext, task: Task) -> Next:
    """The first text that is stored is the one submitted, however often this runs."""
    stored = next(results.uploads_of(task), None)
    if stored is None and not is_connected(option_of(task.model)):
        return Wait("No provider is set up for the house model that was hired.", until=task.due_at + 1)
    account = Worker.objects.get(id=worker_key(task.set_number, task.model)).account
    if keys.signer_of(context.network, account) is None:
        return Wait(
            "This brain does not hold the key of the house model that was hired.", until=task.due_at + 1
        )
    if stored is None:
        return _produce(context, task)
    submit = task.contracts.board.call("submit", task.number, stored.hash, results.result_uri(stored.hash))
    return send(context, submit, [same_task(task)], not_after=task.due_at, sender=account)
