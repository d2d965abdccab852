"""Working through many items or rows a few at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)
Item = TypeVar("Item")


def chunks(items: Iterable[Item], size: int = 5_000) -> Iterator[list[Item]]:
    """The items in lists of at most `size`. The default suits an `IN` list, whose length databases limit."""
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def in_batches(rows: QuerySet[Row], size: int = 500, *, descending: bool = False) -> Iterator[Row]:
    """Each row, in the order of its primary key, fetched `size` at a time.

    `QuerySet.iterator()` would use a server-side cursor, which PgBouncer's transaction mode breaks.
    """
    order, after = ("-pk", "pk__lt") if descending else ("pk", "pk__gt")
    remaining = rows = rows.order_by(order)
    while True:
        batch = list(remaining[:size])
        yield from batch
        if len(batch) < size:
            return
        remaining = rows.filter(**{after: batch[-1].pk})
