from typing import Any

from django.db import migrations, models

from decisions.batches import in_batches


def count_marks(apps: Any, schema_editor: Any) -> None:
    batches = apps.get_model("decisions", "AuditBatch").objects
    for batch in in_batches(batches.only("results")):
        marks = [result["mark"] for result in batch.results]
        batches.filter(pk=batch.pk).update(failed=marks.count("fail"), unknown=marks.count("unknown"))


class Migration(migrations.Migration):
    dependencies = [
        ("decisions", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="auditbatch",
            name="failed",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="auditbatch",
            name="unknown",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="pointdecision",
            name="would",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="pointmode",
            name="act_from_bps",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="pointmode",
            name="cap",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.RunPython(count_marks, migrations.RunPython.noop),
    ]
