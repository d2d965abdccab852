"""Getting what is to be judged: the brief, the result and the sandbox's findings. Nothing is guessed at."""

from collections.abc import Callable
from typing import TypeVar

from django.utils import timezone

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.sandbox import examine
from governance.alerts import Severity, raise_alert
from governance.archive import briefs, results, sealed
from governance.brain import quotas
from governance.brain.asking import stop
from governance.brain.context import StepContext
from governance.chain.contents import Unreadable
from governance.models import AnswerKey, Ask, Task
from governance.scheduling.jobs import AGAIN, BACKGROUND, SANDBOX, Next, Retry

T = TypeVar("T")


def brief_of(context: StepContext, ask: Ask, task: Task) -> Brief | Next:
    try:
        if (brief := briefs.stored_brief(task)) is not None:
            return brief
        if move := context.move_to(BACKGROUND):
            return move
        with quotas.turn_to_fetch(task) as wait:
            return wait or briefs.fetch_brief(task)
    except Unreadable as error:
        return _unreadable(context, ask, task, error)


def result_of(context: StepContext, ask: Ask, task: Task) -> str | Next:
    try:
        if (result := results.stored_result(task)) is not None:
            return result
        return context.move_to(BACKGROUND) or results.fetch_result(task)
    except Unreadable as error:
        return _unreadable(context, ask, task, error)


def _unreadable(context: StepContext, ask: Ask, task: Task, error: Unreadable) -> Next:
    if not error.final:
        Ask.objects.filter(id=ask.id).update(problem=str(error))
        return Retry("unreadable", str(error), longest=300, queue=context.job.queue)
    # A URI is read from its event, whose place a reorg may have given to another task's meanwhile.
    events = {"first_event": task.first_event, "submitted_event": task.submitted_event}
    if Task.objects.filter(id=task.id, **events).exists():
        stop(ask, str(error))
    return AGAIN


def answer_key(task: Task) -> AnswerKey | None:
    """The task's stored answer key, if it has one.

    Only a house task has one: anyone else could copy a house task's brief to be shown its key.
    """
    return AnswerKey.objects.filter(brief_hash=task.brief_hash).first() if task.house else None


def evidence_of(context: StepContext, task: Task, brief: Brief, result: str) -> Evidence | Next:
    """What code finds out about the work. It is found once, and stored."""
    if evidence := results.stored_evidence(task):
        return evidence
    key = answer_key(task)
    exact_key = bytes(key.reference).decode() if key and key.exact else None

    def find() -> Evidence:
        found = examine.find(brief, result, sealed.sealed_texts(task, brief), exact_key=exact_key)
        return results.store_evidence(task, found.evidence, found.failed_tests)

    return in_sandbox(context, find) if examine.needs_sandbox(brief, result) else find()


def in_sandbox(context: StepContext, work: Callable[[], T]) -> T | Next:
    """Do `work` on the sandbox's queue. A failure of the sandbox itself counts against nobody."""
    try:
        return context.move_to(SANDBOX, "Waiting for the sandbox.") or work()
    except examine.SandboxFailure as failure:
        key = f"sandbox:{timezone.now():%F %H}"
        raise_alert(key, Severity.WARNING, "The sandbox failed", f"{failure} The run will be tried again.")
        return Retry("sandbox", "The sandbox failed, and the run will be tried again.", queue=SANDBOX)
