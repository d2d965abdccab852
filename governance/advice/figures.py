"""How each judge has done on chain, kept as running figures.

Decisions are counted in spans. A span is counted again, whole, when one of its decisions or their tasks
changes, and all of them are after a reorg or a rebuild, so no figure is ever adjusted by a difference.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

import msgspec

from decisions.batches import chunks
from decisions.keccak import keccak_hex
from governance.advice.judges import JudgeIdentity, judges_of
from governance.advice.recurring import changed_since, mark_read, one_pass
from governance.alerts import Severity, quoted, raise_alert
from governance.chain.units import DAY, moment
from governance.models import AdviceJob, Cursor, Decision
from governance.models.advice import JudgeSpan
from governance.models.decisions import Outcome, Stage

SPAN_BITS = 10
BINS = 10
# Another brain's records arrive after its decisions, with no event to say so.
SPANS_RETRIED = 3
MAX_JUDGES = 20
MAX_VERSIONS = 200
WEEK = 7 * DAY
# 1970 began on a Thursday.
FIRST_MONDAY = 4 * DAY


class Grades(msgspec.Struct, kw_only=True):
    """What became of some grades. A dispute counts with the grade that it is about, whenever it came."""

    grades: int = 0
    accepted: int = 0
    disputed: int = 0
    ruled: int = 0
    overturned: int = 0
    # The sum of the grades' confidences.
    confidence_bps: int = 0

    @property
    def mean_confidence_bps(self) -> int | None:
        return self.confidence_bps // self.grades if self.grades else None

    def add(self, other: "Grades") -> None:
        for name in Grades.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


class Week(Grades):
    """The decisions of a week, from Monday in UTC."""

    starts_at: int
    decisions: int = 0

    def absorb(self, other: "Week") -> None:
        self.add(other)
        self.decisions += other.decisions


class JudgeTally(Grades):
    judge: JudgeIdentity
    last_at: int = 0
    # For each stage, how many decisions had a confidence in each tenth.
    confidence: dict[str, list[int]] = {}

    @property
    def decisions(self) -> int:
        return sum(map(sum, self.confidence.values()))

    def bins(self, stage: str) -> list[int]:
        return self.confidence.setdefault(stage, [0] * BINS)

    def absorb(self, other: "JudgeTally") -> None:
        self.add(other)
        self.last_at = max(self.last_at, other.last_at)
        for stage, counts in other.confidence.items():
            self.confidence[stage] = [a + b for a, b in zip(self.bins(stage), counts, strict=True)]


class JudgeVersion(msgspec.Struct, frozen=True, order=True):
    """The decision from which on the records name this model."""

    at: int
    decision_id: int
    model: str


class Counted(msgspec.Struct):
    # The judges that decided most lately, latest first.
    tallies: list[JudgeTally] = []
    # Both oldest first.
    weeks: list[Week] = []
    versions: list[JudgeVersion] = []


class Figures(Counted):
    # By the plain clock. None before the first count.
    counted_at: int | None = None
    block: int = -1

    @property
    def total(self) -> Week:
        total = Week(self.weeks[0].starts_at if self.weeks else 0)
        for week in self.weeks:
            total.absorb(week)
        return total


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
            figures = _totals(cursor)
            job.state = msgspec.to_builtins(figures)
            job.save(update_fields=["state"])
            _alert_of_new_version(figures.versions, cursor.now)
        mark_read(job, cursor)


def _all_spans() -> Iterator[int]:
    ids, span = Decision.objects.order_by("id").values_list("id", flat=True), -1
    while following := ids.filter(id__gte=span + 1 << SPAN_BITS).first():
        yield (span := following >> SPAN_BITS)


def _decisions_in(changed: dict[str, set[int]]) -> Iterator[int]:
    yield from changed["decision"]
    for tasks in chunks(changed["task"]):
        yield from Decision.objects.filter(task__in=tasks, stage=Stage.GRADE).values_list("id", flat=True)


def _grade(row: Mapping[str, Any]) -> Grades:
    accepted, pays = row["outcome"] == Outcome.ACCEPTED, row["task__ruling_pays"]
    return Grades(
        grades=1,
        accepted=int(accepted),
        disputed=int(row["task__disputed_at"] is not None),
        ruled=int(pays is not None),
        overturned=int(pays is not None and pays != accepted),
        confidence_bps=row["confidence_bps"],
    )


def _count(span: int) -> None:
    decisions = Decision.objects.filter(id__gte=span << SPAN_BITS, id__lt=span + 1 << SPAN_BITS).order_by(
        "id"
    )
    own = ("id", "payload_hash", "stage", "confidence_bps", "outcome", "recorded_at")
    rows = list(decisions.values(*own, "task__disputed_at", "task__ruling_pays"))
    judges = judges_of({row["payload_hash"] for row in rows})
    tallies: dict[JudgeIdentity, JudgeTally] = {}
    weeks: dict[int, Week] = {}
    versions = []
    for row in rows:
        judge, at = judges.get(row["payload_hash"], JudgeIdentity()), row["recorded_at"]
        tally = tallies.setdefault(judge, JudgeTally(judge))
        tally.last_at = max(tally.last_at, at)
        tally.bins(row["stage"])[min(row["confidence_bps"] * BINS // 10_000, BINS - 1)] += 1
        monday = at - (at - FIRST_MONDAY) % WEEK
        week = weeks.setdefault(monday, Week(monday))
        week.decisions += 1
        if row["outcome"] in (Outcome.ACCEPTED, Outcome.REJECTED):
            tally.add(grade := _grade(row))
            week.add(grade)
        if judge.version:
            versions.append(JudgeVersion(at, row["id"], judge.version))
    counted = Counted([*tallies.values()], [*weeks.values()], _changes(versions))
    JudgeSpan(span, msgspec.to_builtins(counted), lacks_records=JudgeIdentity() in tallies).save()


def _changes(versions: Iterable[JudgeVersion]) -> list[JudgeVersion]:
    """The latest of those that differ from the one before."""
    runs = groupby(sorted(versions), key=lambda version: version.model)
    return [next(run) for _, run in runs][-MAX_VERSIONS:]


def _totals(cursor: Cursor) -> Figures:
    tallies: dict[JudgeIdentity, JudgeTally] = {}
    weeks: dict[int, Week] = {}
    versions = []
    for stored in JudgeSpan.objects.values_list("tallies", flat=True):
        span = msgspec.convert(stored, Counted)
        for tally in span.tallies:
            tallies.setdefault(tally.judge, JudgeTally(tally.judge)).absorb(tally)
        for week in span.weeks:
            weeks.setdefault(week.starts_at, Week(week.starts_at)).absorb(week)
        versions += span.versions
    return Figures(
        sorted(tallies.values(), key=lambda tally: -tally.last_at)[:MAX_JUDGES],
        [weeks[monday] for monday in sorted(weeks)],
        _changes(versions),
        int(time.time()),
        cursor.block,
    )


def _alert_of_new_version(versions: Sequence[JudgeVersion], now: int) -> None:
    """Only a change of the past week is news. Two versions that take turns alert once a day."""
    for before, after in pairwise(versions):
        if now - after.at < WEEK:
            models = keccak_hex(f"{before.model} {after.model}".encode())
            raise_alert(
                f"judge-version:{after.at // DAY}:{models}",
                Severity.WARNING,
                "The judge's version has changed",
                f"Since {moment(after.at)} its records name {quoted(after.model)}, and before that"
                f" {quoted(before.model)}. What was measured of one version need not hold for another.",
                "/quality/",
            )
