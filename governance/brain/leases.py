"""Claiming a duty, and keeping the claim alive while this process is."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, InterfaceError, connection

from governance.models import Duty

logger = logging.getLogger(__name__)

LEASE_SECONDS = 15

_held: set[str] = set()
_renewer_started = threading.Lock()


def _renew_for_ever() -> None:
    while True:
        time.sleep(LEASE_SECONDS / 5)
        try:
            if holders := list(_held):
                Duty.objects.filter(holder__in=holders).update(leased_until=time.time() + LEASE_SECONDS)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("Leases were not renewed: %s", type(error).__name__)
        finally:
            connection.close()


@contextmanager
def claimed(queue: str, now: int) -> Iterator[Duty | None]:
    """The queue's due duty with the nearest deadline. If this process dies, its lease soon ends."""
    holder = uuid.uuid4().hex
    if _renewer_started.acquire(blocking=False):
        threading.Thread(target=_renew_for_ever, name="leases", daemon=True).start()
    _held.add(holder)
    try:
        yield Duty.claim(queue, now, holder, LEASE_SECONDS)
    finally:
        _held.discard(holder)
