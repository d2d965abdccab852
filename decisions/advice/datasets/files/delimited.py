"""CSV, with whichever separator the program that saved it chose."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from decisions.advice.datasets.files.grid import HEAD_LINES, Line, filled_lines, header_index, named_rows
from decisions.advice.datasets.files.rows import MAX_BYTES, Row, UnreadableFile, as_text

SEPARATORS = ",;\t|"
# On one line, counted before the line is split. Far above the limit on columns, since prose has commas too.
MAX_SEPARATORS = 1_000_000

csv.field_size_limit(MAX_BYTES)


def delimited_rows(file: IO[bytes]) -> Iterator[Row]:
    with as_text(file) as text:
        declared = re.fullmatch(r'"?sep=(.)"?\n', text.readline(16), re.IGNORECASE)
        separator = declared[1] if declared else max(SEPARATORS, key=lambda option: _fit(text, option))
        text.seek(0)
        if declared:
            text.readline()
        yield from named_rows(filled_lines(_records(text, separator)))


def _lines(text: IO[str], separator: str) -> Iterator[str]:
    for number, line in enumerate(text, 1):
        if len(line) > MAX_SEPARATORS and line.count(separator) > MAX_SEPARATORS:
            raise UnreadableFile(f"Line {number} has more separators than the limit of {MAX_SEPARATORS:,}.")
        yield line


def _records(text: IO[str], separator: str) -> Iterator[list[str]]:
    reader = csv.reader(_lines(text, separator), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            yield record
            line = reader.line_num + 1
    except csv.Error as error:
        raise UnreadableFile(
            f"The row that starts on line {line} has a quote that is not closed where its value ends "
            f'({error}). Inside a quoted value, write a quote as "".'
        ) from error


def _fit(text: IO[str], separator: str) -> tuple[bool, float, int]:
    """How well the separator explains the first lines: names in the header, then rows that fit under it."""
    text.seek(0)
    head: list[Line] = []
    with suppress(UnreadableFile):
        head.extend(islice(filled_lines(_records(text, separator)), HEAD_LINES))
    if not head:
        return False, 0, 0
    index = header_index(head)
    header, *below = head[index:]
    fitting = sum(1 < len(line.cells) <= len(header.cells) for line in below)
    # Commas in the prose of a file split by semicolons can pass for a table whose header is a title.
    return header.filled > 1, (fitting + 1) / len(head), header.filled
