"""From a grid of cells, as a person laid it out in CSV or a sheet, to named rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import IO

from decisions.advice.errors import UnreadableFile
from decisions.advice.tables.rows import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
    Row,
    as_text,
    column_name,
    refuse_repeats,
)

HEAD_LINES = 50
MAX_HEADING = 120

_DECORATION = re.compile(r"-+|={3,}|```\w*")
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_FIGURE = re.compile(r"[-\d.,\s]*")


@dataclass(frozen=True, slots=True)
class GridLine:
    number: int
    cells: list[str]  # Ends at the last cell that holds something.

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def filled_lines(grid: Iterable[Sequence[str]]) -> Iterator[GridLine]:
    for number, raw in enumerate(grid, 1):
        if number > 2 * MAX_ROWS:
            raise UnreadableFile(
                f"With the empty ones, there are more rows than the limit of {2 * MAX_ROWS:,}."
            )
        if not any(raw):
            continue
        # Space around a one-line value is padding. In a longer one it may be the indentation of code.
        cells = [cell if "\n" in cell.strip() else cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not all(_DECORATION.fullmatch(cell) for cell in cells if cell):
            yield GridLine(number, cells)


def header_index(head: Sequence[GridLine]) -> int:
    """Which of the first lines names the columns: the first that is not a title or a note above them."""
    return next((index for index in range(len(head) - 1) if not _is_title(head[index:])), len(head) - 1)


def _is_title(lines: Sequence[GridLine]) -> bool:
    line, below = lines[0], lines[1:]
    wider = sum(other.filled > line.filled for other in below)
    if line.cells[0] == "" and all(len(other.cells) <= len(line.cells) for other in below):
        return False  # A header over an unnamed index column.
    if line.filled == 1:
        return wider * 2 >= len(below) or (wider > 0 and _gap_follows(lines))
    if line.cells[0].startswith("#") and wider * 2 >= len(below):
        return True
    if line.filled == 2 and line.cells[0].endswith(":"):
        return True
    much_wider = sum(other.filled > line.filled + 1 for other in below)
    return much_wider * 2 > len(below) or (wider * 2 > len(below) and _gap_follows(lines))


def _gap_follows(lines: Sequence[GridLine]) -> bool:
    """Whether an empty row sets this line apart from a block below, in a file that is not double-spaced."""
    steps = [after.number - before.number for before, after in pairwise(lines[:6])]
    return any(step > 1 for step in steps[:3]) and steps[-1] == 1


def named_rows(lines: Iterator[GridLine]) -> Iterator[Row]:
    head = list(islice(lines, HEAD_LINES))
    if not head:
        return
    header, *below = head[header_index(head) :]
    columns = _columns(header, below)
    for line in chain(below, lines):
        if line.cells == header.cells or _is_total(line):
            continue
        for index, cell in enumerate(line.cells):
            if cell and index not in columns:
                raise UnreadableFile(
                    f'Row {line.number} has a value ("{cell[:40]}") in column {index + 1}, which the header '
                    f"in row {header.number} does not name. Name the column, or put quotes around a value "
                    "that holds the separator."
                )
        width = len(line.cells)
        yield Row(line.number, {name: line.cells[i] if i < width else "" for i, name in columns.items()})


def _is_total(line: GridLine) -> bool:
    """A spreadsheet's sums: the word Total, then only figures, with gaps under the columns of text."""
    label, *rest = line.cells
    return bool(_TOTAL.fullmatch(label)) and "" in rest and all(map(_FIGURE.fullmatch, rest))


def _columns(header: GridLine, below: Sequence[GridLine]) -> dict[int, str]:
    if len(header.cells) > MAX_COLUMNS:
        raise UnreadableFile(f"Row {header.number} has more columns than the limit of {MAX_COLUMNS}.")
    for cell in header.cells:
        if len(cell) > MAX_HEADING or _NUMBER.fullmatch(cell):
            raise UnreadableFile(
                f'Row {header.number} should name the columns, but "{cell[:40]}" looks like data. '
                "Add a header row with a short name for every column."
            )
    used = {index for line in below for index, cell in enumerate(line.cells) if cell}
    columns = {
        index: column_name(cell) or f"column_{index + 1}"
        for index, cell in enumerate(header.cells)
        if cell or index in used
    }
    refuse_repeats(columns.values(), f"The header in row {header.number}")
    return columns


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
    head: list[GridLine] = []
    with suppress(UnreadableFile):
        head.extend(islice(filled_lines(_records(text, separator)), HEAD_LINES))
    if not head:
        return False, 0, 0
    index = header_index(head)
    header, *below = head[index:]
    fitting = sum(1 < len(line.cells) <= len(header.cells) for line in below)
    # Commas in the prose of a file split by semicolons can pass for a table whose header is a title.
    return header.filled > 1, (fitting + 1) / len(head), header.filled
