"""Downloads, and CSV files in which a spreadsheet finds nothing to run."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from io import StringIO
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes

from decisions.batches import chunks
from decisions.text import spreadsheet_text
from governance.chain.units import LAST_MOMENT, USDG_DECIMALS, decimal_text

BATCH = 100
CSV = {(200, "text/csv"): OpenApiTypes.STR}


def iso_time(timestamp: int) -> str:
    return datetime.fromtimestamp(min(timestamp, LAST_MOMENT), UTC).isoformat()


def iso_date(timestamp: int) -> str:
    return iso_time(timestamp)[:10]


def in_usdg(amount: int) -> str:
    return decimal_text(amount, USDG_DECIMALS)


def download(parts: Iterator[str], media_type: str, name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(parts, content_type=media_type, headers=headers)


def _csv_parts(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    # Without the byte order mark, Excel reads the file in the computer's own code page.
    yield f"\ufeff{','.join(columns)}\r\n"
    for batch in chunks(rows, BATCH):
        part = StringIO()
        csv.writer(part).writerows(
            ["" if row[name] is None else spreadsheet_text(str(row[name])) for name in columns]
            for row in batch
        )
        yield part.getvalue()


def csv_download(
    name: str, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]
) -> StreamingHttpResponse:
    return download(_csv_parts(columns, rows), "text/csv; charset=utf-8", name)
