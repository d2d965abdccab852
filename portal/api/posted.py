"""Every task that an address has posted, with its accepted result, streamed a batch at a time."""

import json
from collections.abc import Iterator
from typing import Any

from django.http import Http404, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.viewsets import ViewSet

from decisions.batches import chunks, in_batches
from governance.archive.results import public_results
from governance.chain.units import UnitError, checksum, parse_address
from governance.models import Task
from governance.models.tasks import Status
from portal.api.queries import checked_query
from portal.api.spreadsheets import BATCH, CSV, csv_download, download, in_usdg, iso_time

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


def _csv_row(task: dict[str, Any]) -> dict[str, Any]:
    return task | {"postedAt": iso_time(task["postedAt"]), "bounty": in_usdg(int(task["bounty"]))}


def _poster(request: Request, address: str) -> str:
    checked_query(request, {})
    try:
        return parse_address(address)
    except UnitError as error:
        raise Http404(str(error)) from error


@extend_schema(tags=["accounts"])
class PostedTasks(ViewSet):
    throttle_scope = "export"

    @extend_schema(responses=CSV)
    def as_csv(self, request: Request, address: str) -> StreamingHttpResponse:
        """The tasks that an address has posted, oldest first, for a spreadsheet. Bounties are in USDG."""
        batches = _batches(_poster(request, address))
        return csv_download("tasks.csv", COLUMNS, (_csv_row(task) for batch in batches for task in batch))

    @extend_schema(responses={(200, "application/jsonl"): OpenApiTypes.STR})
    def as_json_lines(self, request: Request, address: str) -> StreamingHttpResponse:
        """The tasks that an address has posted, oldest first. `result` is null unless the work is public."""
        batches = _batches(_poster(request, address))
        lines = ("".join(json.dumps(task) + "\n" for task in batch) for batch in batches)
        return download(lines, "application/jsonl", "tasks.jsonl")
