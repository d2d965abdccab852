"""Verdicts gain their causes, and downloads their leases. The checks have changed, so all are made again."""

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def verify_again(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    database = editor.connection.alias
    apps.get_model("governance", "Decision").objects.using(database).exclude(verdict="").update(verdict="")
    apps.get_model("governance", "Download").objects.using(database).update(due_at=0, tries=0)


class Migration(migrations.Migration):
    dependencies = [
        ("governance", "0004_motion_asks"),
    ]

    operations = [
        migrations.AddField(
            model_name="audit",
            name="history_until",
            field=models.BigIntegerField(
                help_text="The mirror's block when verifying began. Mismatches up to it share one alert.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="checklist",
            name="cause",
            field=models.CharField(
                blank=True, help_text="The `OutageCause` of an unverified one.", max_length=10
            ),
        ),
        migrations.AddField(
            model_name="download",
            name="cause",
            field=models.CharField(blank=True, help_text="The problem's `OutageCause`.", max_length=10),
        ),
        migrations.AddField(
            model_name="download",
            name="lease_owner",
            field=models.CharField(blank=True, default="", max_length=32),
        ),
        migrations.AddField(
            model_name="download",
            name="leased_until",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="verdictcount",
            name="by_cause",
            field=models.JSONField(
                default=dict, help_text="For `unverified`: the count of each `OutageCause`."
            ),
        ),
        migrations.AddIndex(
            model_name="checklist",
            index=models.Index(
                condition=models.Q(("cause__gt", "")), fields=["cause"], name="checklist_cause"
            ),
        ),
        migrations.RunPython(verify_again),
    ]
