import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import governance.models.fields
import governance.models.sets


def count_decisions_again(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The stored figures have no weeks or versions."""
    apps.get_model("governance", "AdviceJob").objects.filter(name="figures").update(mirror_version=None)


class Migration(migrations.Migration):
    dependencies = [
        ("governance", "0015_objections"),
    ]

    operations = [
        migrations.CreateModel(
            name="TreasuryCursor",
            fields=[
                ("set_number", models.PositiveSmallIntegerField(primary_key=True, serialize=False)),
                ("version", models.BigIntegerField(default=0)),
                ("block", models.BigIntegerField(default=-1)),
                (
                    "token_balance",
                    governance.models.fields.Uint256Field(
                        help_text="Null until the transfers are read up to the mirror.", null=True
                    ),
                ),
                ("is_unexplained", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="TreasuryDay",
            fields=[
                (
                    "id",
                    models.BigIntegerField(
                        help_text="Its set, then its days since 1970 in UTC.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("amounts", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="TreasuryEntry",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("first_event", models.BigIntegerField()),
                ("block_hash", models.CharField(max_length=66)),
                ("transaction_hash", models.CharField(max_length=66)),
                ("timestamp", models.BigIntegerField()),
                ("counterparty", models.CharField(max_length=42)),
                (
                    "amount",
                    governance.models.fields.SignedAmountField(
                        help_text="Negative when it left the treasury."
                    ),
                ),
                ("balance", governance.models.fields.SignedAmountField(default=0)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("deposit", "Deposit"),
                            ("fee", "Fee"),
                            ("bounty", "House bounty"),
                            ("refund", "Refund"),
                            ("bond", "Forfeited bond"),
                            ("claim", "Late payment"),
                            ("transfer", "Transfer"),
                            ("other", "Other"),
                        ],
                        max_length=8,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "treasury entries",
            },
            bases=(governance.models.sets.InSet, models.Model),
        ),
        migrations.AlterField(
            model_name="recordjudge",
            name="model",
            field=models.CharField(db_index=True, max_length=100),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("disputed_at__isnull", False)),
                fields=["status", "house", "id"],
                name="task_disputed",
            ),
        ),
        migrations.AddField(
            model_name="treasuryentry",
            name="change",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="governance.change",
            ),
        ),
        migrations.AddField(
            model_name="treasuryentry",
            name="task",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="governance.task",
            ),
        ),
        migrations.AddIndex(
            model_name="treasuryentry",
            index=models.Index(fields=["kind", "id"], name="treasury_kind"),
        ),
        migrations.RunPython(count_decisions_again, migrations.RunPython.noop),
    ]
