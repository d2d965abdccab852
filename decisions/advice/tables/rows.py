"""The row that every file format is read into, and the limits that the formats share."""

import io
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

from decisions.advice.errors import UnreadableFile
from decisions.documents.brief import BriefError
from decisions.text import HIDDEN

MAX_BYTES = 100 * 10**6
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_LISTED = 100


@dataclass(frozen=True, slots=True)
class Row:
    """One row of data, by column name."""

    source_row: int  # The line of a JSON Lines file, or the row number that a spreadsheet shows.
    values: dict[str, Any]  # Text from CSV and xlsx; any JSON value from JSON Lines.

    def text(self, column: str) -> str:
        value = self.values.get(column)
        if value is None or isinstance(value, str):
            return value or ""
        return json.dumps(value, ensure_ascii=False, sort_keys=True)

    def first(self, *columns: str) -> str:
        """The first of these values that is not empty, without the space around it."""
        return next(filter(None, (self.text(column).strip() for column in columns)), "")


class SkippedRows:
    """The rows of a file that held something and were not read as data, by reason."""

    def __init__(self) -> None:
        self._rows: dict[str, list[int]] = defaultdict(list)

    def add(self, number: int, reason: str) -> None:
        self._rows[reason].append(number)

    @property
    def notices(self) -> list[str]:
        """A sentence for each reason, to show the user."""
        notices = []
        for reason, numbers in sorted(self._rows.items(), key=lambda item: item[1][0]):
            listed = ", ".join(map(str, numbers[:MAX_LISTED]))
            more = f" and {len(numbers) - MAX_LISTED:,} more" if len(numbers) > MAX_LISTED else ""
            notices.append(f"Left out row{'s' if len(numbers) > 1 else ''} {listed}{more}: {reason}.")
        return notices


def column_name(heading: str) -> str:
    """`Answer Key`, ` answer-key` and `ANSWER_KEY` are all `answer_key`."""
    plain = HIDDEN.sub("", unicodedata.normalize("NFKC", heading))
    return re.sub(r"[\s_-]+", "_", plain.strip().lower())


def refuse_repeats(names: Iterable[str], where: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise UnreadableFile(f'{where} names "{name[:80]}" twice. Rename or remove one of them.')
        seen.add(name)


@contextmanager
def as_text(file: IO[bytes]) -> Iterator[IO[str]]:
    """The file as text with `\\n` line ends, left open for its owner."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def levels_in(row: Row) -> list[Any]:
    """A JSON list, or one level on each line."""
    text = row.text("levels").strip()
    if not text.startswith("["):
        return [line.strip() for line in text.splitlines() if line.strip()]
    try:
        return list(json.loads(text))
    except (ValueError, RecursionError):
        raise BriefError('"levels" must be a JSON list, or one level a line.') from None


def pass_index_in(row: Row, default: str) -> int:
    given = row.first("pass", "pass_index", "passindex") or default
    # A spreadsheet may write a whole number with decimals or an exponent.
    with suppress(ValueError):
        if (number := float(given.replace(",", "."))).is_integer():
            return int(number)
    raise BriefError('"pass" must be the lowest paid level, counted from 0 for the best.')
