"""Semantic checks: a judge's view of each row, saved batch by batch so that a check can resume."""

import hashlib
import heapq
import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec
from django.conf import settings
from django.db import transaction
from filelock import FileLock, Timeout

from decisions.advice.cascade.answers import AnswerSource, CascadeResult, Fallback
from decisions.advice.cascade.asking import decide
from decisions.advice.datasets.questions import (
    CheckDefinition,
    Mark,
    RowBatch,
    RowResult,
    define_check,
    halves,
    row_batches,
)
from decisions.advice.datasets.versions import rows_of
from decisions.advice.errors import AdviceError, CheckRunning, StaleWrite
from decisions.batches import in_batches
from decisions.calls import Cause
from decisions.chat.client import default_provider
from decisions.jev.endpoints import judge_name
from decisions.models import AuditBatch, DatasetAudit, DatasetVersion

MAX_EXAMPLES = 5
EXAMPLE_CHARACTERS = 200

RECENT_AUDITS = 5

MAX_ROWS_A_CALL = 200


@dataclass
class QuestionTally:
    """One question's results so far. Rows are checked in order, so `last_row` is where to resume."""

    last_row: int = 0
    passed: int = 0
    failed: int = 0
    unknown: int = 0
    examples: list[RowResult] = field(default_factory=list)

    @property
    def checked(self) -> int:
        return self.passed + self.failed + self.unknown

    def add(self, result: RowResult) -> None:
        self.last_row = result.source_row
        self.passed += result.mark is Mark.PASS
        self.failed += result.mark is Mark.FAIL
        self.unknown += result.mark is Mark.UNKNOWN
        if result.mark is not Mark.PASS and sum(e.mark is result.mark for e in self.examples) < MAX_EXAMPLES:
            short = result.explanation[:EXAMPLE_CHARACTERS]
            self.examples.append(RowResult(result.source_row, result.mark, result.source, short))


def tallies(audit: DatasetAudit) -> dict[str, QuestionTally]:
    names = [question["name"] for question in audit.contract["questions"]]
    return {name: msgspec.convert(audit.tallies.get(name, {}), QuestionTally) for name in names}


def open_audit(version: DatasetVersion, contract: CheckDefinition) -> DatasetAudit:
    """The audit of this version, context and contract by today's judges, begun if need be."""
    _refuse_stale(version, contract.context)
    jev = contract.policy.endpoint()
    chat = default_provider()
    judges = [jev and jev.provider, chat and [chat.name, settings.CHAT_JUDGE_MODEL]]
    names = [judge_name(jev.provider) if jev else "", settings.CHAT_JUDGE_MODEL if chat else ""]
    audit, _ = version.audits.get_or_create(
        key=hashlib.sha256(json.dumps([contract.as_json(), judges]).encode()).hexdigest(),
        defaults={"contract": contract.as_json(), "judge": ", then ".join(filter(None, names))[:200]},
    )
    return audit


def begin_batch(audit: DatasetAudit) -> None:
    """Note that a request is about to go. If the last one never came back, its cost is unknown."""
    with transaction.atomic():
        _write(audit, in_flight=True, unknown_costs=audit.unknown_costs + audit.in_flight)


def save_batch(
    audit: DatasetAudit, question: str, results: Sequence[RowResult], batch: CascadeResult | None
) -> None:
    """Store results, provenance and charge together or not at all. With no results, only the charge."""
    counts = tallies(audit)
    # A batch is named by its rows, and one that nobody answered by its try, since those rows come again.
    identity = (
        f"rows {results[0].source_row}-{results[-1].source_row}" if results else f"try {audit.revision}"
    )
    for result in results:
        counts[question].add(result)
    costs = [usage.cost_nano_usd for usage in batch.usage] if batch else []
    with transaction.atomic():
        _write(
            audit,
            in_flight=False,
            tallies={name: asdict(tally) for name, tally in counts.items()},
            batches_billed=audit.batches_billed + bool(costs),
            known_cost_nano_usd=audit.known_cost_nano_usd + sum(filter(None, costs)),
            unknown_costs=audit.unknown_costs + costs.count(None),
        )
        if results or costs:
            AuditBatch.objects.create(
                audit=audit,
                billing_id=f"{audit.pk} {question} {identity}",
                question=question,
                results=[asdict(result) for result in results],
                failed=sum(result.mark is Mark.FAIL for result in results),
                unknown=sum(result.mark is Mark.UNKNOWN for result in results),
                provenance=batch.provenance() if batch else None,
                cost_nano_usd=batch.cost_nano_usd if batch else 0,
            )


def _write(audit: DatasetAudit, **changes: Any) -> None:
    _refuse_stale(audit.version, audit.contract["context"])
    changes["revision"] = audit.revision + 1
    if not DatasetAudit.objects.filter(pk=audit.pk, revision=audit.revision).update(**changes):
        raise StaleWrite("Another process has moved this check on. Run it again to continue from there.")
    for name, value in changes.items():
        setattr(audit, name, value)


def _refuse_stale(version: DatasetVersion, context: str) -> None:
    newest = DatasetVersion.objects.filter(dataset=version.dataset_id).imported().first()
    if newest is None or newest.pk != version.pk:
        raise StaleWrite(
            f"Version {version.number} is no longer the dataset's newest, so it takes no checks."
        )
    if newest.dataset.context != context:
        raise StaleWrite("The dataset's context has changed. Run the check again under the new one.")


