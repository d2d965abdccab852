"""The first rows of a filtered list, at a cost that does not depend on how few rows match.

An index keeps rows in order only while every column before the ordering has one value. So a model lists in
`INDEX_PREFIXES` each combination that its few-valued columns can take, and indexes those columns together. A
list is then read as one short, ordered scan of that index for each prefix that its filters allow. Left to
itself, a database reads the whole table to learn that no hire was ever withheld.

This is SQL and not the ORM because a list is to take 50 ms at 100,000 tasks. There, the slowest filters take
320 ms on SQLite and 89 ms on PostgreSQL with a plain `order_by`, and at most 4 ms this way.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db.models import Exists, Model, Q, QuerySet
from django.db.models.expressions import Col, RawSQL
from django.db.models.lookups import Exact, In

Row = TypeVar("Row", bound=Model)
IndexPrefixes = Sequence[Mapping[str, Any]]


def combinations(**columns: Sequence[Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, values, strict=True)) for values in product(*columns.values())]


def first_rows(rows: QuerySet[Row], order: Sequence[str], limit: int) -> QuerySet[Row]:
    """The same rows as `rows.order_by(*order)[:limit]`."""
    prefixes: IndexPrefixes = getattr(rows.model, "INDEX_PREFIXES", ())
    if not prefixes or _only_by_key(rows):
        return rows.order_by(*order)[:limit]
    if not (scans := [each for each in prefixes if _allows(rows, each)]):
        return rows.none()

    columns = dict.fromkeys(("id", *(key.lstrip("-") for key in order)))
    try:
        filtered, parameters = rows.order_by().values(*columns | dict(scans[0])).query.sql_with_params()
    except EmptyResultSet:
        return rows.none()
    in_scan = " AND ".join([f"{column} = %s" for column in scans[0]]) or "TRUE"
    ordering = ", ".join(f"{key[1:]} DESC" if key.startswith("-") else key for key in order)
    first = f"ORDER BY {ordering} LIMIT {limit:d}"
    selected = ", ".join(columns)
    scan = f"SELECT {selected} FROM (SELECT {selected} FROM ({filtered}) m WHERE {in_scan} {first}) scan"
    keys = RawSQL(
        f"SELECT id FROM ({' UNION ALL '.join([scan] * len(scans))}) scans {first}",
        [value for each in scans for value in (*parameters, *each.values())],
    )
    # With the filters repeated here, the database might start from one of them instead of from the keys.
    whole = rows.order_by(*order)
    whole.query.clear_where()
    return whole.filter(pk__in=keys)


def _column(condition: object) -> str:
    left = getattr(condition, "lhs", None)
    return left.target.name if isinstance(left, Col) else ""


def _only_by_key(rows: QuerySet[Any]) -> bool:
    """Whether no index could do better than the key's: each filter is on the key, or is a subquery."""
    return all(
        _column(condition) == "id" or isinstance(getattr(condition, "lhs", None), Exists)
        for condition in rows.query.where.children
    )


def _allows(rows: QuerySet[Any], prefix: Mapping[str, Any]) -> bool:
    """False if a plain filter rules the combination out. Any other filter is left to the database."""
    where = rows.query.where
    for condition in where.children if where.connector == Q.AND else ():
        if isinstance(condition, Exact | In) and (column := _column(condition)) in prefix:
            wanted = condition.rhs if isinstance(condition, In) else [condition.rhs]
            if condition.rhs_is_direct_value() and prefix[column] not in wanted:
                return False
    return True
