"""Fair turns. Accounts with work due are served in rotation, and one that is alone has all it can use."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from django.conf import settings
from django.db.models import Case, Model, QuerySet, When, Window
from django.db.models.functions import RowNumber

from governance.models import Job
from governance.scheduling.leases import acquire, holding

Row = TypeVar("Row", bound=Model)


def in_turns(rows: QuerySet[Row], *order: str) -> QuerySet[Row]:
    """Every account's first row, then every account's second, and so on."""
    return rows.order_by(Window(RowNumber(), partition_by="account", order_by=order), *order)


class Rotation:
    """How the threads of one queue, in this process, are shared.

    A run cannot be interrupted, and may take many seconds. So no account holds every thread, and the last
    one is free for whoever comes next.
    """

    def __init__(self, threads: int) -> None:
        self._most, self._lock = max(threads - 1, 1), threading.Lock()
        # The account of each job that is running, by its `about`.
        self._running: dict[str, str] = {}
        self._served_last = ""

    @contextmanager
    def claim_next(self, due: QuerySet[Job], now: int) -> Iterator[Job | None]:
        """The job whose turn it is, which is ours until the block ends. None if there is none."""
        # Threads claim one at a time. Racing for the same first rows took seven UPDATEs a claim.
        with self._lock:
            if job := acquire(self.in_order(due, now)):
                self._running[job.about] = job.account
                self._served_last = job.account or self._served_last
        if job is None:
            yield None
            return
        try:
            with holding(job):
                yield job
        finally:
            del self._running[job.about]

    def in_order(self, due: QuerySet[Job], now: int) -> QuerySet[Job]:
        """The brain's own jobs, and then the next account's. Of those, any that can still meet a deadline."""
        running = self._running.copy()
        held = Counter(filter(None, running.values()))
        full = [account for account, threads in held.items() if threads >= self._most]
        turn = Case(When(account="", then=0), When(account__gt=self._served_last, then=1), default=2)
        is_late = Case(When(deadline__range=(1, now - 1), then=1), default=0)
        # A run's lease runs out if the database is long away, and that run may have an answer in hand.
        free = due.exclude(account__in=full).exclude(about__in=running)
        return free.order_by(turn, "account", is_late, "deadline")


@cache
def rotation_of(queue: str) -> Rotation:
    return Rotation(settings.QUEUE_THREADS[queue])
