"""Delivered work. An upload belongs to its task, and knowing its hash gives no other task a way to it."""

from collections.abc import Iterator, Sequence

import msgspec
from django.conf import settings
from django.db import IntegrityError

from decisions.documents import data_uri
from decisions.documents.evidence import Evidence, FailedTest
from decisions.keccak import keccak_hex
from governance.archive.visibility import may_see
from governance.chain import contents
from governance.chain.network import current_network
from governance.models import Cursor, Examination, Result, Task

_OWNER_FIELDS = ("contract_set_id", "task_number", "brief_hash", "model")


def result_uri(result_hash: str) -> str:
    return f"{settings.PORTAL_URL}/records/{result_hash}.txt"


def _owner(task: Task) -> dict[str, int | str]:
    return dict(zip(_OWNER_FIELDS, (task.set_number, task.number, task.brief_hash, task.model), strict=True))


def uploads_of(task: Task) -> Iterator[Result]:
    """What its hired worker has uploaded, oldest first. For the brain and the upload's own checks."""
    return iter(Result.objects.filter(**_owner(task)).order_by("id"))


def uploaded_hashes(task: Task) -> list[str]:
    return list(Result.objects.filter(**_owner(task)).values_list("hash", flat=True))


def store_result(task: Task, text: str, result_hash: str) -> None:
    """Keep the work of the task's hired worker. The caller has checked the hash, and who sent it."""
    Result.objects.get_or_create(**_owner(task), hash=result_hash, defaults={"body": text.encode()})


def stored_result(task: Task) -> str | None:
    """What was delivered, for a judge's eyes. None if it has yet to be fetched. Raises `Unreadable`."""
    if stored := Result.objects.filter(**_owner(task), hash=task.result_hash).first():
        return bytes(stored.body).decode()
    if data_uri.is_data_uri(task.result_uri):
        return contents.result_text(task.result_uri, task.result_hash, current_network().trusted_origins)
    if task.result_uri != result_uri(task.result_hash) or not current_network().operated:
        return None
    if (text := result_by_hash(task.result_hash)) is None:
        raise contents.Unreadable(
            "The result cannot be read. It was not uploaded for this task.", final=False
        )
    store_result(task, text, task.result_hash)
    return text


def fetch_result(task: Task) -> str:
    """What was delivered, for a judge's eyes, fetched and kept if need be. Raises `Unreadable`."""
    if (text := stored_result(task)) is None:
        text = contents.result_text(task.result_uri, task.result_hash, current_network().trusted_origins)
        store_result(task, text, task.result_hash)
    return text


def visible_result(task: Task, viewer: str | None = None) -> str | None:
    """The task's work, if the viewer may see it and it is at hand."""
    try:
        return stored_result(task) if task.result_hash and may_see(task, viewer) else None
    except contents.Unreadable:
        return None


def public_results(tasks: Sequence[Task]) -> dict[int, str | None]:
    """As `visible_result` for an anonymous viewer, by the task's key, with one query for all uploads."""
    cursor = Cursor.load()
    public = [task for task in tasks if task.result_hash and may_see(task, None, cursor)]
    uploads = Result.objects.filter(
        hash__in={task.result_hash for task in public}, task_number__in={task.number for task in public}
    )
    bodies = {row[:-1]: row[-1] for row in uploads.values_list(*_OWNER_FIELDS, "hash", "body")}
    return {
        task.id: bytes(body).decode()
        if (body := bodies.get((*_owner(task).values(), task.result_hash)))
        else visible_result(task)
        for task in public
    }


def result_by_hash(result_hash: str, viewer: str | None = None) -> str | None:
    """The text with this hash, if it was delivered for some task whose work the viewer may see."""
    for stored in Result.objects.filter(hash=result_hash).defer("body"):
        task = Task.find(stored.contract_set_id, stored.task_number)
        delivered = task and (task.brief_hash, task.model, task.result_hash)
        if task and delivered == (stored.brief_hash, stored.model, stored.hash) and may_see(task, viewer):
            return bytes(stored.body).decode()
    return None


def work_hash(task: Task) -> str:
    """The hash of what a grade or a ruling on the task judges."""
    return keccak_hex(f"{task.subject}{task.brief_hash}{task.model}{task.result_hash}".encode())


def stored_evidence(task: Task) -> Evidence | None:
    """What code found, for a judge's eyes: its output and error are withheld with the work."""
    stored = Examination.objects.filter(key=work_hash(task)).first()
    return msgspec.json.decode(stored.evidence, type=Evidence) if stored else None


def stored_failed_tests(task: Task) -> tuple[FailedTest, ...]:
    """The sealed tests that the work failed, for a judge's eyes."""
    stored = Examination.objects.filter(key=work_hash(task)).first()
    return msgspec.json.decode(stored.failed_tests, type=tuple[FailedTest, ...]) if stored else ()


def store_evidence(task: Task, evidence: Evidence, failed_tests: Sequence[FailedTest] = ()) -> Evidence:
    """Returns the first evidence that was stored, which is the one that stands."""
    key = work_hash(task)
    try:
        # Not get_or_create, since the caller has just checked, and that costs each decision two more queries.
        stored = Examination.objects.create(
            key=key, evidence=msgspec.json.encode(evidence), failed_tests=msgspec.json.encode(failed_tests)
        )
    except IntegrityError:
        stored = Examination.objects.get(key=key)
    return msgspec.json.decode(stored.evidence, type=Evidence)


def visible_evidence(task: Task, viewer: str | None = None) -> Evidence | None:
    return stored_evidence(task) if may_see(task, viewer) else None
