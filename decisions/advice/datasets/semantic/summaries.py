"""Reading an audit: a summary whose size does not grow with the data, or every result."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from decisions.advice.datasets.semantic.audits import Tally, tallies
from decisions.models import DatasetAudit, DatasetVersion

RECENT_AUDITS = 5


@dataclass(frozen=True)
class Summary:
    audit: int
    version: int | None
    judge: str
    contract: dict[str, Any]
    rows: int
    checked: int  # Rows that every question has been put to. The rest are unknown.
    questions: dict[str, Tally] = field(default_factory=dict)
    batches_billed: int = 0
    known_cost_nano_usd: int = 0
    unknown_costs: int = 0  # Requests whose cost is not known, which is not to say free.
    stopped: str = ""  # Why the call that made this summary ended early.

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


def summarise(audit: DatasetAudit, stopped: str = "") -> Summary:
    counts = tallies(audit)
    return Summary(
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


def recent_summaries(version: DatasetVersion) -> list[Summary]:
    return [summarise(audit) for audit in version.audits.order_by("-id")[:RECENT_AUDITS]]


def all_results(audit: DatasetAudit) -> Iterator[dict[str, Any]]:
    """Each saved result, with the batch that holds its provenance."""
    batches = audit.batches.order_by("id").values_list("id", "question", "results")
    for batch, question, results in batches.iterator(200):
        for result in results:
            yield {"question": question, **result, "batch": batch}
