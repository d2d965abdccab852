"""Running totals over every request to the judge, without reading them all at each scrape."""

import threading
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db.models import Count, Max, Q, QuerySet, Sum
from django.utils import timezone

from governance.models import Attempt

LATENCY_BUCKETS_MS = (100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000)
# Ids are given out before their rows commit, so a low one can appear late. Not as late as this.
SETTLED_AFTER = timedelta(minutes=2)

Totals = Counter[tuple[str, str]]
"""By measure and cause. The cause of an attempt that answered is empty."""


def _totals(attempts: QuerySet[Attempt]) -> Totals:
    measures: dict[str, Any] = {
        "count": Count("id"),
        "latency": Sum("latency_ms", default=0),
        "cost": Sum("cost_nano_usd", default=0),
        "unpriced": Count("id", filter=Q(cost_nano_usd=None)),
        "tokens": Sum("input_tokens", default=0),
        **{f"within_{ms}": Count("id", filter=Q(latency_ms__lte=ms)) for ms in LATENCY_BUCKETS_MS},
    }
    rows = attempts.values("cause").annotate(**measures)
    return Counter({(name, row["cause"]): int(row[name]) for row in rows for name in measures})


@dataclass
class Ledger:
    """Attempts are only ever added, so a process reads each old one once, and all arrive at the same sums."""

    settled: Totals = field(default_factory=Counter)
    through: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def totals(self) -> Totals:
        with self.lock:
            unread = Attempt.objects.filter(id__gt=self.through)
            if last := unread.filter(at__lt=timezone.now() - SETTLED_AFTER).aggregate(id=Max("id"))["id"]:
                self.settled += _totals(unread.filter(id__lte=last))
                self.through = last
            return self.settled + _totals(Attempt.objects.filter(id__gt=self.through))


ledger = Ledger()
