"""Decision records, whole or withheld."""

from dataclasses import dataclass

from decisions.records.withheld import withheld_view
from governance.archive.results import work_hash
from governance.archive.visibility import may_see
from governance.models import Ask, Decision, Record, Task
from governance.models.decisions import KIND_OF_STAGE, Kind

_ABOUT_WORK = (Kind.GRADE, Kind.RULING)


@dataclass(frozen=True)
class Served:
    body: bytes
    withheld: bool


def _may_see_record(task: Task, viewer: str | None) -> bool:
    # A house task's record holds its answer key, which even its worker does not see before the grade.
    return may_see(task, None if task.house else viewer)


def _is_open_to(payload_hash: str, viewer: str | None) -> bool:
    if ask := Ask.objects.filter(record=payload_hash).only("stage", "subject", "judged").first():
        if KIND_OF_STAGE[ask.stage] not in _ABOUT_WORK:
            return True
        task = Task.objects.filter(subject=ask.subject).first()
        return task is not None and work_hash(task) == ask.judged and _may_see_record(task, viewer)
    # Another brain's record. One about outside work has no task, and is as public as that brain made it.
    decisions = list(Decision.objects.filter(payload_hash=payload_hash).select_related("task"))
    tasks = [each.task for each in decisions if each.task and each.kind in _ABOUT_WORK]
    return bool(decisions) and all(_may_see_record(task, viewer) for task in tasks)


def visible_record(payload_hash: str, viewer: str | None = None) -> Served | None:
    """The record as this viewer may see it, or None if it is not held here."""
    record = Record.objects.filter(payload_hash=payload_hash).first()
    if record is None:
        return None
    if _is_open_to(payload_hash, viewer):
        return Served(bytes(record.body), record.withheld)
    return Served(withheld_view(bytes(record.body)), withheld=True)
