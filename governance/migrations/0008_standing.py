"""Standing and rank come to follow from house tasks and from how many posters a worker has failed."""

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Count

from decisions.questions.standing import HIGHEST_BAR, Results
from governance.chain.identifiers import worker_address

PAID, REFUNDED, NOT_GRADED = 6, 7, 2


def count_results(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    tasks, records, workers, refund_counts, asks = (
        apps.get_model("governance", name).objects.using(editor.connection.alias)
        for name in ("Task", "TrackRecord", "Worker", "RefundCount", "Ask")
    )
    is_operated = asks.exists()
    for record in records.all():
        if worker_address(record.model):
            theirs = tasks.filter(model=record.model)
            failures = theirs.filter(status=REFUNDED, grade_threshold_bps__lte=HIGHEST_BAR)
            failures = failures.exclude(refund_reason=NOT_GRADED)
            by_poster = failures.filter(house=False).values_list("poster").annotate(Count("id"))
            refund_counts.bulk_create(
                refund_counts.model(id=f"{record.model}:{poster}", value=count) for poster, count in by_poster
            )
            record.failed, record.refunding_posters = failures.count(), len(by_poster)
            record.house_accepted = theirs.filter(status=PAID, house=True).count()
            record.house_failed = failures.filter(house=True).count()
            record.save()
        results = Results(*(getattr(record, name) for name in Results._fields))
        workers.filter(record=record.model).update(score=results.score)
        if is_operated and results.is_proven:
            workers.filter(record=record.model, standing="new").update(standing="proven")


class Migration(migrations.Migration):
    dependencies = [
        ("governance", "0007_transaction_attempt"),
    ]

    operations = [
        migrations.CreateModel(
            name="Outage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.BigIntegerField()),
                ("ended_at", models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="RefundCount",
            fields=[
                (
                    "id",
                    models.CharField(
                        help_text="`<model>:<poster>`", max_length=109, primary_key=True, serialize=False
                    ),
                ),
                ("value", models.IntegerField(default=0)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="worker",
            name="worker_merit",
        ),
        migrations.AddField(
            model_name="ask",
            name="passed_over",
            field=models.CharField(blank=True, max_length=66),
        ),
        migrations.AddField(
            model_name="trackrecord",
            name="failed",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="trackrecord",
            name="house_accepted",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="trackrecord",
            name="house_failed",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="trackrecord",
            name="refunding_posters",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="worker",
            name="score",
            field=models.IntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="ask",
            index=models.Index(
                condition=models.Q(("passed_over", ""), _negated=True),
                fields=["subject"],
                name="ask_passed_over",
            ),
        ),
        migrations.AddIndex(
            model_name="worker",
            index=models.Index(
                fields=["set_number", "standing", "-score", "first_event", "id"], name="worker_merit"
            ),
        ),
        migrations.RunPython(count_results, migrations.RunPython.noop),
    ]
