"""`/health`, and `/metrics` for Prometheus. Both read the database, so all processes agree."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from decisions.calls import Cause
from governance.models import (
    Alert,
    AlertDelivery,
    Attempt,
    Cursor,
    GraderAttempt,
    Job,
    Transaction,
    VerdictCount,
)
from governance.models.decisions import Stage
from governance.models.transactions import IN_FLIGHT, Progress
from governance.problems.finding import is_disk_full
from portal.operator.tokens import token_for
from portal.presenters.decisions import UNCHECKED, VERDICTS

LATENCY_BUCKETS_MS = (100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000)
# Ids are given out before their rows commit, so a low one can appear late. Not as late as this.
SETTLED_AFTER = timedelta(minutes=2)
Sums = Counter[tuple[str, str, str]]
"""By measure, cause and stage. The cause of an attempt that answered is empty."""
_ABOUT_WORK = (Stage.GRADE, Stage.RULING, Stage.APPEAL)
OVERDUE_AFTER = 60


@never_cache
def health(request: HttpRequest) -> JsonResponse:
    cursor = Cursor.load()
    is_well = not (cursor.is_behind or is_disk_full())
    body = {"ok": is_well, "block": cursor.block, "head": cursor.head}
    return JsonResponse(body, status=200 if is_well else 503)


def _totals(attempts: QuerySet[Any]) -> Sums:
    measures: dict[str, Any] = {
        "count": Count("id"),
        "latency": Sum("latency_ms", default=0),
        "cost": Sum("cost_nano_usd", default=0),
        "unpriced": Count("id", filter=Q(cost_nano_usd=None)),
        "tokens": Sum("input_tokens", default=0),
        **{f"within_{ms}": Count("id", filter=Q(latency_ms__lte=ms)) for ms in LATENCY_BUCKETS_MS},
    }
    rows = attempts.values("cause", "ask__stage").annotate(**measures)
    return Counter(
        {(name, row["cause"], row["ask__stage"]): int(row[name]) for row in rows for name in measures}
    )


@dataclass
class AttemptTotals:
    """Running sums over the requests to a judge, for the metrics.

    Attempts are only ever added, so a process reads each old one once, and all arrive at the same sums.
    """

    table: type[Attempt | GraderAttempt] = Attempt
    settled: Sums = field(default_factory=Counter)
    through: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def totals(self) -> Sums:
        with self.lock:
            unread = self.table.objects.filter(id__gt=self.through)
            if last := unread.filter(at__lt=timezone.now() - SETTLED_AFTER).aggregate(id=Max("id"))["id"]:
                self.settled += _totals(unread.filter(id__lte=last))
                self.through = last
            return self.settled + _totals(self.table.objects.filter(id__gt=self.through))


attempt_totals, grader_totals = AttemptTotals(), AttemptTotals(GraderAttempt)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"portal_{name}", meaning, value)


def _counter(name: str, meaning: str, value: float) -> Metric:
    return CounterMetricFamily(f"portal_{name}", meaning, value)


def _by(label: str, family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[str, int]) -> Metric:
    name = f"{family.name}_total" if family.type == "counter" else family.name
    for key, value in values.items():
        family.add_sample(name, {label: str(key)}, value)
    return family


def _counts(rows: QuerySet[Any], column: str, keys: Iterable[str]) -> dict[str, int]:
    """With a 0 for each key that has no row, so that no series vanishes."""
    return dict.fromkeys(keys, 0) | dict(rows.values_list(column).annotate(Count("pk")))


def _mirror(cursor: Cursor) -> Iterator[Metric]:
    yield _gauge("mirror_block", "The last block that the mirror holds.", cursor.block)
    yield _gauge(
        "mirror_lag_blocks", "Blocks known of and not yet mirrored.", max(cursor.head - cursor.block, 0)
    )
    lag = max(int(time.time()) - cursor.current_at, 0)
    yield _gauge("mirror_lag_seconds", "Time since the mirror last held all that the node had.", lag)
    stored = {
        verdict or UNCHECKED: count for verdict, count in VerdictCount.objects.values_list("verdict", "count")
    }
    family = GaugeMetricFamily("portal_decisions", "Decisions by verdict, as the verifier last counted.")
    yield _by("verdict", family, dict.fromkeys(VERDICTS, 0) | stored)


def _backlog(cursor: Cursor) -> Iterator[Metric]:
    due = Job.objects.due(cursor.now)
    family = GaugeMetricFamily("portal_duties_due", "Jobs that wait for a worker.")
    yield _by("queue", family, _counts(due, "queue", settings.QUEUE_THREADS))
    overdue = due.filter(deadline__range=(1, cursor.now - OVERDUE_AFTER))
    family = GaugeMetricFamily("portal_duties_overdue", "Those whose deadline passed over a minute ago.")
    yield _by("queue", family, _counts(overdue, "queue", settings.QUEUE_THREADS))
    unmined = (*IN_FLIGHT, Progress.FAILED)
    counts = _counts(Transaction.objects.filter(progress__in=unmined), "progress", unmined)
    in_flight = sum(counts[each] for each in IN_FLIGHT)
    yield _gauge("transactions_in_flight", "Our transactions that are not yet mined.", in_flight)
    yield _gauge(
        "transactions_failed", "Our transactions that were refused or reverted.", counts[Progress.FAILED]
    )
    unsent = (
        Alert.objects.filter(routed=False).count() + AlertDelivery.objects.of_alerts().unfinished().count()
    )
    yield _gauge("alerts_unsent", "Alerts on their way, once for each channel.", unsent)


def _judge(*, with_work: bool) -> Iterator[Metric]:
    """Two scrapes differ by one request's figures, so those about work are summed only `with_work`."""
    totals = attempt_totals.totals()

    def count(cause: str) -> int:
        return sum(totals["count", cause, stage] for stage in Stage)

    def total(measure: str) -> int:
        stages = [stage for stage in Stage if with_work or stage not in _ABOUT_WORK]
        return sum(value for (name, _, stage), value in totals.items() if name == measure and stage in stages)

    yield _counter("jev_asks", "Binding questions that the judge answered.", count(""))
    family = CounterMetricFamily("portal_jev_failed_attempts", "Requests that brought no valid answer.")
    yield _by("cause", family, {cause: count(cause) for cause in Cause})
    yield _counter("jev_cost_usd", "The cost of the requests whose cost is known.", total("cost") / 10**9)
    yield _counter("jev_unpriced_attempts", "Requests whose cost is unknown.", total("unpriced"))
    yield _counter("jev_input_tokens", "Input tokens, where the judge gave them.", total("tokens"))
    buckets = [(str(ms / 1_000), total(f"within_{ms}")) for ms in LATENCY_BUCKETS_MS]
    yield HistogramMetricFamily(
        "portal_jev_latency_seconds",
        "The time that each request took.",
        buckets=[*buckets, ("+Inf", total("count"))],
        sum_value=total("latency") / 1_000,
    )


def _second_grader(*, with_work: bool) -> Iterator[Metric]:
    """All that it is asked is about work, so its cost is given only `with_work`."""
    totals = grader_totals.totals()

    def total(measure: str) -> int:
        return sum(value for (name, _, _), value in totals.items() if name == measure)

    answered = sum(totals["count", "", stage] for stage in Stage)
    yield _counter("second_grader_asks", "Questions that the second grader answered.", answered)
    yield _counter("second_grader_failures", "Tries that brought no answer.", total("count") - answered)
    if with_work:
        yield _counter("second_grader_cost_usd", "Its cost, where that is known.", total("cost") / 10**9)


@dataclass
class _Portal(Collector):
    for_operator: bool

    def collect(self) -> list[Metric]:
        cursor = Cursor.load()
        judges = (*_judge(with_work=self.for_operator), *_second_grader(with_work=self.for_operator))
        return [*_mirror(cursor), *_backlog(cursor), *judges]


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    for_operator = scheme.lower() == "bearer" and token_for(secret) is not None
    return HttpResponse(generate_latest(_Portal(for_operator)), content_type=CONTENT_TYPE_PLAIN_0_0_4)