@dataclass(frozen=True)
class CheckSummary:
    """How far a semantic check has come. Its size does not grow with the data."""

    audit: int
    version: int | None
    judge: str
    contract: dict[str, Any]
    rows: int
    checked: int  # Rows that every question has been put to. The rest are unknown.
    questions: dict[str, QuestionTally]
    batches_billed: int
    known_cost_nano_usd: int
    unknown_costs: int  # Requests whose cost is not known, which is not to say free.
    stopped: str  # Why the call that made this summary ended early.

    @property
    def complete(self) -> bool:
        return self.checked == self.rows

    def as_json(self) -> dict[str, Any]:
        questions = {
            name: {
                "passed": tally.passed,
                "failed": tally.failed,
                "unknown": self.rows - tally.passed - tally.failed,
                "unprocessed": self.rows - tally.checked,
                "examples": [asdict(example) for example in tally.examples],
            }
            for name, tally in self.questions.items()
        }
        return {**asdict(self), "questions": questions, "complete": self.complete, "advisory": True}


def summarise(audit: DatasetAudit, stopped: str = "") -> CheckSummary:
    counts = tallies(audit)
    return CheckSummary(
        audit=audit.pk,
        version=audit.version.number,
        judge=audit.judge,
        contract=audit.contract,
        rows=audit.version.row_count,
        checked=min(tally.checked for tally in counts.values()),
        questions=counts,
        batches_billed=audit.batches_billed,
        known_cost_nano_usd=audit.known_cost_nano_usd,
        unknown_costs=audit.unknown_costs,
        stopped=stopped,
    )


def recent_summaries(version: DatasetVersion) -> list[CheckSummary]:
    return [summarise(audit) for audit in version.audits.order_by("-id")[:RECENT_AUDITS]]


def all_results(audit: DatasetAudit) -> Iterator[dict[str, Any]]:
    """Each saved result, with the batch that holds its provenance."""
    for batch in in_batches(audit.batches.defer("provenance"), 200):
        for result in batch.results:
            yield {"question": batch.question, **result, "batch": batch.pk}


Progress = Callable[[CheckSummary], None]


def check_semantic_quality(
    version: DatasetVersion,
    questions: object,
    *,
    policy: object = None,
    max_rows: int = MAX_ROWS_A_CALL,
    progress: Progress | None = None,
) -> CheckSummary:
    """Check the next rows that have no saved result. `questions` and `policy` are JSON, as a user gave it.

    Call it again with the same arguments until the summary is `complete` or says why it `stopped`, and
    outside any transaction. Raises `AdviceError`.
    """
    if not 1 <= max_rows <= MAX_ROWS_A_CALL:
        raise AdviceError(f"A call checks 1 to {MAX_ROWS_A_CALL} rows.")
    contract = define_check(version, questions, policy)
    audit = open_audit(version, contract)
    with _locked(audit):
        audit = version.audits.get(pk=audit.pk)
        waiting = deque(_next_batches(audit, contract, max_rows))
        while waiting:
            pack = waiting.popleft()
            begin_batch(audit)
            batch = decide(pack.request, contract.policy) if pack.request else None
            if batch and (outage := _outage(batch)):
                # What a judge did answer is cached, so asking again bills only the rows that were missed.
                save_batch(audit, pack.question.name, [], batch)
                return summarise(audit, stopped=outage)
            if batch and _unanswered(batch) and len(pack.rows) > 1:
                save_batch(audit, pack.question.name, [], batch)
                # Halving finds the size that a judge takes, or the one row that it will not.
                waiting.extendleft(reversed(halves(pack, contract.context)))
                continue
            save_batch(audit, pack.question.name, pack.results(batch), batch)
            if progress:
                progress(summarise(audit))
    return summarise(audit)


@contextmanager
def _locked(audit: DatasetAudit) -> Iterator[None]:
    """Keep other processes off this check. The lock ends with its process, so a killed check resumes at once.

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


def _next_batches(audit: DatasetAudit, contract: CheckDefinition, max_rows: int) -> Iterator[RowBatch]:
    done = {name: tally.last_row for name, tally in tallies(audit).items()}
    window = list(rows_of(audit.version, after=min(done.values()), limit=max_rows))
    by_question = [
        row_batches(
            question, contract.context, [row for row in window if row.source_row > done[question.name]]
        )
        for question in contract.questions
    ]
    return heapq.merge(*by_question, key=lambda pack: pack.rows[0].source_row)


def _outage(batch: CascadeResult) -> str:
    """Why some of the rows must be asked again later, or nothing if none must."""
    if _unanswered(batch):
        missed = [] if _refused_for_its_text(batch) else list(batch.answers.values())
    else:
        missed = [answer for answer in batch.answers.values() if answer.outage]
    return missed[0].explanation if missed else ""


def _unanswered(batch: CascadeResult) -> bool:
    return not batch.decided and all(
        answer.source is AnswerSource.UNKNOWN for answer in batch.answers.values()
    )


def _refused_for_its_text(batch: CascadeResult) -> bool:
    oversized = any(answer.fallback is Fallback.OVERSIZED_EVIDENCE for answer in batch.answers.values())
    return oversized or any(usage.error in (Cause.TOO_LONG, Cause.FIREWALL) for usage in batch.usage)
