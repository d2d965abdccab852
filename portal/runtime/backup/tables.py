"""Every table of every installed app, as lines of JSON. Only a few rows are in memory at a time."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import Field, Model

ROWS_A_READ = 100
BYTES_A_WRITE = 1_000_000
# `migrate` fills these in a new database.
FILLED_BY_MIGRATE = ("auth.permission", "contenttypes.contenttype")


def all_tables() -> dict[str, type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in models if not model._meta.proxy}


def _fields(model: type[Model]) -> list["Field[Any, Any]"]:
    return list(model._meta.concrete_fields)


def layout() -> dict[str, list[str]]:
    return {name: [field.attname for field in _fields(model)] for name, model in all_tables().items()}


def are_empty() -> bool:
    ours = (model for name, model in all_tables().items() if name not in FILLED_BY_MIGRATE)
    return not any(model._base_manager.exists() for model in ours)


@contextmanager
def at_one_moment() -> Iterator[None]:
    """Every read sees the same state, and no writer waits. `atomic` would take SQLite's write lock."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _as_text(value: date | bytes) -> str:
    """In the forms that each field's `to_python` reads."""
    return value.isoformat() if isinstance(value, date) else base64.b64encode(value).decode()


def lines_of(model: type[Model]) -> Iterator[bytes]:
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in _fields(model)))
    for row in rows.iterator(ROWS_A_READ):
        yield json.dumps(row, default=_as_text, separators=(",", ":")).encode() + b"\n"


def fill(model: type[Model], lines: Iterable[bytes]) -> None:
    """Replace the table's rows. In SQL, since `bulk_create` would stamp new times on them."""
    fields, quote, database = _fields(model), connection.ops.quote_name, connections[DEFAULT_DB_ALIAS]
    table, columns = quote(model._meta.db_table), ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    rows: list[list[Any]] = []
    size = 0
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")
        for line in lines:
            values = zip(fields, json.loads(line), strict=True)
            rows.append([field.get_db_prep_save(field.to_python(value), database) for field, value in values])
            size += len(line)
            if size > BYTES_A_WRITE:
                cursor.executemany(insert, rows)
                rows, size = [], 0
        cursor.executemany(insert, rows)
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
