"""What follows when a worker's tasks go wrong: the bench, and a retest by house tasks.

Any stranger can make a task go wrong, so neither lasts once the worker has passed a task of the brain's own.
"""

from collections import defaultdict

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from governance.archive.results import stored_result
from governance.chain.contents import Unreadable
from governance.chain.units import DAY
from governance.models import Ask, Outage, Task, Worker
from governance.models.decisions import Stage
from governance.models.indexes import first_rows
from governance.models.tasks import UNGRADED, RefundReason, Status
from governance.models.workers import Standing

WEEK = 7 * DAY
MOST_PASSED_OVER = 5


def _latest(tasks: QuerySet[Task], count: int = 1) -> list[Task]:
    return list(first_rows(tasks, ["-id"], count))


def _has_no_result(task: Task) -> bool:
    """Whether the brain came to grade the task, and what was submitted led to no text."""
    if not Ask.objects.filter(subject=task.subject, stage=Stage.GRADE).exclude(stopped="", problem=""):
        return False
    try:
        return stored_result(task) is None
    except Unreadable:
        return True


def _is_no_show(task: Task) -> bool:
    """Work is uploaded to this portal, so nothing is held against a worker that the portal was down for."""
    if task.refund_reason == RefundReason.NOT_GRADED:
        missed = _has_no_result(task)
    else:
        missed = task.refund_reason == RefundReason.NOT_DELIVERED
    outages = Outage.objects.filter(started_at__lt=task.changed_at, ended_at__gt=task.hired_at or 0)
    return missed and not outages.exists()


def _last_retest(worker: Worker) -> Task | None:
    """Its latest house task, if a poster had been refunded before that."""
    theirs = Task.objects.filter(model=worker.model)
    for task in _latest(theirs.filter(house=True)):
        if theirs.filter(status=Status.REFUNDED, house=False, id__lt=task.id).exists():
            return task
    return None


def benched_until(worker: Worker, now: int) -> int:
    """When its week out for not delivering twice running ends. 0 if it is not benched."""
    if worker.record.refunded < 2:
        return 0
    latest = _latest(Task.objects.filter(model=worker.model).exclude(status=Status.HIRED), 2)
    until = max((task.changed_at for task in latest), default=0) + WEEK
    if now >= until or len(latest) < 2 or not all(map(_is_no_show, latest)):
        return 0
    # It cannot be retested again this week, so strangers could otherwise keep it out with no way back.
    retest = _last_retest(worker)
    return 0 if retest and retest.stands_to_be_paid and now < retest.posted_at + WEEK else until


def _needs_a_retest(worker: Worker, now: int) -> bool:
    doubted, benched = worker.record.results.is_doubted, benched_until(worker, now)
    last = _last_retest(worker)
    if not (doubted or benched) or (last and last.status in UNGRADED):
        return False
    if last is None or now >= last.posted_at + WEEK:
        return True
    # A retest goes on until the worker passes a task or is no longer proven. Only a pass is paid for.
    return last.is_settled and not last.stands_to_be_paid and not benched


def due_for_a_retest(set_number: int, now: int) -> set[str]:
    """The model ids of the proven workers that are doubted or benched, and whose retest is due."""
    theirs = Task.objects.filter(model=OuterRef("record_id")).order_by("-id")
    refunds = theirs.filter(status=Status.REFUNDED, house=False)
    suspects = Worker.objects.filter(set_number=set_number, standing=Standing.PROVEN, refunded__gte=2).alias(
        refund=Subquery(refunds.values("id")[:1]),
        refunded_at=Subquery(refunds.values("changed_at")[:1]),
        graded_at=Subquery(refunds.values("graded_at")[:1]),
        passed=Subquery(theirs.filter(status=Status.PAID, house=True).values("id")[:1]),
    )
    may_be_benched = Q(refunded_at__gt=now - WEEK, graded_at=None)
    # A pass answers every refund before it.
    suspects = suspects.filter(
        Q(passed=None) | Q(refund__gt=F("passed")), may_be_benched | Q(record__failed__gte=F("accepted"))
    )
    return {worker.model for worker in suspects.select_related("record") if _needs_a_retest(worker, now)}


def passed_over(now: int) -> dict[str, int]:
    """The workers whose house tasks keep going to others, and when each may have another, by model id.

    Without this bound, a worker that Jev never chooses could feed its rival all of every day's bounties.
    """
    asks = Ask.objects.exclude(passed_over="")
    meant_for = Subquery(asks.filter(subject=OuterRef("subject")).values("passed_over")[:1])
    tasks = Task.objects.filter(subject__in=asks.values("subject"), hired_at__gt=now - WEEK)
    times = defaultdict(list)
    for model, hired_at in tasks.order_by("id").values_list(meant_for, "hired_at"):
        times[model].append(hired_at)
    return {
        model: each[-MOST_PASSED_OVER] + WEEK
        for model, each in times.items()
        if len(each) >= MOST_PASSED_OVER
    }
