import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="CachedAnswer",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("answer", models.BinaryField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Capability",
            fields=[
                ("brief_hash", models.CharField(max_length=66, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("code", "Code"),
                            ("extraction", "Data extraction"),
                            ("maths", "Maths and logic"),
                            ("writing", "Writing"),
                            ("summary", "Summaries"),
                            ("translation", "Translation"),
                            ("research", "Research and analysis"),
                            ("other", "Other"),
                        ],
                        max_length=16,
                    ),
                ),
                ("decision", models.JSONField()),
                ("asked_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80, unique=True)),
                ("context", models.TextField(blank=True)),
                ("supplies_house_tasks", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="DatasetAudit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("contract", models.JSONField()),
                ("judge", models.CharField(max_length=200)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("tallies", models.JSONField(default=dict)),
                ("in_flight", models.BooleanField(default=False)),
                ("batches_billed", models.PositiveIntegerField(default=0)),
                ("known_cost_nano_usd", models.BigIntegerField(default=0)),
                ("unknown_costs", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Evaluator",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(max_length=64, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("checklist", "Binary checklist"),
                            ("claims", "Proportional claim scoring"),
                            ("grounding", "Grounding"),
                            ("behaviour", "Behaviour steps"),
                        ],
                        max_length=16,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="HouseRowUse",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("used_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="OrgOptOut",
            fields=[
                ("org", models.CharField(max_length=200, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="PointMode",
            fields=[
                ("point", models.CharField(max_length=60, primary_key=True, serialize=False)),
                ("mode", models.CharField(max_length=10)),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=120)),
                ("figures", models.JSONField()),
                ("cases", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("published_at", models.DateTimeField(db_index=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="AuditBatch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("billing_id", models.CharField(max_length=200, unique=True)),
                ("question", models.CharField(max_length=40)),
                ("results", models.JSONField()),
                ("provenance", models.JSONField(null=True)),
                ("cost_nano_usd", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "audit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="decisions.datasetaudit",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DatasetMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("exchange", models.TextField()),
                ("failed", models.BooleanField(default=False)),
                ("cost_nano_usd", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="decisions.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DatasetVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(null=True)),
                ("digest", models.CharField(max_length=64)),
                ("file_name", models.CharField(max_length=255)),
                ("columns", models.JSONField()),
                ("row_count", models.PositiveIntegerField()),
                ("house_position", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="decisions.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DatasetRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source_row", models.PositiveIntegerField()),
                ("data", models.TextField()),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="decisions.datasetversion",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="datasetaudit",
            name="version",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="audits",
                to="decisions.datasetversion",
            ),
        ),
        migrations.CreateModel(
            name="PointDecision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ts", models.DateTimeField()),
                ("point", models.CharField(max_length=60)),
                ("org", models.CharField(max_length=200)),
                ("repo", models.CharField(max_length=200)),
                ("issue", models.BigIntegerField()),
                ("mode", models.CharField(max_length=10)),
                ("options", models.JSONField()),
                ("pick", models.CharField(blank=True, max_length=200)),
                ("confidence", models.PositiveSmallIntegerField(null=True)),
                ("latency_ms", models.PositiveIntegerField()),
                ("miss", models.CharField(blank=True, max_length=20)),
                ("did", models.CharField(max_length=10)),
                ("rule", models.CharField(max_length=200)),
                ("action", models.CharField(max_length=200)),
                ("grade_at", models.DateTimeField(null=True)),
                ("progressed", models.BooleanField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["repo", "issue"], name="point_decision_task"),
                    models.Index(fields=["point", "-id"], name="point_decision_latest"),
                    models.Index(
                        condition=models.Q(("grade_at__isnull", False)),
                        fields=["grade_at"],
                        name="point_decision_due",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("config", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "evaluator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="snapshots",
                        to="decisions.evaluator",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("identity", models.CharField(db_index=True, max_length=66)),
                ("sample", models.TextField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[("passed", "Passed"), ("failed", "Failed"), ("unjudged", "Unjudged")],
                        max_length=8,
                    ),
                ),
                ("value_bps", models.PositiveSmallIntegerField(null=True)),
                ("complete", models.BooleanField()),
                ("details", models.JSONField()),
                ("cost_nano_usd", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scores",
                        to="decisions.snapshot",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="datasetversion",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="dataset_version_number"),
        ),
        migrations.AddConstraint(
            model_name="datasetrow",
            constraint=models.UniqueConstraint(fields=("version", "source_row"), name="dataset_row_source"),
        ),
        migrations.AddConstraint(
            model_name="datasetaudit",
            constraint=models.UniqueConstraint(fields=("version", "key"), name="dataset_audit_key"),
        ),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(
                fields=("evaluator", "version"), name="one_snapshot_a_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(
                condition=models.Q(("complete", True)),
                fields=("identity",),
                name="one_complete_score_an_identity",
            ),
        ),
    ]
