"""For commands that store something, and may be run before `up` ever was."""

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from portal.management.base import BadInput


def ensure_database() -> None:
    """Make the tables of a new database. One that is merely old may be in use, and is left alone."""
    try:
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        executor = MigrationExecutor(connection)
    except (OSError, OperationalError) as error:
        raise BadInput(f"The database cannot be opened: {error}") from None
    if not executor.loader.applied_migrations:
        call_command("migrate", verbosity=0, interactive=False)
    elif executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise BadInput("The database is older than this version. Run `migrate` or `up` first.")
