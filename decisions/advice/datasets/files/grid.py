"""From a grid of cells, as a person laid it out, to named rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from decisions.advice.datasets.files.rows import (
    MAX_COLUMNS,
    MAX_ROWS,
    Row,
    UnreadableFile,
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
class Line:
    number: int
    cells: list[str]  # Ends at the last cell that holds something.

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def filled_lines(grid: Iterable[Sequence[str]]) -> Iterator[Line]:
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
            yield Line(number, cells)


def header_index(head: Sequence[Line]) -> int:
    """Which of the first lines names the columns: the first that is not a title or a note above them."""
    return next((index for index in range(len(head) - 1) if not _is_title(head[index:])), len(head) - 1)


def _is_title(lines: Sequence[Line]) -> bool:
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


def _gap_follows(lines: Sequence[Line]) -> bool:
    """Whether an empty row sets this line apart from a block below, in a file that is not double-spaced."""
    steps = [after.number - before.number for before, after in pairwise(lines[:6])]
    return any(step > 1 for step in steps[:3]) and steps[-1] == 1


def named_rows(lines: Iterator[Line]) -> Iterator[Row]:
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


def _is_total(line: Line) -> bool:
    """A spreadsheet's sums: the word Total, then only figures, with gaps under the columns of text."""
    label, *rest = line.cells
    return bool(_TOTAL.fullmatch(label)) and "" in rest and all(map(_FIGURE.fullmatch, rest))


def _columns(header: Line, below: Sequence[Line]) -> dict[int, str]:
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
