"""Which of the brain's writes wait for the disk.

SQLite has one writer at a time, so a sync on each of a decision's dozen commits would cap the brain near 25
decisions a second. Only an answer and signed bytes must outlive a power cut. The log is written in order, so
their sync also saves every commit before them.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


def _set_synchronous(level: str) -> None:
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA synchronous={level}")


def relax() -> None:
    """From now on, this thread's commits outlive the process's death but perhaps not the machine's."""
    _set_synchronous("NORMAL")


@contextmanager
def durably() -> Iterator[None]:
    """A transaction that is on the disk when it ends."""
    _set_synchronous("FULL")
    try:
        with transaction.atomic():
            yield
    finally:
        relax()
