"""Every decision that the list's filters let through, streamed a batch at a time."""

import json
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from decisions.text import without_formulas
from governance import models
from governance.archive.records import visible_records
from governance.models.indexes import first_rows
from portal.api.decisions import DecisionSerializer, RecordSerializer
from portal.api.spreadsheets import BATCH, CSV, csv_download, download, iso_time
from portal.api.viewsets import SetViewSet
from portal.presenters.decisions import present_decisions
from portal.presenters.filters import DecisionFilter
from portal.presenters.records import present_record

COLUMNS = (
    *("set", "id", "recordedAt", "title", "stage", "outcome", "summary", "judge", "model"),
    *("confidenceBps", "thresholdBps", "verdict", "task", "proposal", "change"),
    *("subject", "answer", "inputHash", "payloadHash", "transaction", "record"),
)


def as_text(cell: str) -> str:
    """On one line, and with an apostrophe before anything that a spreadsheet would run."""
    return without_formulas(" ".join(cell.split()))


def _batches(decisions: QuerySet[models.Decision]) -> Iterator[list[dict[str, Any]]]:
    """Each is a query of its own, so a slow reader holds no cursor or snapshot open."""
    last = 0
    while rows := list(first_rows(decisions.filter(id__gt=last), ["id"], BATCH)):
        yield list(DecisionSerializer(present_decisions(rows), many=True).data)
        last = rows[-1].id


def _csv_row(decision: dict[str, Any]) -> dict[str, Any]:
    return decision | {
        "recordedAt": iso_time(decision["recordedAt"]),
        "title": as_text(decision["title"]),
        "summary": as_text(decision["summary"]["sentence"]),
        "judge": decision["judge"]["kind"],
        "model": as_text(decision["judge"]["model"] or ""),
        "record": f"{settings.PORTAL_URL}/records/{decision['payloadHash']}.json",
    }


def json_lines(decisions: QuerySet[models.Decision], viewer: str | None) -> Iterator[str]:
    shape = RecordSerializer()
    for batch in _batches(decisions):
        served = visible_records([each["payloadHash"] for each in batch], viewer)
        for decision in batch:
            opened = present_record(served.get(decision["payloadHash"]))
            yield json.dumps(decision | {"record": opened and shape.to_representation(opened)}) + "\n"


@extend_schema(tags=["decisions"], filters=True)
class Exports(SetViewSet):
    queryset = models.Decision.objects.all()
    filterset_class = DecisionFilter
    pagination_class = None
    throttle_scope = "export"

    @extend_schema(responses=CSV)
    def as_csv(self, request: Request, **path: Any) -> StreamingHttpResponse:
        """Every matching decision, oldest first, for a spreadsheet."""
        batches = _batches(self.filter_queryset(self.get_queryset()))
        return csv_download("decisions.csv", COLUMNS, (_csv_row(each) for batch in batches for each in batch))

    @extend_schema(responses={(200, "application/jsonl"): OpenApiTypes.STR})
    def as_json_lines(self, request: Request, **path: Any) -> StreamingHttpResponse:
        """Every matching decision, oldest first. Each line is a Decision, with its `record`."""
        lines = json_lines(self.filter_queryset(self.get_queryset()), self.viewer)
        return download(lines, "application/jsonl", "decisions.jsonl")
