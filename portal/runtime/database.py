"""The database as a whole: which migrations it has, and its tables as lines of JSON for a backup.

Tables are read and written through the models of the migrations that are applied, and not through today's.
So a database can be backed up before it is migrated, and a backup loads at the schema that made it.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import StateApps
from django.db.models import Model

from decisions.batches import in_batches

ROWS_A_READ = 100
BYTES_A_WRITE = 1_000_000
# `migrate` fills these in a new database.
FILLED_BY_MIGRATE = ("auth.permission", "contenttypes.contenttype")

Migrations = dict[str, str]
"""The name of each app's last migration."""


class DatabaseSchema:
    """The database's tables as they are now, which may be older than the code."""

    def __init__(self) -> None:
        self._executor = MigrationExecutor(connection)
        graph, applied = self._executor.loader.graph, self._executor.loader.applied_migrations
        in_order = [node for leaf in graph.leaf_nodes() for node in graph.forwards_plan(leaf)]
        self.migrations: Migrations = dict(sorted(node for node in in_order if node in applied))
        self.is_current = set(self.migrations.items()) == set(graph.leaf_nodes())

    def knows(self, migrations: Migrations) -> bool:
        """False if they come from a later version of the portal."""
        return all(node in self._executor.loader.graph.nodes for node in migrations.items())

    @cached_property
    def _apps(self) -> StateApps:
        return self._executor.loader.project_state(list(self.migrations.items())).apps

    def tables(self) -> dict[str, type[Model]]:
        models = self._apps.get_models(include_auto_created=True)
        return {model._meta.label_lower: model for model in models if not model._meta.proxy}

    def is_empty(self) -> bool:
        ours = (model for name, model in self.tables().items() if name not in FILLED_BY_MIGRATE)
        return not any(model._base_manager.exists() for model in ours)

    def recreate_at(self, migrations: Migrations) -> "DatabaseSchema":
        """Drop every table of an empty database, and make them as they were at those migrations."""
        if migrations == self.migrations:
            return self
        self._executor.recorder.ensure_schema()
        with connection.schema_editor() as editor:
            for model in self._apps.get_models():
                editor.delete_model(model)
            self._executor.recorder.flush()
        MigrationExecutor(connection).migrate(list(migrations.items()))
        return DatabaseSchema()


def ensure_database() -> None:
    """Make the tables of a new database. One that is merely old may be in use, and is left alone."""
    try:
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        schema = DatabaseSchema()
    except (OSError, OperationalError) as error:
        raise ImproperlyConfigured(f"The database cannot be opened: {error}") from None
    if not schema.migrations:
        migrate()
    elif not schema.is_current:
        raise ImproperlyConfigured("The database is older than this version. Run `migrate` or `up` first.")


def migrate() -> None:
    call_command("migrate", verbosity=0, interactive=False)


@contextmanager
def snapshot() -> Iterator[None]:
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


def columns_of(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def _as_text(value: date | bytes) -> str:
    """In the forms that each field's `to_python` reads."""
    return value.isoformat() if isinstance(value, date) else base64.b64encode(value).decode()


def dump(model: type[Model]) -> Iterator[bytes]:
    """Each row, as a JSON list in the order of `columns_of`."""
    columns = columns_of(model)
    for row in in_batches(model._base_manager.all(), ROWS_A_READ):
        values = [getattr(row, column) for column in columns]
        yield json.dumps(values, default=_as_text, separators=(",", ":")).encode() + b"\n"


def load(model: type[Model], columns: list[str], lines: Iterable[bytes]) -> None:
    """Replace the table's rows. In SQL, since `bulk_create` would stamp new times on them."""
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields, quote = [by_name[column] for column in columns], connection.ops.quote_name
    table, names = quote(model._meta.db_table), ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    database = connections[DEFAULT_DB_ALIAS]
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
