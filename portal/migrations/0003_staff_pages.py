import json
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def move_findings_out_of_results(apps: Any, schema_editor: Any) -> None:
    """A run's result held the first 20 rows of each problem."""
    labels = {"empty": "Empty", "duplicate": "Duplicate", "too_long": "Too long"}
    runs = apps.get_model("portal", "OperatorRun").objects
    for run in runs.filter(kind__in=["exact", "house"], state="done"):
        old = json.loads(run.result_json)
        found = {"Skipped": old} if run.kind == "house" else {labels[key]: old[key] for key in labels}
        for problem, flagged in found.items():
            for example in flagged["examples"]:
                run.findings.create(problem=problem, **example)
        counts = {problem: flagged["rows"] for problem, flagged in found.items()}
        scope = f"Checked {old['rows']:,} rows. Run it again to list more than 20 of each kind."
        runs.filter(pk=run.pk).update(result_json=json.dumps({"scope": scope, "counts": counts}))


class Migration(migrations.Migration):
    dependencies = [
        ("portal", "0002_operator_run"),
    ]

    operations = [
        migrations.CreateModel(
            name="RunFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("problem", models.CharField(max_length=20)),
                ("source_row", models.PositiveIntegerField()),
                ("detail", models.TextField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="portal.operatorrun",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["run", "id"], name="run_finding_order")],
            },
        ),
        migrations.RunPython(move_findings_out_of_results, migrations.RunPython.noop),
    ]
