"""An audit as it is stored: opened, written one batch at a time, and never from a stale state."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec
from django.conf import settings
from django.db import transaction

from decisions.advice.cascade.batch import Batch
from decisions.advice.datasets.errors import StaleWrite
from decisions.advice.datasets.semantic.contract import Contract
from decisions.advice.datasets.semantic.packing import Mark, Result
from decisions.advice.datasets.versions import versions_of
from decisions.chat.providers import default_provider
from decisions.jev.endpoints import judge_name
from decisions.models import AuditBatch, Dataset, DatasetAudit, DatasetVersion

MAX_EXAMPLES = 5
EXAMPLE_CHARACTERS = 200


@dataclass
class Tally:
    """One question's results so far. Rows are checked in order, so `last_row` is where to resume."""

    last_row: int = 0
    passed: int = 0
    failed: int = 0
    unknown: int = 0
    examples: list[Result] = field(default_factory=list)

    @property
    def checked(self) -> int:
        return self.passed + self.failed + self.unknown

    def add(self, result: Result) -> None:
        self.last_row = result.source_row
        self.passed += result.mark is Mark.PASS
        self.failed += result.mark is Mark.FAIL
        self.unknown += result.mark is Mark.UNKNOWN
        if result.mark is not Mark.PASS and sum(e.mark is result.mark for e in self.examples) < MAX_EXAMPLES:
            short = result.explanation[:EXAMPLE_CHARACTERS]
            self.examples.append(Result(result.source_row, result.mark, result.source, short))


def tallies(audit: DatasetAudit) -> dict[str, Tally]:
    names = [question["name"] for question in audit.contract["questions"]]
    return {name: msgspec.convert(audit.tallies.get(name, {}), Tally) for name in names}


def open_audit(version: DatasetVersion, contract: Contract) -> DatasetAudit:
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


def save_batch(audit: DatasetAudit, question: str, results: Sequence[Result], batch: Batch | None) -> None:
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
    newest = versions_of(Dataset(pk=version.dataset_id)).first()
    if newest is None or newest.pk != version.pk:
        raise StaleWrite(
            f"Version {version.number} is no longer the dataset's newest, so it takes no checks."
        )
    if newest.dataset.context != context:
        raise StaleWrite("The dataset's context has changed. Run the check again under the new one.")
