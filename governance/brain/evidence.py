"""Getting what is to be judged. What cannot be read is never guessed at."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.utils import timezone

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.sandbox import examine
from governance.alerts import Severity, raise_alert
from governance.archive import briefs, results
from governance.brain import quotas
from governance.brain.asking import stop
from governance.brain.look import Later, Look
from governance.chain.contents import Unreadable
from governance.models import AnswerKey, Ask, Task
from governance.scheduling.jobs import BACKGROUND, SANDBOX

T = TypeVar("T")


def _read(
    look: Look, ask: Ask, task: Task, stored: Callable[[Task], T | None], fetch: Callable[[Task], T]
) -> T:
    try:
        if (found := stored(task)) is None:
            look.move_to(BACKGROUND)
            found = fetch(task)
    except Unreadable as error:
        if error.final:
            # A URI is read from its event, whose place a reorg may have given to another task's meanwhile.
            events = {"first_event": task.first_event, "submitted_event": task.submitted_event}
            if Task.objects.filter(id=task.id, **events).exists():
                stop(ask, str(error))
            raise Later(at=0) from None
        Ask.objects.filter(id=ask.id).update(problem=str(error))
        raise Later(str(error), at_most=300, queue=look.job.queue) from None
    return found


def _fetch_brief(task: Task) -> Brief:
    with quotas.place_to_fetch(task):
        return briefs.fetch_brief(task)


def brief_of(look: Look, ask: Ask, task: Task) -> Brief:
    return _read(look, ask, task, briefs.stored_brief, _fetch_brief)


def result_of(look: Look, ask: Ask, task: Task) -> str:
    return _read(look, ask, task, results.stored_result, results.fetch_result)


def answer_key(task: Task) -> AnswerKey | None:
    """Only a house task has one: anyone else could copy a house task's brief to be shown its key."""
    return AnswerKey.objects.filter(brief_hash=task.brief_hash).first() if task.house else None


@contextmanager
def in_the_sandbox(look: Look) -> Iterator[None]:
    """A failure of the sandbox itself is tried again, and never counted against anyone."""
    look.move_to(SANDBOX, "Waiting for the sandbox.")
    try:
        yield
    except examine.SandboxFailure as failure:
        key = f"sandbox:{timezone.now():%F %H}"
        raise_alert(key, Severity.WARNING, "The sandbox failed", f"{failure} The run will be tried again.")
        raise Later("The sandbox failed, and the run will be tried again.", queue=SANDBOX) from None


def evidence_of(look: Look, task: Task, brief: Brief, result: str) -> Evidence:
    if evidence := results.stored_evidence(task):
        return evidence
    key = answer_key(task)
    exact_key = bytes(key.reference).decode() if key and key.exact else None
    if not examine.needs_sandbox(brief, result):
        return results.store_evidence(task, examine.examine(brief, result, exact_key))
    with in_the_sandbox(look):
        return results.store_evidence(task, examine.examine(brief, result, exact_key))
