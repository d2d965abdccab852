"""A motion's question had the motion's id, negated, as its round. It now points at the motion.

This is apart from the change of tables, since PostgreSQL cannot do both in one transaction.
"""

from collections import Counter

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def link_motions(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    asks = apps.get_model("governance", "Ask").objects.using(editor.connection.alias)
    rounds: Counter[str] = Counter()
    for ask in asks.filter(round__lt=0).order_by("-round"):
        rounds[ask.subject] += 1
        asks.filter(id=ask.id).update(motion=-ask.round, round=rounds[ask.subject])


class Migration(migrations.Migration):
    dependencies = [("governance", "0003_scheduler")]

    operations = [migrations.RunPython(link_motions)]
