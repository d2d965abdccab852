"""Stored decision records: as a viewer may see them, and parsed in bulk for lists."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from django.db.models.functions import Length

from decisions.canonical import UnreadableRecord
from decisions.records.publishing import withheld_view
from decisions.records.reader import ParsedRecord, read_record
from governance.archive.results import stored_evidence, work_hash
from governance.archive.sealed import is_still_secret
from governance.archive.visibility import may_see
from governance.models import Ask, Cursor, Decision, Record, Task
from governance.models.decisions import KIND_OF_STAGE, Kind

_ABOUT_WORK = (Kind.GRADE, Kind.RULING)


@dataclass(frozen=True)
class ServedRecord:
    body: bytes
    withheld: bool


def _may_see_record(task: Task, kind: int, viewer: str | None, cursor: Cursor) -> bool:
    found = stored_evidence(task) if kind == Kind.RULING and not task.accepted else None
    if found and found.refused_by_sealed_alone:
        # It holds the failed tests or the key's answer. Losing a dispute must not buy a worker the answer.
        reader = None if found.key_match else viewer
        return not is_still_secret(task, cursor) and may_see(task, reader, cursor)
    # A house task's record holds its answer key, which even its worker does not see before the grade.
    return may_see(task, None if task.house else viewer, cursor)


def _open_to(hashes: Collection[str], viewer: str | None) -> set[str]:
    cursor = Cursor.load()
    asks = list(Ask.objects.filter(record__in=hashes).only("record", "stage", "subject", "judged"))
    on_work = [ask for ask in asks if KIND_OF_STAGE[ask.stage] in _ABOUT_WORK]
    tasks = {task.subject: task for task in Task.objects.filter(subject__in=[ask.subject for ask in on_work])}
    known, closed = {str(ask.record_id) for ask in asks}, set()
    for ask in on_work:
        task = tasks.get(ask.subject)
        kind = KIND_OF_STAGE[ask.stage]
        if task is None or work_hash(task) != ask.judged or not _may_see_record(task, kind, viewer, cursor):
            closed.add(ask.record_id)
    # Another brain's records. One about outside work has no task, and is as public as that brain made it.
    for each in Decision.objects.filter(payload_hash__in=set(hashes) - known).select_related("task"):
        known.add(each.payload_hash)
        if (
            each.task
            and each.kind in _ABOUT_WORK
            and not _may_see_record(each.task, each.kind, viewer, cursor)
        ):
            closed.add(each.payload_hash)
    return known - closed


def visible_records(hashes: Collection[str], viewer: str | None = None) -> dict[str, ServedRecord]:
    """The records that are held here, by hash, each as this viewer may see it."""
    records = Record.objects.in_bulk(hashes)
    opened = _open_to(records.keys(), viewer) if records else ()
    return {
        key: ServedRecord(bytes(record.body), record.withheld)
        if key in opened
        else ServedRecord(withheld_view(bytes(record.body)), withheld=True)
        for key, record in records.items()
    }


def visible_record(payload_hash: str, viewer: str | None = None) -> ServedRecord | None:
    """The record as this viewer may see it, or None if it is not held here."""
    return visible_records([payload_hash], viewer).get(payload_hash)


# Several times what the longest brief and result come to. A larger record is only offered for download.
MAX_SHOWN_BYTES = 1_000_000
# The newest pages are asked for again every few seconds. Only records of the usual size are remembered.
_REMEMBERED_BYTES = 10_000
_remembered = lru_cache(maxsize=1_024)(read_record)


def parsed_records(hashes: Iterable[str]) -> dict[str, ParsedRecord]:
    """By hash, those that are held here, small enough, and answer a question that we know."""
    stored = Record.objects.alias(size=Length("body")).filter(
        payload_hash__in=hashes, size__lte=MAX_SHOWN_BYTES
    )
    records = {}
    for payload_hash, body in stored.values_list("payload_hash", "body"):
        with suppress(UnreadableRecord):
            read = _remembered if len(body) <= _REMEMBERED_BYTES else read_record
            records[payload_hash] = read(bytes(body))
    return {payload_hash: record for payload_hash, record in records.items() if record.topic}
