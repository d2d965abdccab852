"""Posters' sealed tests and answer keys: keeping them, and who may see them.

A text belongs to its poster and its brief. A stranger who copies the brief into a task gets nothing run or
published, and after a reorg the text is found again whatever number its task has.
"""

from decisions.documents.brief import Brief
from decisions.documents.evidence import FailedTest
from decisions.documents.seals import sha256, unseal
from governance.archive.results import stored_failed_tests
from governance.chain.units import DAY
from governance.models import Cursor, Job, SealedUpload, Task
from governance.models.tasks import Status

HOUSE = ""
"""The poster of a house task's text, which is stored before any contract set has the task."""
LONGEST_HOLD = 30 * DAY
"""How long a settled task's text stays secret for the sake of its poster's other tasks."""


def store_sealed(poster: str, brief_hash: str, brief: Brief, text: str) -> None:
    """Keep the text that the brief seals. The caller has checked who sent it. Raises `SealError`."""
    unsealed = unseal(brief.tests_seal, brief.key_seal, [text])
    fields = {"body": text.encode(), "content_hash": sha256(unsealed.tests or unsealed.answer or "")}
    SealedUpload.objects.get_or_create(poster=poster, brief_hash=brief_hash, defaults=fields)
    waiting = Task.objects.filter(poster=poster, status=Status.OPEN, brief_hash=brief_hash)
    Job.objects.filter(about__in=[task.about for task in waiting]).wake()


def _upload_of(task: Task) -> SealedUpload | None:
    poster = HOUSE if task.house else task.poster
    return SealedUpload.objects.filter(poster=poster, brief_hash=task.brief_hash).first()


def sealed_texts(task: Task, brief: Brief) -> list[str]:
    """What the task's poster has uploaded, for the sandbox's and a judge's eyes."""
    upload = _upload_of(task) if brief.seal else None
    return [bytes(upload.body).decode()] if upload else []


def is_still_secret(task: Task, cursor: Cursor) -> bool:
    """Whether the task, or another on which its poster sealed the same tests or answer, is unsettled."""
    if not (task.is_settled and cursor.has_confirmed(task.last_event, task.changed_at)):
        return True
    if cursor.now > task.changed_at + LONGEST_HOLD or not (upload := _upload_of(task)):
        return False
    same = SealedUpload.objects.filter(poster=upload.poster, content_hash=upload.content_hash)
    return (
        Task.objects.unsettled().filter(poster=task.poster, brief_hash__in=same.values("brief_hash")).exists()
    )


def published_tests(task: Task, brief: Brief, cursor: Cursor) -> str | None:
    """The whole text of the task's sealed tests, once anyone may see it. A key is never published."""
    if not brief.tests_seal or brief.key_seal or is_still_secret(task, cursor):
        return None
    return next(iter(sealed_texts(task, brief)), None)


def visible_failed_tests(task: Task, viewer: str | None, cursor: Cursor) -> tuple[FailedTest, ...]:
    """The sealed tests that the work failed, for its worker alone, once its grade is confirmed."""
    if not viewer or viewer != task.deliverer or task.graded_at is None:
        return ()
    if task.status == Status.GRADED and not cursor.has_confirmed(task.last_event, task.changed_at):
        return ()
    return stored_failed_tests(task)
