"""Which of the brain's writes wait for the disk, and which must not be given up.

A decision makes about a dozen commits, and SQLite has one writer at a time. A commit that waits for the disk
was measured at 0.5 ms, against 0.01 ms, which at 60 decisions a second is a third of the writer's time.
Only an answer and signed bytes must outlive a power cut. The log is written in order, so waiting for those
also saves every commit before them.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection, transaction

from decisions.backoff import backoff

logger = logging.getLogger(__name__)

Result = TypeVar("Result")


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


def keep(store: Callable[[], Result]) -> Result:
    """Run `store` durably, trying until the database takes it. It is for an answer that is in hand.

    `store` must do no harm if it runs twice, since the reply to a commit can be lost.
    """
    retries = 0
    while True:
        try:
            with durably():
                return store()
        except (OperationalError, InterfaceError) as error:
            logger.warning("An answer waits for the database: %s", type(error).__name__)
            if not connection.in_atomic_block:
                connection.close()
            time.sleep(backoff(retries, first=0.05, longest=1.0))
            retries += 1
