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
    order, past = ("-pk", "lt") if descending else ("pk", "gt")
    leading = rows.model._meta.pk_fields[0].attname
    remaining = rows = rows.order_by(order)
    while True:
        batch = list(remaining[:size])
        yield from batch
        if len(batch) < size:
            return
        # Of a key with two columns, SQLite seeks only by a plain bound on the first. Without one it reads
        # the table from its start for each batch.
        last = batch[-1]
        remaining = rows.filter(**{f"pk__{past}": last.pk, f"{leading}__{past}e": getattr(last, leading)})
