"""The simplest reads and writes, for the paths that make dozens of them for each decision."""

from contextlib import nullcontext
from typing import TypeVar

from django.db import IntegrityError, connection, transaction
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def matching(model: type[Row], /, **columns: int | str) -> list[Row]:
    """As `filter(**columns).order_by("pk")`, which takes longer to build than the database takes to run."""
    table, key = model._meta.db_table, model._meta.pk.column
    where = " AND ".join(f'"{column}" = %s' for column in columns)
    sql = f'SELECT * FROM {table} WHERE {where} ORDER BY "{key}"'
    return list(model._default_manager.raw(sql, list(columns.values())))


def first_matching(model: type[Row], /, **columns: int | str) -> Row | None:
    return next(iter(matching(model, **columns)), None)


def insert_once(row: Row, *unique: str) -> Row:
    """The row, or the one with the same `unique` columns that another worker stored first."""
    try:
        # Outside a transaction a failed statement spoils nothing, and a savepoint would cost two more.
        with transaction.atomic() if connection.in_atomic_block else nullcontext():
            row.save(force_insert=True)
    except IntegrityError:
        if first := first_matching(type(row), **{column: getattr(row, column) for column in unique}):
            return first
        raise
    return row
