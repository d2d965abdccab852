from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def trust_what_is_mirrored(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """An upgrade raises no alarm about the past, and a forgery from now on is known for one at once."""
    cursors = apps.get_model("governance", "Cursor").objects
    cursors.update(trusted_until=models.F("head_time"), is_taking_over=False)


class Migration(migrations.Migration):
    dependencies = [
        ("governance", "0013_file_rules"),
    ]

    operations = [
        migrations.CreateModel(
            name="BrainKey",
            fields=[
                ("address", models.CharField(max_length=42, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="UnknownDecision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("decision_id", models.BigIntegerField()),
                ("event", models.BigIntegerField()),
                ("transaction_hash", models.CharField(max_length=66)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("forged", "Forged with our key"),
                            ("earlier", "Made before this database took over"),
                            ("other-key", "Made with a key that we never held"),
                        ],
                        max_length=9,
                    ),
                ),
                (
                    "brain",
                    models.CharField(blank=True, help_text="Who held the brain's seat then.", max_length=42),
                ),
                ("vouched", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="cursor",
            name="is_taking_over",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="cursor",
            name="trusted_until",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="broadcast",
            index=models.Index(fields=["hash"], name="broadcast_hash"),
        ),
        migrations.AddIndex(
            model_name="unknowndecision",
            index=models.Index(
                condition=models.Q(("vouched", False)), fields=["origin"], name="unknown_open"
            ),
        ),
        migrations.AddConstraint(
            model_name="unknowndecision",
            constraint=models.UniqueConstraint(
                fields=("decision_id", "transaction_hash"), name="unknown_once"
            ),
        ),
        migrations.RunPython(trust_what_is_mirrored, migrations.RunPython.noop),
    ]
