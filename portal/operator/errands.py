"""Long runs. Their state is in the database, so a lost message or a killed worker only delays one."""

import json
import logging
from collections.abc import Callable
from dataclasses import asdict

from django.db.models import QuerySet

from decisions.advice.datasets.agent import message_dataset_agent
from decisions.advice.datasets.exact import check_exact
from decisions.advice.datasets.house import supply_house_tasks
from decisions.advice.datasets.semantic import CheckSummary, check_semantic_quality
from decisions.advice.errors import AdviceError
from decisions.advice.evaluators.scoring import run_evaluator
from decisions.models import DatasetVersion
from decisions.models.evaluators import Snapshot
from decisions.text import storable
from governance.scheduling.leases import claim
from portal.operator.models import OperatorRun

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


def stop(errand: OperatorRun) -> None:
    """A semantic check stops after the batch in flight."""
    _open().filter(id=errand.id).update(state=State.STOPPED, problem="You stopped it.")


def resume(errand: OperatorRun) -> None:
    OperatorRun.objects.filter(id=errand.id, state=State.STOPPED).update(
        state=State.OPEN, problem="", starts=0
    )


def run_errands() -> None:
    """Do the open runs that no worker holds, oldest first."""
    while OperatorRun.objects.leased().filter(state=State.OPEN).count() < AT_ONCE:
        with claim(_open().order_by("id")) as errand:
            if errand is None:
                return
            _run(errand)


def _open() -> QuerySet[OperatorRun]:
    return OperatorRun.objects.filter(state=State.OPEN)


def _run(errand: OperatorRun) -> None:
    row = errand.if_leased().filter(state=State.OPEN)
    try:
        if errand.starts >= MAX_STARTS:
            raise _Stopped(f"Its worker was interrupted {MAX_STARTS} times in a row.")
        row.update(starts=errand.starts + 1)
        result = _WORK[Kind(errand.kind)](errand)
    except (_Stopped, AdviceError) as error:
        row.update(state=State.STOPPED, problem=storable(str(error)))
    except Exception:
        logger.exception("Run %d failed.", errand.id)
        row.update(state=State.STOPPED, problem="The fault is in the portal, and has been logged.")
    else:
        errand.if_leased().update(state=State.DONE, problem="", result_json=json.dumps(result))


def _version(errand: OperatorRun) -> DatasetVersion:
    assert errand.version
    return errand.version


def _note(errand: OperatorRun, rows_done: int, **changes: object) -> None:
    """Store the run's progress, and end it if it was stopped or another worker has taken it over."""
    errand.if_leased().update(rows_done=rows_done, **changes)
    if not errand.if_leased().filter(state=State.OPEN).exists():
        raise _Stopped


def _score(errand: OperatorRun) -> object:
    assert errand.snapshot
    return {"score": run_evaluator(errand.snapshot, errand.given).pk}


def _exact(errand: OperatorRun) -> object:
    return asdict(check_exact(_version(errand), **errand.given, progress=lambda rows: _note(errand, rows)))


def _semantic(errand: OperatorRun) -> object:
    def progress(summary: CheckSummary) -> None:
        _note(errand, summary.checked, starts=0, result_json=json.dumps({"audit": summary.audit}))

    while True:
        summary = check_semantic_quality(_version(errand), **errand.given, progress=progress)
        if summary.complete:
            return {"audit": summary.audit}
        progress(summary)
        if summary.stopped:
            raise _Stopped(summary.stopped)


def _chat(errand: OperatorRun) -> object:
    message_dataset_agent(_version(errand), errand.given, progress=lambda check: _note(errand, check.checked))
    return None


def _house(errand: OperatorRun) -> object:
    return asdict(supply_house_tasks(_version(errand)))


_WORK: dict[Kind, Callable[[OperatorRun], object]] = {
    Kind.SCORE: _score,
    Kind.EXACT: _exact,
    Kind.SEMANTIC: _semantic,
    Kind.CHAT: _chat,
    Kind.HOUSE: _house,
}
