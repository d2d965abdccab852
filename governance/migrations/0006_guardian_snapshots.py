import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import governance.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("governance", "0005_verify_live_records"),
    ]

    operations = [
        migrations.RenameModel("Vigil", "WatchStart"),
        migrations.RenameField("acceptance", "turn", "key"),
        migrations.RenameField("simulation", "mark", "fingerprint"),
        migrations.RenameField("watchertransaction", "mark", "fingerprint"),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                ("set_number", models.PositiveSmallIntegerField(primary_key=True, serialize=False)),
                ("block", models.BigIntegerField()),
                ("block_time", models.BigIntegerField()),
                ("settings", models.JSONField(help_text="Keyed by getter name, as in `Settings.values`.")),
                ("house_accounts", models.JSONField(default=list)),
                (
                    "is_complete",
                    models.BooleanField(help_text="False while an old set's logs are searched for changes."),
                ),
                ("taken_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="alertdelivery",
            name="lease_owner",
            field=models.CharField(blank=True, default="", max_length=32),
        ),
        migrations.AddField(
            model_name="alertdelivery",
            name="leased_until",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="simulation",
            name="circumstances",
            field=models.TextField(blank=True, help_text="It is tried again only when these change."),
        ),
        migrations.CreateModel(
            name="SnapshotChange",
            fields=[
                (
                    "id",
                    models.BigIntegerField(help_text="As for `Change`.", primary_key=True, serialize=False),
                ),
                ("target", models.CharField(max_length=42)),
                ("data", models.BinaryField()),
                ("eta", governance.models.fields.Uint256Field()),
                ("executed", models.BooleanField()),
                ("vetoed", models.BooleanField()),
                ("veto_stands", models.BooleanField()),
                (
                    "live",
                    models.JSONField(
                        help_text="The worker or model that the call names, as in a review's `live`."
                    ),
                ),
                (
                    "was_pending",
                    models.BooleanField(
                        help_text="Whether it was ever seen pending, so that its end is news."
                    ),
                ),
                ("released_at", models.BigIntegerField(null=True)),
                ("noticed_at", models.BigIntegerField(null=True)),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="governance.snapshot",
                    ),
                ),
            ],
        ),
    ]
