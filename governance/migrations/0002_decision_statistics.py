from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def add_statistics(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """No hire is ever withheld. Unless PostgreSQL knows such things, it reads every decision to find one."""
    if editor.connection.vendor == "postgresql":
        editor.execute(
            "CREATE STATISTICS decision_filters ON stage, outcome, verdict FROM governance_decision"
        )
        editor.execute("ANALYZE governance_decision")


def drop_statistics(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("DROP STATISTICS decision_filters")


class Migration(migrations.Migration):
    dependencies = [("governance", "0001_initial")]
    operations = [migrations.RunPython(add_statistics, drop_statistics)]
