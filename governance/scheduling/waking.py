"""Telling Celery's workers that work is due. A message carries nothing, so losing one only costs time."""

import time
from collections import Counter

from django.conf import settings

from governance.models import Cursor, Job, Transaction
from governance.models.transactions import IN_FLIGHT

REPEAT_AFTER = 2
MOST_READ = 200


class Waker:
    """Decides how many messages to send. `follow` asks it whenever the mirror changes, and on a timer."""

    def __init__(self) -> None:
        self._woken: dict[tuple[str, str, str, int, int], float] = {}

    def due(self) -> Counter[str]:
        """How many workers to wake on each queue: one for each due job that none was just woken for."""
        cursor, clock = Cursor.load(), time.monotonic()
        if cursor.is_behind:
            return Counter()
        self._woken = {job: at for job, at in self._woken.items() if clock - at < REPEAT_AFTER}
        due = Job.objects.due(cursor.now).order_by("-woken_at")
        jobs = list(due.values_list("queue", "account", "about", "woken_at", "due_at")[:MOST_READ])
        fresh = [job for job in jobs if job not in self._woken]
        # A job that still waits after its message means that its account has all the workers that it may
        # have, or that a message is queued.
        awaited = Counter(job[:2] for job in jobs if job in self._woken)
        self._woken |= dict.fromkeys(fresh, clock)
        # A woken worker goes on until nothing is due, so more messages than threads would only queue up.
        threads, wanted = Counter(settings.QUEUE_THREADS), Counter[str]()
        for (queue, account), count in Counter(job[:2] for job in fresh).items():
            wanted[queue] += max(min(count, threads[queue] - awaited[queue, account]), 0)
        return wanted & threads


def wake_sender(address: str) -> None:
    """Make the job that sends this key's transactions due. Under load it exists, and one UPDATE does it."""
    about = f"sender:{address}"
    if not Job.objects.filter(about=about).update(due_at=0, woken_at=time.time_ns()):
        Job.objects.schedule({about: 0})


def wake_lost_senders() -> None:
    """Give a job to any key that has something in flight and none."""
    in_flight = Transaction.objects.filter(progress__in=IN_FLIGHT)
    for address in in_flight.values_list("sender", flat=True).distinct():
        if not Job.objects.filter(about=f"sender:{address}").exists():
            wake_sender(address)


def is_idle() -> bool:
    """Whether the brain has done all that it can until the chain or its clock moves."""
    busy = Job.objects.filter(due_at__lte=Cursor.load().now) | Job.objects.leased()
    return not (busy | Job.objects.filter(about__startswith="sender:")).exists()
