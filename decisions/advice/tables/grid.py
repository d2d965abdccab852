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
    SkippedRows,
    as_text,
    column_name,
    refuse_repeats,
)

HEAD_LINES = 50
MAX_HEADING = 120

_DECORATION = re.compile(r"-+|={3,}|```\w*")
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_NUMBER = re.compile(r"-?[$€£]?\d+([.,]\d+)*%?")
_FIGURE = re.compile(r"[-\d.,\s%$€£()]*")
# Up to three words, with no digit and no sentence's punctuation.
_NAME = re.compile(r"[^\W\d]+(?:[ -][^\W\d]+){0,2}")
_USUAL_HEADINGS = {
    *("id", "name", "title", "brief", "question", "prompt", "input", "text"),
    *("answer", "answer_key", "result", "output", "expected", "label"),
}
_BRACKETED = re.compile(r"[(\[][^\d\"',()\[\]]{1,20}[)\]]")
_UNIT = re.compile(r"[^\d\s]{1,8}")
_NO_UNIT = ("", "-", "text")

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
# On one line, counted before the line is split. Far above the limit on columns, since prose has commas too.
MAX_SEPARATORS = 1_000_000


@dataclass(frozen=True, slots=True)
class GridLine:
    """A row of cells that holds something, before it is known to be a title, the header or data."""

    number: int
    cells: list[str]  # Ends at the last cell that holds something.

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def filled_lines(grid: Iterable[Sequence[str]], left_out: SkippedRows | None = None) -> Iterator[GridLine]:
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
        elif cells and left_out:
            left_out.add(number, "a rule or a fence")


def header_index(head: Sequence[GridLine]) -> int:
    """Which of the first lines names the columns: the first that is not a title or a note above them."""
    index = next((index for index in range(len(head) - 1) if not _is_title(head[index:])), len(head) - 1)
    if _has_usual_heading(head[index]):
        return index
    # A header over rows that are too wide for it is narrower than them, just as a title is.
    for above, line in enumerate(head[:index]):
        adjoins = head[index].number - line.number == index - above
        if _has_usual_heading(line):
            is_header = adjoins or not _could_be_names(head[index])
        else:
            is_header = adjoins and not _stands_out(head[index], head[index + 1 :])
        if is_header and _could_be_names(line):
            return above
    return index


def _could_be_names(line: GridLine) -> bool:
    return all(_NAME.fullmatch(cell) for cell in line.cells if cell)


def _has_usual_heading(line: GridLine) -> bool:
    return any(column_name(cell) in _USUAL_HEADINGS for cell in line.cells if len(cell) <= MAX_HEADING)


def _stands_out(line: GridLine, below: Sequence[GridLine]) -> bool:
    """Whether a line reads as names over data: `snake_case`, or a word over a column of other things."""
    if not _NAME.fullmatch(next(filter(None, line.cells))):
        return False
    return any(
        _NAME.fullmatch(cell)
        and ("_" in cell or (bool(column := _column(below, index)) and not any(map(_NAME.fullmatch, column))))
        for index, cell in enumerate(line.cells)
    )


def _column(lines: Sequence[GridLine], index: int) -> list[str]:
    return [line.cells[index] for line in lines if index < len(line.cells) and line.cells[index]]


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


def named_rows(grid: Iterable[Sequence[str]], left_out: SkippedRows) -> Iterator[Row]:
    lines = filled_lines(grid, left_out)
    head = list(islice(lines, HEAD_LINES))
    if not head:
        return
    header, *below = head[header_index(head) :]
    for title in head[: head.index(header)]:
        left_out.add(title.number, f"a title or note above the header in row {header.number}")
    if below and _is_units(below[0], below[1:]):
        left_out.add(below.pop(0).number, "units under the header")
    columns = _columns(header, below)
    for line in chain(below, lines):
        if line.cells == header.cells or _is_total(line):
            left_out.add(line.number, "the header again" if line.cells == header.cells else "totals")
            continue
        for index, cell in enumerate(line.cells):
            if cell and index not in columns:
                raise UnreadableFile(
                    f'Row {line.number} has a value ("{cell[:40]}") in column {index + 1}, which the header '
                    f"in row {header.number} does not name. Name the column, or put quotes around a value "
                    "that holds the separator. If that row is a title, leave an empty row under it."
                )
        width = len(line.cells)
        yield Row(line.number, {name: line.cells[i] if i < width else "" for i, name in columns.items()})


def _is_units(line: GridLine, below: Sequence[GridLine]) -> bool:
    """Whether each cell is empty, a word in brackets, or a short word over a column of figures."""

    def is_unit(index: int, cell: str) -> bool:
        column = _column(below, index)
        if _BRACKETED.fullmatch(cell):
            return not any(map(_BRACKETED.fullmatch, column))
        return bool(_UNIT.fullmatch(cell) and column) and all(map(_FIGURE.fullmatch, column))

    units = [is_unit(index, cell) for index, cell in enumerate(line.cells) if cell.lower() not in _NO_UNIT]
    return bool(below and units) and all(units)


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


csv.field_size_limit(MAX_BYTES)


def delimited_rows(file: IO[bytes], left_out: SkippedRows) -> Iterator[Row]:
    """CSV, with whichever separator the program that saved it chose."""
    with as_text(file) as text:
        declared = re.fullmatch(r'"?sep=(.)"?\n', text.readline(16), re.IGNORECASE)
        separator = declared[1] if declared else _separator(text)
        text.seek(0)
        if declared:
            text.readline()
        yield from named_rows(_records(text, separator), left_out)


def _separator(text: IO[str]) -> str:
    fit, separator = max(((_fit(text, option), option) for option in SEPARATORS), key=lambda pair: pair[0])
    if fit[0]:
        return separator
    # The header is one name. In a list of sentences, punctuation has a space after it. Any other use of a
    # separator suggests a table whose header is too short, which is refused.
    text.seek(0)
    lines = [line for line in islice(text, HEAD_LINES) if line.strip()]
    for option in SEPARATORS:
        splits = [bool(re.search(re.escape(option) + r"(?! \S)", line)) for line in lines[1:]]
        if any(splits) if option == "," else all(splits):
            return option
    return _NO_SEPARATOR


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
