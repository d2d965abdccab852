import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import governance.models.fields
import governance.models.sets


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Acceptance",
            fields=[
                ("turn", models.TextField(primary_key=True, serialize=False)),
                ("by", models.CharField(max_length=42)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="AnswerKey",
            fields=[
                ("brief_hash", models.CharField(max_length=66, primary_key=True, serialize=False)),
                ("reference", models.BinaryField()),
                ("exact", models.BooleanField(help_text="Whether code can compare a result with it.")),
            ],
        ),
        migrations.CreateModel(
            name="Ask",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.CharField(max_length=66)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("hire", "Hire"),
                            ("grade", "Grade"),
                            ("ruling", "Ruling"),
                            ("appeal", "Appeal"),
                            ("change", "Change"),
                            ("application", "Application"),
                        ],
                        max_length=11,
                    ),
                ),
                ("round", models.IntegerField(default=1)),
                (
                    "judged",
                    models.CharField(
                        help_text="The hash of what is judged, since a subject does not commit to it.",
                        max_length=66,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("input_hash", models.CharField(blank=True, max_length=66)),
                ("answer", models.CharField(blank=True, max_length=66)),
                ("confidence_bps", models.IntegerField(null=True)),
                ("answered_at", models.DateTimeField(null=True)),
                ("reserves_task", models.BigIntegerField(null=True)),
                ("brief_checked", models.BooleanField(default=False)),
                ("charged_to", models.CharField(blank=True, max_length=42)),
                ("charged_at", models.BigIntegerField(default=0)),
                ("stopped", models.TextField(blank=True)),
                ("problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Audit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                ("block", models.BigIntegerField(default=0)),
                ("compared", models.IntegerField(default=0)),
                ("differences", models.JSONField(default=list)),
                ("problem", models.TextField(blank=True)),
                ("repaired_at", models.DateTimeField(null=True)),
                ("repair", models.TextField(blank=True)),
                ("brain", models.CharField(blank=True, max_length=42)),
                ("brain_balance", governance.models.fields.Uint256Field(default=0)),
                ("gas_price", governance.models.fields.Uint256Field(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("block", models.BigIntegerField(primary_key=True, serialize=False)),
                ("hash", models.CharField(max_length=66)),
                ("version", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Chore",
            fields=[
                (
                    "name",
                    models.CharField(
                        choices=[("bands", "Bands"), ("kinds", "Kinds"), ("figures", "Figures")],
                        max_length=16,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("enabled", models.BooleanField(default=False)),
                ("leased_until", models.FloatField(default=0)),
                ("mirror_version", models.BigIntegerField(null=True)),
                ("mirror_block", models.BigIntegerField(default=-1)),
                ("state", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Constitution",
            fields=[
                ("hash", models.CharField(max_length=66, primary_key=True, serialize=False)),
                ("version", models.BigIntegerField()),
                ("rules_json", models.BinaryField()),
                ("first_used_at", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="ContractSet",
            fields=[
                ("number", models.PositiveSmallIntegerField(primary_key=True, serialize=False)),
                ("chain_id", governance.models.fields.Uint256Field()),
                ("board", models.CharField(max_length=42)),
                ("initial_settings", models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Cursor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.BigIntegerField(default=0)),
                ("block", models.BigIntegerField(default=-1)),
                ("block_hash", models.CharField(blank=True, max_length=66)),
                ("head", models.BigIntegerField(default=0)),
                ("head_time", models.BigIntegerField(default=0)),
                ("clock_offset", models.BigIntegerField(default=0)),
                ("current_at", models.BigIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Examination",
            fields=[
                (
                    "key",
                    models.CharField(
                        help_text="The hash of the task's subject, brief and result.",
                        max_length=66,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("evidence", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="JudgeSpan",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("tallies", models.JSONField()),
                ("lacks_records", models.BooleanField()),
                ("counted_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                ("payload_hash", models.CharField(max_length=66, primary_key=True, serialize=False)),
                ("body", models.BinaryField()),
                ("withheld", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="RecordJudge",
            fields=[
                ("payload_hash", models.CharField(max_length=66, primary_key=True, serialize=False)),
                ("provider", models.CharField(blank=True, max_length=16)),
                ("model", models.CharField(max_length=100)),
                ("with_panel", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Settings",
            fields=[
                ("set_number", models.PositiveSmallIntegerField(primary_key=True, serialize=False)),
                ("values", models.JSONField(default=dict)),
            ],
            options={
                "verbose_name_plural": "settings",
            },
            bases=(governance.models.sets.InSet, models.Model),
        ),
        migrations.CreateModel(
            name="Simulation",
            fields=[
                ("mark", models.TextField(primary_key=True, serialize=False)),
                (
                    "refusal",
                    models.TextField(blank=True, help_text="Why it would revert. Empty if it would run."),
                ),
                (
                    "effects",
                    models.JSONField(
                        help_text="Sentences on what moves. Null if the node cannot tell.", null=True
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="StoredBrief",
            fields=[
                ("hash", models.CharField(max_length=66, primary_key=True, serialize=False)),
                ("body", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                ("name", models.CharField(max_length=16, primary_key=True, serialize=False)),
                ("value", governance.models.fields.Uint256Field(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="TrackRecord",
            fields=[
                ("model", models.CharField(max_length=66, primary_key=True, serialize=False)),
                ("accepted", models.IntegerField(default=0)),
                ("refunded", models.IntegerField(default=0)),
                ("disputes_lost", models.IntegerField(default=0)),
                (
                    "ungraded",
                    models.IntegerField(default=0, help_text="Hired or delivered, and not yet graded."),
                ),
                ("earned", governance.models.fields.Uint256Field(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="VerdictCount",
            fields=[
                ("verdict", models.CharField(max_length=10, primary_key=True, serialize=False)),
                ("count", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(unique=True)),
                (
                    "severity",
                    models.CharField(
                        choices=[("info", "Info"), ("warning", "Warning"), ("critical", "Critical")],
                        max_length=8,
                    ),
                ),
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("link", models.TextField(blank=True)),
                ("raised_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("routed", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("routed", False)), fields=["id"], name="alert_unrouted")
                ],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("provider", models.CharField(max_length=16)),
                ("latency_ms", models.IntegerField()),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                (
                    "cost_nano_usd",
                    models.BigIntegerField(help_text="Null is unknown, which is not zero.", null=True),
                ),
                ("request_id", models.TextField(blank=True)),
                ("cause", models.CharField(blank=True, max_length=24)),
                ("message", models.TextField(blank=True)),
                (
                    "ask",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="governance.ask",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Checklist",
            fields=[
                ("decision_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("packed", models.BinaryField()),
                ("checked_at", models.BigIntegerField()),
                ("due_at", models.BigIntegerField(null=True)),
                ("tries", models.IntegerField(default=0)),
                ("awaits", models.CharField(blank=True, max_length=80)),
                ("seen_event", models.BigIntegerField(default=0)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="checklist_due"
                    ),
                    models.Index(
                        condition=models.Q(("awaits__gt", "")), fields=["awaits"], name="checklist_awaits"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Vigil",
            fields=[
                (
                    "contract_set",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="governance.contractset",
                    ),
                ),
                ("first_block", models.BigIntegerField()),
                ("first_block_at", models.BigIntegerField()),
                ("began_at", models.BigIntegerField()),
                ("reported_until", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="ask",
            name="contract_set",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, to="governance.contractset"
            ),
        ),
        migrations.CreateModel(
            name="DeliveryBand",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task_id", models.BigIntegerField()),
                ("brief_hash", models.CharField(max_length=66)),
                ("result_hash", models.CharField(max_length=66)),
                ("band", models.CharField(blank=True, max_length=12)),
                ("composite", models.PositiveSmallIntegerField(null=True)),
                ("weakness", models.PositiveSmallIntegerField(help_text="The lower, the weaker.", null=True)),
                ("reason", models.TextField(blank=True)),
                (
                    "judge",
                    models.CharField(blank=True, help_text="Blank when no judge had a say.", max_length=200),
                ),
                ("rubric", models.CharField(blank=True, max_length=8)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.FloatField(default=0, null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="band_due"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("task_id", "brief_hash", "result_hash"), name="one_band_a_delivery"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Download",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("brief", "Brief"), ("result", "Result"), ("record", "Record")], max_length=6
                    ),
                ),
                ("row", models.BigIntegerField()),
                ("hash", models.CharField(max_length=66)),
                ("host", models.CharField(max_length=255)),
                ("tries", models.IntegerField(default=0)),
                ("due_at", models.BigIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                (
                    "served_hash",
                    models.CharField(
                        blank=True,
                        help_text="Of a record that came in place of the right one.",
                        max_length=66,
                    ),
                ),
                (
                    "withheld_at",
                    models.BigIntegerField(help_text="The chain time when it last came withheld.", null=True),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["kind", "due_at"], name="download_due")],
                "constraints": [
                    models.UniqueConstraint(fields=("kind", "row", "hash"), name="download_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Duty",
            fields=[
                ("about", models.CharField(max_length=80, primary_key=True, serialize=False)),
                ("queue", models.CharField(default="brain", max_length=16)),
                ("version", models.BigIntegerField(default=0)),
                ("due_at", models.BigIntegerField(default=0)),
                ("deadline", models.BigIntegerField(default=0)),
                ("holder", models.CharField(blank=True, max_length=32)),
                ("leased_until", models.FloatField(default=0)),
                ("retries", models.IntegerField(default=0)),
                (
                    "note",
                    models.TextField(blank=True, help_text="What it waits for, in words fit for the public."),
                ),
            ],
            options={
                "verbose_name_plural": "duties",
                "indexes": [models.Index(fields=["due_at"], name="duty_due")],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigIntegerField(
                        help_text="Its position: the block, then the log index.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("set_number", models.PositiveSmallIntegerField()),
                ("contract", models.CharField(max_length=16)),
                (
                    "name",
                    models.CharField(
                        blank=True, help_text="Empty for an event that we do not know.", max_length=32
                    ),
                ),
                ("about", models.CharField(blank=True, max_length=80)),
                ("timestamp", models.BigIntegerField()),
                ("transaction_hash", models.CharField(max_length=66)),
                ("topics", models.TextField(blank=True)),
                ("data", models.BinaryField()),
            ],
            options={
                "indexes": [models.Index(fields=["about", "id"], name="event_about")],
            },
            bases=(governance.models.sets.InSet, models.Model),
        ),
        migrations.CreateModel(
            name="Motion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("target", models.CharField(max_length=42)),
                ("data", models.BinaryField()),
                ("uri", models.TextField(help_text="Its text, in the form that a bonded proposal has.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "contract_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="governance.contractset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("first_event", models.BigIntegerField()),
                ("proposer", models.CharField(max_length=42)),
                ("target", models.CharField(max_length=42)),
                ("data", models.BinaryField()),
                ("subject", models.CharField(max_length=66)),
                ("is_application", models.BooleanField()),
                (
                    "title",
                    models.TextField(
                        blank=True, help_text="The proposer's own title, or the applicant's name."
                    ),
                ),
                ("bond", governance.models.fields.Uint256Field()),
                ("threshold_bps", models.IntegerField()),
                ("created_at", models.BigIntegerField()),
                ("deadline", governance.models.fields.Uint256Field()),
                (
                    "state",
                    models.SmallIntegerField(
                        choices=[(1, "Open"), (2, "Returned"), (3, "Burned")], default=1
                    ),
                ),
                (
                    "expired",
                    models.BooleanField(
                        default=False, help_text="Its bond came back because nothing was decided."
                    ),
                ),
                ("closed_event", models.BigIntegerField(null=True)),
                ("closed_at", models.BigIntegerField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "expired", "is_application", "id"], name="proposal_state"),
                    models.Index(
                        fields=["proposer", "state", "expired", "is_application", "id"],
                        name="proposal_proposer",
                    ),
                    models.Index(fields=["subject"], name="proposal_subject"),
                ],
            },
            bases=(governance.models.sets.InSet, models.Model),
        ),
        migrations.AddField(
            model_name="ask",
            name="record",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="ask",
                to="governance.record",
            ),
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task_number", models.BigIntegerField()),
                ("brief_hash", models.CharField(max_length=66)),
                ("model", models.CharField(max_length=66)),
                ("hash", models.CharField(max_length=66)),
                ("body", models.BinaryField()),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "contract_set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="governance.contractset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("first_event", models.BigIntegerField()),
                ("subject", models.CharField(max_length=66)),
                (
                    "status",
                    models.SmallIntegerField(
                        choices=[
                            (1, "Open"),
                            (2, "Hired"),
                            (3, "Submitted"),
                            (4, "Graded"),
                            (5, "Disputed"),
                            (6, "Paid"),
                            (7, "Refunded"),
                            (8, "Ruled"),
                            (9, "Appealed"),
                        ]
                    ),
                ),
                ("poster", models.CharField(max_length=42)),
                ("house", models.BooleanField()),
                ("bounty", governance.models.fields.Uint256Field()),
                ("deadline", governance.models.fields.Uint256Field()),
                ("brief_hash", models.CharField(max_length=66)),
                ("title", models.TextField(null=True)),
                ("posted_at", models.BigIntegerField()),
                ("hire_threshold_bps", models.IntegerField()),
                ("grade_threshold_bps", models.IntegerField()),
                ("rule_threshold_bps", models.IntegerField()),
                ("grade_window", models.BigIntegerField()),
                ("dispute_window", models.BigIntegerField()),
                ("rule_window", models.BigIntegerField()),
                ("appeal_window", models.BigIntegerField()),
                ("appeal_bond_bps", models.IntegerField()),
                ("fee_bps", models.IntegerField()),
                ("fee_recipient", models.CharField(max_length=42)),
                ("holds", models.IntegerField(default=0)),
                ("held_at", models.BigIntegerField(null=True)),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="Who was hired, and is credited with the task.", max_length=66
                    ),
                ),
                ("hired_at", models.BigIntegerField(null=True)),
                ("deliverer", models.CharField(blank=True, max_length=42)),
                ("result_hash", models.CharField(blank=True, max_length=66)),
                ("submitted_event", models.BigIntegerField(null=True)),
                ("submitted_at", models.BigIntegerField(null=True)),
                ("accepted", models.BooleanField(null=True)),
                ("graded_at", models.BigIntegerField(null=True)),
                ("disputed_by_model", models.BooleanField(null=True)),
                ("disputed_at", models.BigIntegerField(null=True)),
                ("ruling_pays", models.BooleanField(null=True)),
                ("ruling_confident", models.BooleanField(null=True)),
                ("ruled_at", models.BigIntegerField(null=True)),
                ("appellant", models.CharField(blank=True, max_length=42)),
                ("appeal_bond", governance.models.fields.Uint256Field(default=0)),
                ("appealed_at", models.BigIntegerField(null=True)),
                ("fee", governance.models.fields.Uint256Field(default=0)),
                (
                    "refund_reason",
                    models.SmallIntegerField(
                        choices=[
                            (0, "Not Hired"),
                            (1, "Not Delivered"),
                            (2, "Not Graded"),
                            (3, "Rejected"),
                            (4, "Ruled For The Poster"),
                        ],
                        null=True,
                    ),
                ),
                ("revealed_event", models.BigIntegerField(null=True)),
                ("revealed_at", models.BigIntegerField(null=True)),
                ("last_event", models.BigIntegerField()),
                ("changed_at", models.BigIntegerField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["status", "house", "id"], name="task_status"),
                    models.Index(fields=["poster", "status", "house", "id"], name="task_poster"),
                    models.Index(fields=["model", "status", "house", "id"], name="task_model"),
                    models.Index(fields=["model", "poster", "status", "house", "id"], name="task_pair"),
                    models.Index(fields=["subject"], name="task_subject"),
                    models.Index(condition=models.Q(("title", None)), fields=["id"], name="task_untitled"),
                ],
            },
            bases=(governance.models.sets.InSet, models.Model),
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("first_event", models.BigIntegerField()),
                (
                    "kind",
                    models.SmallIntegerField(
                        choices=[(1, "Hire"), (2, "Grade"), (3, "Ruling"), (4, "Change")]
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("hire", "Hire"),
                            ("grade", "Grade"),
                            ("ruling", "Ruling"),
                            ("appeal", "Appeal"),
                            ("change", "Change"),
                            ("application", "Application"),
                        ],
                        max_length=11,
                    ),
                ),
                ("subject", models.CharField(max_length=66)),
                ("input_hash", models.CharField(max_length=66)),
                ("answer", models.CharField(max_length=66)),
                ("confidence_bps", models.IntegerField()),
                ("payload_hash", models.CharField(max_length=66)),
                ("recorded_at", models.BigIntegerField()),
                ("threshold_bps", models.IntegerField(default=0)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("not-applied", "Not applied"),
                            ("hired", "Hired"),
                            ("held", "Held"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                            ("pay", "For the worker"),
                            ("refund", "For the poster"),
                            ("unsure", "Unsure"),
                            ("adopted", "Adopted"),
                            ("kept", "Kept"),
                            ("allowed", "Allowed"),
                            ("refused", "Refused"),
                        ],
                        default="not-applied",
                        max_length=11,
                    ),
                ),
                ("applied_event", models.BigIntegerField(help_text="For a decision on a task.", null=True)),
                ("verdict", models.CharField(blank=True, max_length=10)),
                (
                    "proposal",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="decisions",
                        to="governance.proposal",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="decisions",
                        to="governance.task",
                    ),
                ),
            ],
            bases=(governance.models.sets.InSet, models.Model),
        ),
        migrations.CreateModel(
            name="Transaction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sender", models.CharField(max_length=42)),
                ("about", models.CharField(help_text="The duty to wake when it is over.", max_length=80)),
                (
                    "purpose",
                    models.CharField(help_text="The same for every try at the same call.", max_length=66),
                ),
                ("to", models.CharField(max_length=42)),
                ("data", models.BinaryField()),
                ("function", models.CharField(max_length=32)),
                ("conditions", models.JSONField(default=list)),
                ("not_after", models.BigIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "progress",
                    models.CharField(
                        choices=[
                            ("wanted", "Wanted"),
                            ("signed", "Signed"),
                            ("mined", "Mined"),
                            ("failed", "Refused or reverted"),
                            ("obsolete", "Obsolete"),
                        ],
                        default="wanted",
                        max_length=8,
                    ),
                ),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("error", models.CharField(blank=True, max_length=32)),
                ("cause", models.TextField(blank=True)),
                (
                    "decision_number",
                    models.BigIntegerField(help_text="From the receipt of a `record`.", null=True),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["purpose"], name="transaction_purpose"),
                    models.Index(fields=["about"], name="transaction_about"),
                    models.Index(fields=["progress", "sender"], name="transaction_progress"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Broadcast",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sender", models.CharField(max_length=42)),
                ("nonce", models.BigIntegerField()),
                (
                    "replaces",
                    models.IntegerField(default=0, help_text="How many came before it at this nonce."),
                ),
                ("filler", models.BooleanField(default=False)),
                ("gas", models.BigIntegerField()),
                ("gas_price", governance.models.fields.Uint256Field()),
                ("raw", models.BinaryField()),
                ("hash", models.CharField(max_length=66)),
                ("sent_at", models.DateTimeField(null=True)),
                (
                    "transaction",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="broadcasts",
                        to="governance.transaction",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WatcherTransaction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sender", models.CharField(max_length=42)),
                ("nonce", models.BigIntegerField()),
                ("mark", models.TextField(blank=True)),
                ("gas_price", governance.models.fields.Uint256Field()),
                ("raw", models.BinaryField()),
                ("signed_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("sender", "nonce"), name="one_watcher_nonce")
                ],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.CharField(max_length=72, primary_key=True, serialize=False)),
                ("set_number", models.PositiveSmallIntegerField()),
                ("house", models.BooleanField()),
                ("account", models.CharField(max_length=42)),
                ("price", governance.models.fields.Uint256Field(default=0)),
                (
                    "allowed",
                    models.BooleanField(default=False, help_text="For a house model, that it is active."),
                ),
                ("staked", governance.models.fields.Uint256Field(default=0)),
                ("unstaking", governance.models.fields.Uint256Field(default=0)),
                ("unlocks_at", governance.models.fields.Uint256Field(default=0)),
                ("slashed", governance.models.fields.Uint256Field(default=0)),
                (
                    "held",
                    models.IntegerField(
                        default=0, help_text="Unsettled tasks that keep its stake from leaving."
                    ),
                ),
                ("first_event", models.BigIntegerField()),
                (
                    "standing",
                    models.CharField(
                        choices=[
                            ("house", "House model"),
                            ("switched-off", "Switched off"),
                            ("not-allowed", "Not allowed"),
                            ("stake-too-low", "Stake too low"),
                            ("new", "Not yet proven"),
                            ("proven", "Proven"),
                        ],
                        default="not-allowed",
                        max_length=13,
                    ),
                ),
                ("accepted", models.IntegerField(default=0)),
                ("refunded", models.IntegerField(default=0)),
                (
                    "record",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="workers",
                        to="governance.trackrecord",
                    ),
                ),
            ],
            bases=(governance.models.sets.InSet, models.Model),
        ),
        migrations.CreateModel(
            name="AlertDelivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.CharField(max_length=64)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(null=True)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="governance.alert",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("sent_at", None)),
                        fields=["channel", "due_at"],
                        name="delivery_due",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("alert", "channel"), name="one_delivery_a_channel")
                ],
            },
        ),
        migrations.CreateModel(
            name="HouseCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task_number", models.BigIntegerField()),
                ("model_name", models.CharField(max_length=16)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("provider", models.CharField(max_length=16)),
                ("asked_for", models.TextField(help_text="The provider's name for the model.")),
                ("served_by", models.TextField(blank=True)),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                (
                    "cost_nano_usd",
                    models.BigIntegerField(help_text="Null is unknown, which is not zero.", null=True),
                ),
                ("cause", models.CharField(blank=True, help_text="Why it failed, if it did.", max_length=24)),
                (
                    "contract_set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="governance.contractset",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["at"], name="house_call_at"),
                    models.Index(fields=["task_number"], name="house_call_task"),
                ],
            },
        ),
        migrations.CreateModel(
            name="HouseFlag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task_number", models.BigIntegerField()),
                ("brief_hash", models.CharField(max_length=66)),
                ("model_name", models.CharField(max_length=16)),
                (
                    "stopped",
                    models.BooleanField(help_text="It gave the task up, and did not ask for a person."),
                ),
                ("reason", models.TextField(help_text="Never holds any of the work.")),
                ("raised_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "contract_set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="governance.contractset",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("contract_set", "task_number", "brief_hash", "model_name"),
                        name="house_flag_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("first_event", models.BigIntegerField()),
                ("target", models.CharField(max_length=42)),
                ("selector", models.CharField(max_length=10)),
                ("data", models.BinaryField()),
                ("queued_at", models.BigIntegerField()),
                ("eta", governance.models.fields.Uint256Field()),
                ("executed_at", models.BigIntegerField(null=True)),
                ("vetoed_event", models.BigIntegerField(null=True)),
                ("vetoed_at", models.BigIntegerField(null=True)),
                ("vetoed_by", models.CharField(blank=True, max_length=42)),
                ("veto_reason", models.TextField(blank=True)),
                ("subject", models.CharField(max_length=66)),
                (
                    "decision",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="changes",
                        to="governance.decision",
                    ),
                ),
                (
                    "proposal",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="changes",
                        to="governance.proposal",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["decision"], name="change_decision"),
                    models.Index(fields=["proposal"], name="change_proposal"),
                    models.Index(fields=["subject"], name="change_subject"),
                    models.Index(fields=["selector", "id"], name="change_selector"),
                    models.Index(
                        condition=models.Q(("executed_at", None), ("vetoed_at", None)),
                        fields=["eta"],
                        name="change_due",
                    ),
                    models.Index(
                        condition=models.Q(("executed_at", None), ("vetoed_at", None)),
                        fields=["id", "eta"],
                        name="change_unended",
                    ),
                    models.Index(
                        condition=models.Q(("executed_at", None), ("vetoed_at", None)),
                        fields=["selector", "id", "eta"],
                        name="change_unended_call",
                    ),
                    models.Index(
                        condition=models.Q(("executed_at__isnull", False)), fields=["id"], name="change_run"
                    ),
                    models.Index(
                        condition=models.Q(("executed_at__isnull", False)),
                        fields=["selector", "id"],
                        name="change_run_call",
                    ),
                    models.Index(
                        condition=models.Q(("vetoed_at__isnull", False)), fields=["id"], name="change_vetoed"
                    ),
                    models.Index(
                        condition=models.Q(("vetoed_at__isnull", False)),
                        fields=["selector", "id"],
                        name="change_vetoed_call",
                    ),
                    models.Index(
                        condition=models.Q(("vetoed_at__isnull", False)),
                        fields=["selector", "target", "vetoed_event"],
                        name="change_shuts",
                    ),
                ],
            },
            bases=(governance.models.sets.InSet, models.Model),
        ),
        migrations.AddIndex(
            model_name="ask",
            index=models.Index(
                condition=models.Q(("reserves_task__isnull", False)),
                fields=["reserves_task"],
                name="ask_reserves",
            ),
        ),
        migrations.AddIndex(
            model_name="ask",
            index=models.Index(fields=["charged_to", "charged_at"], name="ask_charged"),
        ),
        migrations.AddConstraint(
            model_name="ask",
            constraint=models.UniqueConstraint(
                fields=("subject", "stage", "judged", "round"), name="one_question"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["hash"], name="result_hash"),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.UniqueConstraint(
                fields=("contract_set", "task_number", "brief_hash", "model", "hash"), name="result_once"
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["task"], name="decision_task"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                condition=models.Q(("proposal__isnull", False)), fields=["proposal"], name="decision_on"
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(condition=models.Q(("kind", 4)), fields=["subject"], name="decision_call"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["payload_hash"], name="decision_payload"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["verdict", "stage", "outcome", "id"], name="decision_facets"),
        ),
        migrations.AddConstraint(
            model_name="broadcast",
            constraint=models.UniqueConstraint(fields=("sender", "nonce", "replaces"), name="nonce_once"),
        ),
        migrations.AddIndex(
            model_name="worker",
            index=models.Index(fields=["set_number", "standing", "first_event", "id"], name="worker_age"),
        ),
        migrations.AddIndex(
            model_name="worker",
            index=models.Index(
                fields=["set_number", "standing", "accepted", "refunded", "held", "first_event", "id"],
                name="worker_turn",
            ),
        ),
        migrations.AddIndex(
            model_name="worker",
            index=models.Index(
                fields=["set_number", "standing", "-accepted", "refunded", "first_event", "id"],
                name="worker_merit",
            ),
        ),
        migrations.AddIndex(
            model_name="worker",
            index=models.Index(fields=["record"], name="worker_record"),
        ),
    ]
