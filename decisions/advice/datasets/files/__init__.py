"""The one reader of tabular files: CSV, JSON Lines and xlsx. It needs no database."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from decisions.advice.datasets.files.delimited import delimited_rows
from decisions.advice.datasets.files.json_lines import json_rows
from decisions.advice.datasets.files.rows import MAX_BYTES, MAX_ROWS, Row, UnreadableFile, column_name

__all__ = ["MAX_BYTES", "Row", "UnreadableFile", "column_name", "read_path", "read_rows"]


def read_path(path: Path | str, *, sheet: str = "") -> Iterator[Row]:
    try:
        with Path(path).open("rb") as file:
            yield from read_rows(file, Path(path).name, sheet=sheet)
    except OSError as error:
        raise UnreadableFile(f"Cannot read {path}: {error.strerror or error}.") from error


def read_rows(file: IO[bytes], name: str, *, sheet: str = "") -> Iterator[Row]:
    """The rows of a seekable file, one at a time. Raises `UnreadableFile`, possibly after some rows."""
    if file.seek(0, os.SEEK_END) > MAX_BYTES:
        raise UnreadableFile(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    count = 0
    try:
        for count, row in enumerate(_rows(file, name, sheet), 1):
            if count > MAX_ROWS:
                raise UnreadableFile(f"There are more rows than the limit of {MAX_ROWS:,}.")
            yield row
    except UnicodeDecodeError as error:
        raise UnreadableFile(f"{name} is not UTF-8 text. Save it again as UTF-8, or as xlsx.") from error
    if not count:
        raise UnreadableFile(f"{name} has no rows of data.")


def _rows(file: IO[bytes], name: str, sheet: str) -> Iterator[Row]:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    suffix = Path(name).suffix.lower()
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableFile(f"{name} is an old xls workbook, or has a password. Save it as plain xlsx.")
    if start.startswith(b"PK\x03\x04") or suffix == ".xlsx":
        # openpyxl takes longer to import than most files take to read.
        from decisions.advice.datasets.files.workbook import workbook_rows

        return workbook_rows(file, sheet)
    if suffix in (".jsonl", ".ndjson", ".json") or start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b'{"'):
        return json_rows(file)
    return delimited_rows(file)
