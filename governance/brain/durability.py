"""Which of the brain's writes wait for the disk.

A decision makes about a dozen commits, and SQLite has one writer at a time. A commit that waits for the disk
was measured at 0.5 ms, against 0.01 ms, which at 60 decisions a second is a third of the writer's time.
Only an answer and signed bytes must outlive a power cut. The log is written in order, so waiting for those
also saves every commit before them.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


def _set_synchronous(level: str) -> None:
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA synchronous={level}")


@contextmanager
def relaxed() -> Iterator[None]:
    """In here, this thread's commits outlive the process's death but perhaps not the machine's."""
    _set_synchronous("NORMAL")
    try:
        yield
    finally:
        _set_synchronous("FULL")


@contextmanager
def durably() -> Iterator[None]:
    """Inside `relaxed`, a transaction that is on the disk when it ends."""
    _set_synchronous("FULL")
    try:
        with transaction.atomic():
            yield
    finally:
        _set_synchronous("NORMAL")
