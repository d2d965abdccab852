"""Labelling hired tasks by the kind of work that they ask for, and a worker's record by kind."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from decisions.advice.task_kinds import classify
from decisions.jev.endpoints import has_real_judge
from decisions.models.evaluators import Capability
from governance.advice.recurring import is_on, one_pass
from governance.archive.briefs import stored_brief
from governance.chain.contents import Unreadable
from governance.models import AdviceJob, Task
from governance.models.indexes import first_rows
from governance.models.tasks import SETTLED, Status

# Anyone can post tasks, so what they can make the operator spend is capped.
BRIEFS_A_DAY = 500
LATEST_TASKS = 500
RETRY_AFTER = timedelta(days=1)


def asked_today(job: AdviceJob) -> int:
    return int(job.state.get(_today(), 0))


def _today() -> str:
    return timezone.now().date().isoformat()


def label_tasks() -> None:
    """Label the latest hired tasks, if the operator has turned that on and there is a real judge."""
    if not (is_on(AdviceJob.Name.KINDS) and has_real_judge()):
        return
    with one_pass(AdviceJob.Name.KINDS) as job:
        if job is None or asked_today(job) >= BRIEFS_A_DAY:
            return
        for task_id in _unlabelled()[: BRIEFS_A_DAY - asked_today(job)]:
            if not (is_on(AdviceJob.Name.KINDS) and _label(job, task_id)):
                return


def _unlabelled() -> list[int]:
    latest = Task.objects.order_by("-id").values_list("id", "brief_hash", "model", "title")[:LATEST_TASKS]
    # A task has a title once its brief has been read.
    by_brief = {brief_hash: task_id for task_id, brief_hash, model, title in latest if model and title}
    stored = Capability.objects.filter(brief_hash__in=list(by_brief))
    done = set(
        stored.exclude(kind="", asked_at__lt=timezone.now() - RETRY_AFTER).values_list("pk", flat=True)
    )
    return [task_id for brief_hash, task_id in by_brief.items() if brief_hash not in done]


def _label(job: AdviceJob, task_id: int) -> bool:
    """False when no judge answered at all, so that an outage costs one brief a pass and not all of them."""
    task = Task.objects.filter(id=task_id).first()
    try:
        if task is None or (brief := stored_brief(task)) is None:
            return True
    except Unreadable:
        return True
    job.state = {_today(): asked_today(job) + 1}
    job.save(update_fields=["state"])
    label = classify(task.brief_hash, brief)
    return bool(label.kind or label.decision["answers"])


@dataclass
class KindRecord:
    label: str = ""
    paid: int = 0
    refunded: int = 0

    @property
    def paid_bps(self) -> int:
        return self.paid * 100 // (self.paid + self.refunded) * 100


def record_by_kind(model: str) -> list[KindRecord]:
    """Over the settled ones among its latest tasks, commonest kind first. Empty if none has a label."""
    latest = first_rows(Task.objects.filter(model=model), ["-id"], LATEST_TASKS)
    settled = [each for each in latest.values_list("brief_hash", "status") if each[1] in SETTLED]
    labelled = Capability.objects.filter(brief_hash__in={brief_hash for brief_hash, _ in settled})
    kinds = dict(labelled.exclude(kind="").values_list("brief_hash", "kind"))
    records: dict[str, KindRecord] = defaultdict(KindRecord)
    for brief_hash, status in settled if kinds else ():
        record = records[kind := kinds.get(brief_hash, "")]
        record.label = Capability.Kind(kind).label if kind else "Not labelled"
        record.paid += status == Status.PAID
        record.refunded += status == Status.REFUNDED
    ordered = sorted(records, key=lambda kind: (not kind, -records[kind].paid - records[kind].refunded))
    return [records[kind] for kind in ordered]
