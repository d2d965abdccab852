"""Keeping a row to one worker for as long as that worker lives. If it dies, the lease soon ends."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import QuerySet

logger = logging.getLogger(__name__)

LEASE_SECONDS = 15

_held: set[QuerySet[Any]] = set()
_renewer_started = threading.Lock()


def _renew_for_ever() -> None:
    while True:
        time.sleep(LEASE_SECONDS / 5)
        try:
            for row in _held.copy():
                # One that was given back a moment ago stays free.
                row.filter(leased_until__gt=0).update(leased_until=time.time() + LEASE_SECONDS)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("Leases were not renewed: %s", type(error).__name__)
        finally:
            connection.close()


@contextmanager
def renewed(row: QuerySet[Any]) -> Iterator[None]:
    """Keep the row's `leased_until` ahead of the clock."""
    if _renewer_started.acquire(blocking=False):
        threading.Thread(target=_renew_for_ever, name="leases", daemon=True).start()
    _held.add(row)
    try:
        yield
    finally:
        _held.discard(row)


@contextmanager
def leased(row: QuerySet[Any]) -> Iterator[bool]:
    """True if the row was free, and so is ours until the block ends."""
    if not row.filter(leased_until__lte=time.time()).update(leased_until=time.time() + LEASE_SECONDS):
        yield False
        return
    try:
        with renewed(row):
            yield True
    finally:
        row.update(leased_until=0)
