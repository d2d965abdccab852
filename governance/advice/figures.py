"""How each judge has done on chain, kept as running figures.

Decisions are counted in spans. A span is counted again, whole, when one of its decisions or their tasks
changes, and all of them are after a reorg or a rebuild, so no figure is ever adjusted by a difference.
"""

import time
from collections.abc import Iterable, Iterator

import msgspec

from decisions.batches import chunks
from governance.advice.judges import JudgeIdentity, judges_of
from governance.advice.recurring import changed_since, mark_read, one_pass
from governance.models import AdviceJob, Cursor, Decision
from governance.models.advice import JudgeSpan
from governance.models.decisions import Outcome, Stage

SPAN_BITS = 10
BINS = 10
# Another brain's records arrive after its decisions, with no event to say so.
SPANS_RETRIED = 3
MAX_JUDGES = 20


class JudgeTally(msgspec.Struct):
    judge: JudgeIdentity
    last_at: int = 0
    # For each stage, how many decisions had a confidence in each tenth.
    confidence: dict[str, list[int]] = {}
    grades: int = 0
    disputed: int = 0
    ruled: int = 0
    overturned: int = 0

    @property
    def decisions(self) -> int:
        return sum(map(sum, self.confidence.values()))

    def bins(self, stage: str) -> list[int]:
        return self.confidence.setdefault(stage, [0] * BINS)

    def absorb(self, other: "JudgeTally") -> None:
        self.last_at = max(self.last_at, other.last_at)
        self.grades += other.grades
        self.disputed += other.disputed
        self.ruled += other.ruled
        self.overturned += other.overturned
        for stage, counts in other.confidence.items():
            self.confidence[stage] = [a + b for a, b in zip(self.bins(stage), counts, strict=True)]


class Figures(msgspec.Struct):
    # The judges that decided most lately, latest first.
    tallies: list[JudgeTally] = []
    # By the plain clock. None before the first count.
    counted_at: int | None = None
    block: int = -1


def judge_figures() -> Figures:
    return msgspec.convert(AdviceJob.named(AdviceJob.Name.FIGURES).state, Figures)


def count_decisions() -> None:
    """Bring the figures level with the mirror."""
    with one_pass(AdviceJob.Name.FIGURES) as job:
        if job is None:
            return
        cursor = Cursor.load()
        changed = changed_since(job, cursor)
        if changed is None:
            spans = {*_all_spans(), *JudgeSpan.objects.values_list("number", flat=True)}
        else:
            spans = {decision >> SPAN_BITS for decision in _decisions_in(changed)}
        lacking = JudgeSpan.objects.filter(lacks_records=True).order_by("counted_at")
        spans.update(lacking.values_list("number", flat=True)[:SPANS_RETRIED])
        for span in sorted(spans):
            _count(span)
        if spans or not job.state:
            job.state = msgspec.to_builtins(Figures(_totals(), int(time.time()), cursor.block))
            job.save(update_fields=["state"])
        mark_read(job, cursor)


def _all_spans() -> Iterator[int]:
    ids, span = Decision.objects.order_by("id").values_list("id", flat=True), -1
    while following := ids.filter(id__gte=span + 1 << SPAN_BITS).first():
        yield (span := following >> SPAN_BITS)


def _decisions_in(changed: dict[str, set[int]]) -> Iterator[int]:
    yield from changed["decision"]
    for tasks in chunks(changed["task"]):
        yield from Decision.objects.filter(task__in=tasks, stage=Stage.GRADE).values_list("id", flat=True)


def _count(span: int) -> None:
    decisions = Decision.objects.filter(id__gte=span << SPAN_BITS, id__lt=span + 1 << SPAN_BITS)
    own = ("payload_hash", "stage", "confidence_bps", "outcome", "recorded_at")
    rows = list(decisions.values(*own, "task__disputed_at", "task__ruling_pays"))
    judges = judges_of({row["payload_hash"] for row in rows})
    tallies: dict[JudgeIdentity, JudgeTally] = {}
    for row in rows:
        judge = judges.get(row["payload_hash"], JudgeIdentity())
        tally = tallies.setdefault(judge, JudgeTally(judge))
        tally.last_at = max(tally.last_at, row["recorded_at"])
        tally.bins(row["stage"])[min(row["confidence_bps"] * BINS // 10_000, BINS - 1)] += 1
        if row["outcome"] in (Outcome.ACCEPTED, Outcome.REJECTED):
            tally.grades += 1
            tally.disputed += row["task__disputed_at"] is not None
            if (pays := row["task__ruling_pays"]) is not None:
                tally.ruled += 1
                tally.overturned += pays != (row["outcome"] == Outcome.ACCEPTED)
    JudgeSpan(
        span, msgspec.to_builtins(list(tallies.values())), lacks_records=JudgeIdentity() in tallies
    ).save()


def _totals() -> list[JudgeTally]:
    spans: Iterable[object] = JudgeSpan.objects.values_list("tallies", flat=True)
    totals: dict[JudgeIdentity, JudgeTally] = {}
    for span in spans:
        for tally in msgspec.convert(span, list[JudgeTally]):
            totals.setdefault(tally.judge, JudgeTally(tally.judge)).absorb(tally)
    return sorted(totals.values(), key=lambda tally: -tally.last_at)[:MAX_JUDGES]
