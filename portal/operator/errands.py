"""Long runs. Their state is in the database, so a lost message or a killed worker only delays one."""

import json
import logging
import time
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
from governance.models.leases import leased
from portal.operator.models import Errand

logger = logging.getLogger(__name__)

Kind = Errand.Kind
State = Errand.State

# The background queue also fetches what the brain is to judge, so these never take all of its threads.
AT_ONCE = 3
MAX_STARTS = 3


class _Stopped(Exception):
    pass


def start(kind: Kind, subject: Snapshot | DatasetVersion, given: object = None) -> Errand:
    """The new run, or the same one if it is still open, as after a double click."""
    field = "snapshot" if isinstance(subject, Snapshot) else "version"
    fields = {"kind": kind, field: subject, "given_json": json.dumps(given)}
    return _open().filter(**fields).first() or Errand.objects.create(**fields)


def stop(errand: Errand) -> None:
    """A semantic check stops after the batch in flight."""
    _open().filter(id=errand.id).update(state=State.STOPPED, problem="You stopped it.")


def resume(errand: Errand) -> None:
    Errand.objects.filter(id=errand.id, state=State.STOPPED).update(state=State.OPEN, problem="", starts=0)


def run_errands() -> None:
    """Do the open runs that no worker holds, oldest first."""
    while _open().filter(leased_until__gt=time.time()).count() < AT_ONCE:
        waiting = _open().filter(leased_until__lte=time.time()).order_by("id").values_list("id", flat=True)
        if (number := waiting.first()) is None:
            return
        with leased(Errand.objects.filter(id=number)) as ours:
            if ours and (errand := _open().filter(id=number).first()):
                _run(errand)


def _open() -> QuerySet[Errand]:
    return Errand.objects.filter(state=State.OPEN)


def _run(errand: Errand) -> None:
    row = _open().filter(id=errand.id)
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
        Errand.objects.filter(id=errand.id).update(
            state=State.DONE, problem="", result_json=json.dumps(result)
        )


def _version(errand: Errand) -> DatasetVersion:
    assert errand.version
    return errand.version


def _note(errand: Errand, rows_done: int, **changes: object) -> None:
    Errand.objects.filter(id=errand.id).update(rows_done=rows_done, **changes)
    if not _open().filter(id=errand.id).exists():
        raise _Stopped


def _score(errand: Errand) -> object:
    assert errand.snapshot
    return {"score": run_evaluator(errand.snapshot, errand.given).pk}


def _exact(errand: Errand) -> object:
    return asdict(check_exact(_version(errand), **errand.given, progress=lambda rows: _note(errand, rows)))


def _semantic(errand: Errand) -> object:
    def progress(summary: CheckSummary) -> None:
        _note(errand, summary.checked, starts=0, result_json=json.dumps({"audit": summary.audit}))

    while True:
        summary = check_semantic_quality(_version(errand), **errand.given, progress=progress)
        if summary.complete:
            return {"audit": summary.audit}
        progress(summary)
        if summary.stopped:
            raise _Stopped(summary.stopped)


def _chat(errand: Errand) -> object:
    message_dataset_agent(_version(errand), errand.given, progress=lambda check: _note(errand, check.checked))
    return None


def _house(errand: Errand) -> object:
    return asdict(supply_house_tasks(_version(errand)))


_WORK: dict[Kind, Callable[[Errand], object]] = {
    Kind.SCORE: _score,
    Kind.EXACT: _exact,
    Kind.SEMANTIC: _semantic,
    Kind.CHAT: _chat,
    Kind.HOUSE: _house,
}
