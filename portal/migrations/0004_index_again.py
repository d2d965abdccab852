"""Empties the search index, whose terms have changed. `follow` fills it again from the stored events."""

from typing import Any

from django.db import migrations


def empty_the_index(apps: Any, schema_editor: Any) -> None:
    for name in ("IndexMark", "AwaitedTitle", "Posting"):
        apps.get_model("portal", name).objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("portal", "0003_staff_pages")]

    operations = [migrations.RunPython(empty_the_index, empty_the_index)]
