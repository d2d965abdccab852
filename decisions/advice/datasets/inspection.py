"""A look at a version, small enough for a page or a model whatever the data's size."""

from typing import Any

from decisions.advice.datasets.semantic.summaries import recent_summaries
from decisions.advice.datasets.versions import rows_of
from decisions.models import DatasetVersion

SAMPLE_ROWS = 5
SAMPLE_COLUMNS = 20
SAMPLE_CHARACTERS = 200


def describe(version: DatasetVersion) -> dict[str, Any]:
    return {
        "name": version.dataset.name,
        "version": version.number,
        "rows": version.row_count,
        "columns": version.columns,
        "context": version.dataset.context,
        "supplies_house_tasks": version.dataset.supplies_house_tasks,
        "file_name": version.file_name,
        "created_at": version.created_at.isoformat(timespec="seconds"),
    }


def inspect(version: DatasetVersion, from_row: int = 0) -> dict[str, Any]:
    columns = version.columns[:SAMPLE_COLUMNS]
    sample = [
        {"source_row": row.source_row, "values": {column: clipped(row.text(column)) for column in columns}}
        for row in rows_of(version, after=from_row - 1, limit=SAMPLE_ROWS)
    ]
    audits = [summary.as_json() for summary in recent_summaries(version)]
    return {**describe(version), "sample": sample, "audits": audits}


def clipped(text: str) -> str:
    return text if len(text) <= SAMPLE_CHARACTERS else text[:SAMPLE_CHARACTERS] + "…"
