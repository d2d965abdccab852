"""Opening a file as rows, whichever its format, and reading JSON Lines."""

import json
import math
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from decisions.advice.errors import UnreadableFile
from decisions.advice.tables.grid import delimited_rows
from decisions.advice.tables.rows import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
    Row,
    SkippedRows,
    as_text,
    column_name,
    refuse_repeats,
)

MAX_DEPTH = 32
_column_name = lru_cache(maxsize=MAX_COLUMNS)(column_name)


def read_path(path: Path | str, *, sheet: str = "", left_out: SkippedRows | None = None) -> Iterator[Row]:
    try:
        with Path(path).open("rb") as file:
            yield from read_rows(file, Path(path).name, sheet=sheet, left_out=left_out)
    except OSError as error:
        raise UnreadableFile(f"Cannot read {path}: {error.strerror or error}.") from error


def read_rows(
    file: IO[bytes], name: str, *, sheet: str = "", left_out: SkippedRows | None = None
) -> Iterator[Row]:
    """The rows of a seekable file, one at a time. Raises `UnreadableFile`, possibly after some rows."""
    if file.seek(0, os.SEEK_END) > MAX_BYTES:
        raise UnreadableFile(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    count = 0
    try:
        for count, row in enumerate(_rows(file, name, sheet, left_out or SkippedRows()), 1):
            if count > MAX_ROWS:
                raise UnreadableFile(f"There are more rows than the limit of {MAX_ROWS:,}.")
            yield row
    except UnicodeDecodeError as error:
        raise UnreadableFile(f"{name} is not UTF-8 text. Save it again as UTF-8, or as xlsx.") from error
    if not count:
        raise UnreadableFile(f"{name} has no rows of data.")


def _rows(file: IO[bytes], name: str, sheet: str, left_out: SkippedRows) -> Iterator[Row]:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    suffix = Path(name).suffix.lower()
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableFile(f"{name} is an old xls workbook, or has a password. Save it as plain xlsx.")
    if start.startswith(b"PK\x03\x04") or suffix == ".xlsx":
        # openpyxl takes longer to import than most files take to read.
        from decisions.advice.tables.workbook import workbook_rows

        return workbook_rows(file, sheet, left_out)
    if suffix in (".jsonl", ".ndjson", ".json") or start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b'{"'):
        return _json_rows(file, left_out)
    return delimited_rows(file, left_out)


def _json_rows(file: IO[bytes], left_out: SkippedRows) -> Iterator[Row]:
    with as_text(file) as text:
        first = True
        for number, raw in enumerate(text, 1):
            line = raw.strip().lstrip("\ufeff")  # Files that were joined keep their byte-order marks.
            if not line:
                continue
            if line.startswith(("```", "#", "//")):
                left_out.add(number, "a comment or a fence")
                continue
            if first and line.startswith("["):
                for place, item in enumerate(_parse(line + "\n" + text.read(), number), 1):
                    yield _row(item, place, f"Item {place}")
                return
            first = False
            yield _row(_parse(line.removesuffix(","), number), number, f"Line {number}")


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number[:20]} is not a JSON number")
    return value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        refuse_repeats((key for key, _ in pairs), "an object")
    return value


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_finite, parse_float=_finite)


def _parse(source: str, number: int) -> Any:
    try:
        return _DECODER.decode(source)
    except RecursionError:
        raise UnreadableFile(f"Line {number} is nested deeper than the limit of {MAX_DEPTH}.") from None
    except json.JSONDecodeError as error:
        raise UnreadableFile(
            f"Line {number + error.lineno - 1} is not JSON: {error.msg} (column {error.colno}). "
            "Each line must hold one whole object."
        ) from error
    except ValueError as error:
        raise UnreadableFile(f"Line {number} cannot be read: {error}") from error


def _row(value: Any, number: int, where: str) -> Row:
    if not isinstance(value, dict):
        raise UnreadableFile(f"{where} is not a JSON object.")
    if len(value) > MAX_COLUMNS:
        raise UnreadableFile(f"{where} has more fields than the limit of {MAX_COLUMNS}.")
    if _too_deep(value):
        raise UnreadableFile(f"{where} is nested deeper than the limit of {MAX_DEPTH}.")
    names = [_column_name(key) for key in value]
    refuse_repeats(names, where)
    return Row(number, dict(zip(names, value.values(), strict=True)))


def _too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True
