"""Writing many rows at once, without the ORM.

A first sync from a local node is to be no slower than Envio's, which leaves 1.2 s for 51,000 events. Storing
those and their 20,000 rows in PostgreSQL takes 2.5 s of CPU with `bulk_create`, and 0.06 s here.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, JSONField, Model

from decisions.batches import chunks
from governance.models.fields import Uint256Field


def _type_of(field: "Field[Any, Any]") -> str:
    return str(field.db_type(connection)).partition("(")[0]


def insert_values(model: type[Model], rows: Sequence[Sequence[Any]]) -> None:
    """Insert rows given as database values, in the order of the model's fields."""
    if not rows:
        return
    table = model._meta.db_table
    columns = [connection.ops.quote_name(str(field.column)) for field in model._meta.concrete_fields]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with (
                connection.wrap_database_errors,
                cursor.copy(f"COPY {table} ({','.join(columns)}) FROM STDIN (FORMAT BINARY)") as copy,
            ):
                copy.set_types([_type_of(field) for field in model._meta.concrete_fields])
                for row in rows:
                    copy.write_row(row)
        else:
            places = ",".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {table} ({','.join(columns)}) VALUES ({places})", rows)


def insert(model: type[Model], instances: Iterable[Model]) -> None:
    fields = model._meta.concrete_fields
    values_of = attrgetter(*(field.attname for field in fields))
    rows = [list(values_of(instance)) for instance in instances]
    # `connection` finds this thread's own at every use, which takes longer than preparing a value.
    database = connections[DEFAULT_DB_ALIAS]
    for index, field in enumerate(fields):
        if isinstance(field, Uint256Field | JSONField):
            for row in rows:
                row[index] = field.get_db_prep_save(row[index], database)
    insert_values(model, rows)


def delete(model: type[Model], keys: Iterable[Any]) -> None:
    for chunk in chunks(keys):
        model._default_manager.filter(pk__in=chunk).delete()
