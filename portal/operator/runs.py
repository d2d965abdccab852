"""Long runs. Their state is in the database, so a lost message or a killed worker only delays one."""

import json
import logging
from collections.abc import Callable

from django.db.models import QuerySet

from decisions.advice.datasets.agent import message_dataset_agent
from decisions.advice.datasets.exact import FlaggedRows, check_exact
from decisions.advice.datasets.house import supply_house_tasks
from decisions.advice.datasets.semantic import CheckSummary, check_semantic_quality
from decisions.advice.errors import AdviceError
from decisions.advice.evaluators.scoring import run_evaluator
from decisions.batches import chunks
from decisions.models import DatasetVersion
from decisions.models.evaluators import Snapshot
from decisions.text import storable
from governance.scheduling.leases import claim
from portal.operator.models import OperatorRun, RunFinding

logger = logging.getLogger(__name__)

Kind = OperatorRun.Kind
State = OperatorRun.State

# The background queue also fetches what the brain is to judge, so these never take all of its threads.
AT_ONCE = 3
MAX_STARTS = 3


class _Stopped(Exception):
    pass


def start(kind: Kind, subject: Snapshot | DatasetVersion, given: object = None) -> OperatorRun:
    """The new run, or the same one if it is still open, as after a double click."""
    field = "snapshot" if isinstance(subject, Snapshot) else "version"
    fields = {"kind": kind, field: subject, "given_json": json.dumps(given)}
    return _open().filter(**fields).first() or OperatorRun.objects.create(**fields)


def stop(run: OperatorRun) -> None:
    """A semantic check stops after the batch in flight."""
    _open().filter(id=run.id).update(state=State.STOPPED, problem="You stopped it.")


def resume(run: OperatorRun) -> None:
    OperatorRun.objects.filter(id=run.id, state=State.STOPPED).update(state=State.OPEN, problem="", starts=0)


def do_open_runs() -> None:
    """Do the open runs that no worker holds, oldest first."""
    while OperatorRun.objects.leased().filter(state=State.OPEN).count() < AT_ONCE:
        with claim(_open().order_by("id")) as run:
            if run is None:
                return
            _run(run)


def _open() -> QuerySet[OperatorRun]:
    return OperatorRun.objects.filter(state=State.OPEN)


def _run(run: OperatorRun) -> None:
    row = run.if_leased().filter(state=State.OPEN)
    try:
        if run.starts >= MAX_STARTS:
            raise _Stopped(f"Its worker was interrupted {MAX_STARTS} times in a row.")
        row.update(starts=run.starts + 1)
        result = _WORK[Kind(run.kind)](run)
    except (_Stopped, AdviceError) as error:
        row.update(state=State.STOPPED, problem=storable(str(error)))
    except Exception:
        logger.exception("Run %d failed.", run.id)
        row.update(state=State.STOPPED, problem="The fault is in the portal, and has been logged.")
    else:
        run.if_leased().update(state=State.DONE, problem="", result_json=json.dumps(result))


def _version(run: OperatorRun) -> DatasetVersion:
    assert run.version
    return run.version


def save_progress(run: OperatorRun, rows_done: int, **changes: object) -> None:
    """Store the run's progress, and end it if it was stopped or another worker has taken it over."""
    run.if_leased().update(rows_done=rows_done, **changes)
    if not run.if_leased().filter(state=State.OPEN).exists():
        raise _Stopped


def _score(run: OperatorRun) -> object:
    assert run.snapshot
    return {"score": run_evaluator(run.snapshot, run.given).pk}


def _exact(run: OperatorRun) -> object:
    report = check_exact(_version(run), **run.given, progress=lambda rows: save_progress(run, rows))
    return {"scope": report.scope, "counts": _store_findings(run, report.findings)}


def _store_findings(run: OperatorRun, findings: dict[str, FlaggedRows]) -> dict[str, int]:
    """Keep every flagged row, and return how many each problem has."""
    run.findings.all().delete()
    for problem, flagged in findings.items():
        for rows in chunks(flagged.examples, 2_000):
            RunFinding.objects.bulk_create(
                RunFinding(run=run, problem=problem, source_row=row.source_row, detail=storable(row.detail))
                for row in rows
            )
    return {problem: flagged.rows for problem, flagged in findings.items()}


def _semantic(run: OperatorRun) -> object:
    def progress(summary: CheckSummary) -> None:
        save_progress(run, summary.checked, starts=0, result_json=json.dumps({"audit": summary.audit}))

    while True:
        summary = check_semantic_quality(_version(run), **run.given, progress=progress)
        if summary.complete:
            return {"audit": summary.audit}
        progress(summary)
        if summary.stopped:
            raise _Stopped(summary.stopped)


def _chat(run: OperatorRun) -> object:
    message_dataset_agent(_version(run), run.given, progress=lambda check: save_progress(run, check.checked))
    return None


def _house(run: OperatorRun) -> object:
    return {"counts": _store_findings(run, {"Skipped": supply_house_tasks(_version(run))})}


_WORK: dict[Kind, Callable[[OperatorRun], object]] = {
    Kind.SCORE: _score,
    Kind.EXACT: _exact,
    Kind.SEMANTIC: _semantic,
    Kind.CHAT: _chat,
    Kind.HOUSE: _house,
}
