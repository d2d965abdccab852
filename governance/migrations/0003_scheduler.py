"""Duties become jobs, leases get an owner, and a question can point at its motion."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("governance", "0002_sync_progress")]

    operations = [
        migrations.RemoveIndex("duty", "duty_due"),
        migrations.RenameModel("Duty", "Job"),
        migrations.AlterModelOptions("job", {}),
        migrations.RenameField("job", "holder", "lease_owner"),
        migrations.AlterField("job", "lease_owner", models.CharField(blank=True, default="", max_length=32)),
        migrations.RenameField("job", "version", "woken_at"),
        migrations.AddField("job", "cause", models.CharField(blank=True, max_length=24)),
        migrations.AddIndex("job", models.Index(fields=["due_at"], name="job_due")),
        migrations.RenameModel("Chore", "AdviceJob"),
        migrations.AddField(
            "advicejob", "lease_owner", models.CharField(blank=True, default="", max_length=32)
        ),
        migrations.CreateModel(
            "Lock", [("name", models.CharField(max_length=32, primary_key=True, serialize=False))]
        ),
        migrations.AlterField(
            "transaction",
            "about",
            models.CharField(help_text="The job to wake when it is over.", max_length=80),
        ),
        migrations.AddField(
            "ask",
            "motion",
            models.OneToOneField(
                help_text="If the operator proposed it.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to="governance.motion",
            ),
        ),
    ]
