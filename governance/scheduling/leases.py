"""Leases, which give a row to one worker for as long as that worker lives.

    with claim(Download.objects.filter(due_at__lte=now).order_by("due_at")) as download:
        if download:
            ...
            download.if_leased().update(...)

A lease is short, and renewed in the background. If its worker dies, it runs out and another takes the row.
"""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Q, QuerySet

from governance.models.jobs import Leased

logger = logging.getLogger(__name__)

Row = TypeVar("Row", bound=Leased)

LEASE_SECONDS = 15
CANDIDATES = 8

_held: dict[str, Leased] = {}
_renewer_started = threading.Lock()


def acquire(rows: QuerySet[Row]) -> Row | None:
    """Lease the first of these rows that is free, or return None. Work on it inside `holding`."""
    while True:
        # 1. Read the first few free rows. Other workers may be reading the same ones.
        free = rows.filter(leased_until__lte=time.time())
        candidates = list(free[:CANDIDATES])
        if not candidates:
            return None
        for row in candidates:
            # 2. Write a new owner, if the row still qualifies and nobody has claimed it since it was read.
            #    Only one worker's UPDATE can match, and what that worker read is what the last owner left.
            owner, until = uuid.uuid4().hex, time.time() + LEASE_SECONDS
            unclaimed = free.filter(pk=row.pk, lease_owner=row.lease_owner)
            if unclaimed.update(lease_owner=owner, leased_until=until):
                row.lease_owner, row.leased_until = owner, until
                return row


@contextmanager
def holding(row: Leased) -> Iterator[None]:
    """Keep an acquired row's lease until the block ends."""
    # 3. Renew the lease for as long as the work takes.
    if _renewer_started.acquire(blocking=False):
        threading.Thread(target=_renew_for_ever, name="leases", daemon=True).start()
    owner = row.lease_owner
    _held[owner] = row
    try:
        yield
    finally:
        del _held[owner]
        if row.leased_until:
            release(row)


def release(row: Leased, *conditions: Q, **changes: object) -> bool:
    """End the lease and write `changes`. False, with nothing written, if it was lost or a condition fails."""
    # 4. Only the owner can release it, so a worker that outlived its lease cannot end its successor's.
    if released := row.if_leased().filter(*conditions).update(leased_until=0, **changes):
        row.leased_until = 0
    return bool(released)


@contextmanager
def claim(rows: QuerySet[Row]) -> Iterator[Row | None]:
    """The first of these rows that is free, which is ours until the block ends. None if there is none."""
    if row := acquire(rows):
        with holding(row):
            yield row
    else:
        yield None


def _renew_for_ever() -> None:
    while True:
        time.sleep(LEASE_SECONDS / 5)
        try:
            for row in _held.copy().values():
                row.if_leased().update(leased_until=time.time() + LEASE_SECONDS)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("Leases were not renewed: %s", type(error).__name__)
        finally:
            connection.close()
