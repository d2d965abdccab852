"""Reading a large QuerySet with little memory.

`QuerySet.iterator()` does that with a server-side cursor, which PgBouncer's transaction mode breaks.
"""

from collections.abc import Iterator
from typing import TypeVar

from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)


def in_batches(rows: QuerySet[Row], size: int = 500, *, descending: bool = False) -> Iterator[Row]:
    """Each row, in the order of its primary key, fetched `size` at a time."""
    order, after = ("-pk", "pk__lt") if descending else ("pk", "pk__gt")
    remaining = rows = rows.order_by(order)
    while True:
        batch = list(remaining[:size])
        yield from batch
        if len(batch) < size:
            return
        remaining = rows.filter(**{after: batch[-1].pk})
