"""Every task that an address has posted, with its accepted result, streamed a batch at a time."""

import csv
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from io import StringIO
from typing import Any

from django.http import Http404, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.viewsets import ViewSet

from decisions.batches import chunks, in_batches
from decisions.text import spreadsheet_text
from governance.archive.results import public_results
from governance.chain.units import USDG_DECIMALS, UnitError, checksum, decimal_text, parse_address
from governance.models import Task
from governance.models.tasks import Status
from portal.api.exports import BATCH, download
from portal.api.queries import checked_query

COLUMNS = ("set", "id", "postedAt", "title", "bounty", "status", "accepted", "result")


def _batches(poster: str) -> Iterator[list[dict[str, Any]]]:
    for tasks in chunks(in_batches(Task.objects.filter(poster=poster), BATCH), BATCH):
        texts = public_results(tasks)
        yield [
            {
                "set": checksum(task.contracts.board.address),
                "id": task.number,
                "postedAt": task.posted_at,
                "title": task.title,
                "bounty": str(task.bounty),
                "status": Status(task.status).name.lower(),
                "accepted": task.accepted,
                "result": texts.get(task.id),
            }
            for task in tasks
        ]


def _csv_row(task: dict[str, Any]) -> list[str]:
    readable = task | {
        "postedAt": datetime.fromtimestamp(task["postedAt"], UTC).isoformat(),
        "bounty": decimal_text(int(task["bounty"]), USDG_DECIMALS),
    }
    return ["" if readable[name] is None else spreadsheet_text(str(readable[name])) for name in COLUMNS]


def _csv_chunks(poster: str) -> Iterator[str]:
    yield f"\ufeff{','.join(COLUMNS)}\r\n"
    for batch in _batches(poster):
        chunk = StringIO()
        csv.writer(chunk).writerows(map(_csv_row, batch))
        yield chunk.getvalue()


def _poster(request: Request, address: str) -> str:
    checked_query(request, {})
    try:
        return parse_address(address)
    except UnitError as error:
        raise Http404(str(error)) from error


@extend_schema(tags=["accounts"])
class PostedTasks(ViewSet):
    throttle_scope = "export"

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def as_csv(self, request: Request, address: str) -> StreamingHttpResponse:
        """The tasks that an address has posted, oldest first, for a spreadsheet. Bounties are in USDG."""
        return download(_csv_chunks(_poster(request, address)), "text/csv; charset=utf-8", "tasks.csv")

    @extend_schema(responses={(200, "application/jsonl"): OpenApiTypes.STR})
    def as_json_lines(self, request: Request, address: str) -> StreamingHttpResponse:
        """The tasks that an address has posted, oldest first. `result` is null unless the work is public."""
        batches = _batches(_poster(request, address))
        lines = ("".join(json.dumps(task) + "\n" for task in batch) for batch in batches)
        return download(lines, "application/jsonl", "tasks.jsonl")
