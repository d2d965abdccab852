"""Errands become operator runs, whose leases have an owner."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("portal", "0001_initial")]

    operations = [
        migrations.RemoveIndex("errand", "errand_open"),
        migrations.RenameModel("Errand", "OperatorRun"),
        migrations.AddField(
            "operatorrun", "lease_owner", models.CharField(blank=True, default="", max_length=32)
        ),
        migrations.AlterField(
            "operatorrun",
            "version",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="decisions.datasetversion",
            ),
        ),
        migrations.AddIndex(
            "operatorrun",
            models.Index(condition=models.Q(state="open"), fields=["id"], name="operator_run_open"),
        ),
    ]
