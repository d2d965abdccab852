"""Keeping a row to one worker for as long as that worker lives."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import QuerySet

LEASE_SECONDS = 15


@contextmanager
def leased(row: QuerySet[Any]) -> Iterator[bool]:
    """True if the row, which has a `leased_until`, was free. If this process dies, the lease soon ends."""
    if not row.filter(leased_until__lte=time.time()).update(leased_until=time.time() + LEASE_SECONDS):
        yield False
        return
    ended = threading.Event()
    renewer = threading.Thread(target=_renew, args=(row, ended), daemon=True)
    renewer.start()
    try:
        yield True
    finally:
        ended.set()
        renewer.join()
        row.update(leased_until=0)


def _renew(row: QuerySet[Any], ended: threading.Event) -> None:
    while not ended.wait(LEASE_SECONDS / 5):
        with suppress(DatabaseError):
            row.update(leased_until=time.time() + LEASE_SECONDS)
        connection.close()
