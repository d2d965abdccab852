"""Throwing away a sample history that was interrupted."""

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection

from portal.practice import sample


def discard() -> None:
    """Nothing was served while it was being made, so every row about the chain is its own."""
    tables = [model._meta.db_table for model in apps.get_app_config("governance").get_models()]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
    sample.marker().unlink(missing_ok=True)
