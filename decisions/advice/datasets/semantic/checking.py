"""Running a semantic check, up to 200 rows a call."""

import heapq
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from filelock import FileLock, Timeout

from decisions.advice.cascade.batch import Batch, Fallback, Source
from decisions.advice.cascade.decide import decide
from decisions.advice.datasets.errors import CheckRunning, DatasetError
from decisions.advice.datasets.semantic.audits import begin_batch, open_audit, save_batch, tallies
from decisions.advice.datasets.semantic.contract import Contract, parse_contract
from decisions.advice.datasets.semantic.packing import Pack, halves, packs
from decisions.advice.datasets.semantic.summaries import Summary, summarise
from decisions.advice.datasets.versions import rows_of
from decisions.jev.outcomes import Cause
from decisions.models import DatasetAudit, DatasetVersion

MAX_ROWS_A_CALL = 200

Progress = Callable[[Summary], None]


def check_semantic_quality(
    version: DatasetVersion,
    questions: object,
    *,
    policy: object = None,
    max_rows: int = MAX_ROWS_A_CALL,
    progress: Progress | None = None,
) -> Summary:
    """Check the next rows that have no saved result. `questions` and `policy` are JSON, as a user gave it.

    Call it again with the same arguments until the summary is `complete` or says why it `stopped`, and
    outside any transaction. Raises `DatasetError`.
    """
    if not 1 <= max_rows <= MAX_ROWS_A_CALL:
        raise DatasetError(f"A call checks 1 to {MAX_ROWS_A_CALL} rows.")
    contract = parse_contract(version, questions, policy)
    audit = open_audit(version, contract)
    with _alone(audit):
        audit = version.audits.get(pk=audit.pk)
        waiting = deque(_next_packs(audit, contract, max_rows))
        while waiting:
            pack = waiting.popleft()
            begin_batch(audit)
            batch = decide(pack.request, contract.policy) if pack.request else None
            if batch and _unanswered(batch) and not (_refused_for_its_text(batch) and len(pack.rows) == 1):
                save_batch(audit, pack.question.name, [], batch)
                if not _refused_for_its_text(batch):
                    return summarise(audit, stopped=next(iter(batch.answers.values())).explanation)
                # Halving finds the size that a judge takes, or the one row that it will not.
                waiting.extendleft(reversed(halves(pack, contract.context)))
                continue
            save_batch(audit, pack.question.name, pack.results(batch), batch)
            if progress:
                progress(summarise(audit))
    return summarise(audit)


@contextmanager
def _alone(audit: DatasetAudit) -> Iterator[None]:
    """A lock and not a lease, because it dies with its process and a killed check can resume at once.

    Between machines that share no data folder, the audit's revision stops the slower of two.
    """
    lock = FileLock(settings.DATA_DIR / "locks" / f"dataset-audit-{audit.pk}")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CheckRunning("This check is already running.") from None
    try:
        yield
    finally:
        lock.release()


def _next_packs(audit: DatasetAudit, contract: Contract, max_rows: int) -> Iterator[Pack]:
    done = {name: tally.last_row for name, tally in tallies(audit).items()}
    window = list(rows_of(audit.version, after=min(done.values()), limit=max_rows))
    by_question = [
        packs(question, contract.context, [row for row in window if row.source_row > done[question.name]])
        for question in contract.questions
    ]
    return heapq.merge(*by_question, key=lambda pack: pack.rows[0].source_row)


def _unanswered(batch: Batch) -> bool:
    return not batch.decided and all(answer.source is Source.UNKNOWN for answer in batch.answers.values())


def _refused_for_its_text(batch: Batch) -> bool:
    """Otherwise it was an outage, and the same rows are asked again by the next call."""
    oversized = any(answer.fallback is Fallback.OVERSIZED_EVIDENCE for answer in batch.answers.values())
    return oversized or any(usage.error in (Cause.TOO_LONG, Cause.FIREWALL) for usage in batch.usage)
