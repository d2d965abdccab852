"""Each new try at a call is numbered, so that it can be stored only once."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("governance", "0006_guardian_snapshots")]

    operations = [
        migrations.AddField(
            "transaction",
            "attempt",
            models.PositiveIntegerField(help_text="How many tries at that call came before it.", null=True),
        ),
        migrations.AddConstraint(
            "transaction", models.UniqueConstraint(fields=("purpose", "attempt"), name="attempt_once")
        ),
        migrations.RemoveIndex("transaction", "transaction_purpose"),
    ]
