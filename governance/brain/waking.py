"""Telling Celery's workers that work is due. A message carries nothing, so losing one only costs time."""

import time
from collections import Counter

from django.conf import settings

from governance.models import Cursor, Duty, Transaction
from governance.models.transactions import IN_FLIGHT

REPEAT_AFTER = 2


class Waker:
    def __init__(self) -> None:
        self._woken: dict[tuple[str, str, int, int], float] = {}

    def due(self) -> Counter[str]:
        """How many workers to wake on each queue: one for each due duty that none was just woken for."""
        cursor, clock = Cursor.load(), time.monotonic()
        if cursor.is_behind:
            return Counter()
        self._woken = {duty: at for duty, at in self._woken.items() if clock - at < REPEAT_AFTER}
        due = Duty.objects.filter(Duty.due(cursor.now)).values_list("queue", "about", "version", "due_at")
        duties = list(due[:2_000])
        fresh = [duty for duty in duties if duty not in self._woken]
        # A duty that still waits after its message means that every worker is busy, or a message is queued.
        awaited = Counter(duty[0] for duty in duties if duty in self._woken)
        self._woken |= dict.fromkeys(fresh, clock)
        # A woken worker goes on until nothing is due, so more messages than threads would only queue up.
        return Counter(duty[0] for duty in fresh) & (Counter(settings.QUEUE_THREADS) - awaited)


def wake_sender(address: str) -> None:
    Duty.wake([(f"sender:{address}", 0)])


def wake_lost_senders() -> None:
    """Give a duty to any key that has something in flight and none."""
    in_flight = Transaction.objects.filter(progress__in=IN_FLIGHT)
    for address in in_flight.values_list("sender", flat=True).distinct():
        if not Duty.objects.filter(about=f"sender:{address}").exists():
            wake_sender(address)


def is_idle() -> bool:
    """Whether the brain has done all that it can until the chain or its clock moves."""
    busy = Duty.objects.filter(due_at__lte=Cursor.load().now) | Duty.objects.filter(
        leased_until__gt=time.time()
    )
    return not (busy | Duty.objects.filter(about__startswith="sender:")).exists()
