"""A run verdict for each delivery, and the queue of accepted work that is worth a second look."""

import logging
import time
from collections.abc import Iterator

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from decisions.advice.verdicts.judging import RunVerdict, judge_run, run_from_delivery
from decisions.backoff import backoff
from decisions.batches import chunks
from decisions.jev.endpoints import configured_endpoint, has_real_judge, judge_name
from decisions.sandbox.examine import SandboxFailure, examine
from decisions.text import storable
from governance.advice.recurring import changed_since, is_on, mark_read, one_pass
from governance.archive import briefs, results
from governance.archive.visibility import may_see
from governance.chain.contents import Unreadable
from governance.chain.network import current_network
from governance.models import AdviceJob, Cursor, Task
from governance.models.advice import DeliveryBand
from governance.models.tasks import UNSETTLED, Status

logger = logging.getLogger(__name__)

BANDS_A_PASS = 200
MAX_TRIES = 4
FIRST_RETRY, LONGEST_RETRY = 240, 960
SHORTEST_WAIT = 2
NO_BAND_YET = 9_999


def _delivery(task: Task) -> dict[str, object]:
    return {"task_id": task.id, "brief_hash": task.brief_hash, "result_hash": task.result_hash}


def visible_band(task: Task, viewer: str | None = None, cursor: Cursor | None = None) -> DeliveryBand | None:
    if not task.result_hash or not may_see(task, viewer, cursor):
        return None
    return DeliveryBand.objects.filter(**_delivery(task)).exclude(band="").first()


def open_to_dispute(cursor: Cursor) -> QuerySet[Task]:
    """Accepted work that anyone may see. Order it by `weakness`, and give a page of it to `bands_of`."""
    accepted = Task.objects.filter(
        status=Status.GRADED, accepted=True, house=False, graded_at__gte=cursor.now - F("dispute_window")
    )
    band = DeliveryBand.objects.filter(
        task_id=OuterRef("id"), brief_hash=OuterRef("brief_hash"), result_hash=OuterRef("result_hash")
    )
    return accepted.exclude(id__in=list(_still_hidden(accepted, cursor))).annotate(
        weakness=Coalesce(Subquery(band.values("weakness")), NO_BAND_YET)
    )


def _still_hidden(accepted: QuerySet[Task], cursor: Cursor) -> Iterator[int]:
    """Work is confirmed in the order in which it was accepted, so only the newest can still be hidden."""
    newest = accepted.order_by("-revealed_event").only("deliverer", "revealed_event", "revealed_at")
    start = 0
    while batch := list(newest[start : start + 20]):
        for task in batch:
            if may_see(task, None, cursor):
                return
            yield task.id
        start += len(batch)


def bands_of(tasks: list[Task], cursor: Cursor) -> list[tuple[Task, DeliveryBand | None]]:
    """The tasks whose work is public, each with its band, in one query."""
    stored = DeliveryBand.objects.filter(task_id__in=[task.id for task in tasks]).exclude(band="")
    found = {(band.task_id, band.brief_hash, band.result_hash): band for band in stored}
    public = [task for task in tasks if may_see(task, None, cursor)]
    return [(task, found.get((task.id, task.brief_hash, task.result_hash))) for task in public]


def band_deliveries() -> None:
    """Judge the deliveries that have no band yet, if the operator has turned that on."""
    if not is_on(AdviceJob.Name.BANDS):
        return
    with one_pass(AdviceJob.Name.BANDS) as job:
        if job is None or (cursor := Cursor.load()).is_behind:
            return
        _list_new(changed_since(job, cursor))
        mark_read(job, cursor)
        for band in DeliveryBand.objects.filter(due_at__lte=time.time()).order_by("due_at")[:BANDS_A_PASS]:
            if not is_on(AdviceJob.Name.BANDS):
                return
            _judge_if_ready(band, cursor)


def _list_new(changed: dict[str, set[int]] | None) -> None:
    groups = (
        [Q(status__in=UNSETTLED)] if changed is None else [Q(id__in=ids) for ids in chunks(changed["task"])]
    )
    for group in groups:
        tasks = Task.objects.filter(group).exclude(result_hash="").only("brief_hash", "result_hash")
        DeliveryBand.objects.bulk_create(
            (DeliveryBand(**_delivery(task)) for task in tasks), batch_size=500, ignore_conflicts=True
        )
    if changed:
        # Another brain serves work only once it is public, which takes an event.
        for ids in chunks(changed["task"]):
            DeliveryBand.objects.filter(task_id__in=ids, band="").update(due_at=0, tries=0)


def _judge_if_ready(band: DeliveryBand, cursor: Cursor) -> None:
    row = DeliveryBand.objects.filter(id=band.id)
    task = Task.objects.filter(
        id=band.task_id, brief_hash=band.brief_hash, result_hash=band.result_hash
    ).first()
    if task is None:
        # A reorg dropped it. If it comes back, it is listed again.
        row.delete()
        return
    if current_network().operated and task.status == Status.SUBMITTED and not results.stored_evidence(task):
        # The brain is about to run it, and the band should rest on the same run as the grade.
        waited = cursor.now - (task.submitted_at or 0)
        row.update(due_at=time.time() + min(max(waited, SHORTEST_WAIT), 600))
        return
    # Counted before the request, so that a delivery that kills its worker is not asked about for ever.
    tries = band.tries + 1
    wait = backoff(band.tries, first=FIRST_RETRY, longest=LONGEST_RETRY)
    row.update(tries=tries, due_at=time.time() + wait if tries < MAX_TRIES else None)
    try:
        verdict = _verdict(task)
    except (Unreadable, SandboxFailure) as error:
        logger.info("%s has no band yet: %s", task, type(error).__name__)
        return
    _keep(row, verdict)


def _verdict(task: Task) -> RunVerdict:
    brief, result = briefs.fetch_brief(task), results.fetch_result(task)
    evidence = results.stored_evidence(task) or examine(brief, result)
    return judge_run(run_from_delivery(task.number, brief, result, evidence.execution))


def _keep(row: QuerySet[DeliveryBand], verdict: RunVerdict) -> None:
    endpoint = configured_endpoint()
    provider = endpoint.provider if endpoint else None
    rank, composite = verdict.weakness
    worth_retrying = verdict.rule == "no_answer" and has_real_judge()
    row.update(
        band=verdict.band.value,
        composite=verdict.composite,
        weakness=rank * 1_000 + composite,
        reason=storable(verdict.reason),
        judge=storable(f"{judge_name(provider)}, as {verdict.model}")[:200] if verdict.judgments else "",
        rubric=verdict.rubric,
        due_at=F("due_at") if worth_retrying else None,
    )
