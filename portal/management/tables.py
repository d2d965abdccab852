"""Reading the table that a command was given."""

from collections.abc import Iterator
from pathlib import Path

from decisions.advice.tables.files import read_path
from decisions.advice.tables.rows import Row, SkippedRows
from portal.management.base import PortalCommand


def read_table(command: PortalCommand, path: Path | str, sheet: str = "") -> Iterator[Row]:
    """The file's rows. After the last, standard error names any that were left out."""
    left_out = SkippedRows()
    yield from read_path(path, sheet=sheet, left_out=left_out)
    for notice in left_out.notices:
        command.stderr.write(notice, style_func=str)
