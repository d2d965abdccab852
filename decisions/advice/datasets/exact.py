"""Checks that need no model: empty values, duplicate rows, and values that are too long."""

import hashlib
import json
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from decisions.advice.datasets.versions import columns_of, rows_of
from decisions.advice.errors import AdviceError
from decisions.advice.tables.rows import Row
from decisions.documents.brief import MAX_TEXT
from decisions.models import DatasetVersion
from decisions.text import utf16_length

PROGRESS_EVERY = 10_000


@dataclass(frozen=True)
class FlaggedRow:
    """A row that broke a rule, and how."""

    source_row: int
    detail: str


@dataclass
class FlaggedRows:
    """The rows that broke one rule, and how many they are."""

    rows: int = 0
    examples: list[FlaggedRow] = field(default_factory=list)

    def add(self, row: Row, detail: str) -> None:
        self.rows += 1
        self.examples.append(FlaggedRow(row.source_row, detail[:200]))


@dataclass
class ExactReport:
    """What the exact checks looked at in a version, and what they found."""

    columns: list[str]
    max_length: int
    rows: int = 0
    empty: FlaggedRows = field(default_factory=FlaggedRows)
    duplicate: FlaggedRows = field(default_factory=FlaggedRows)
    too_long: FlaggedRows = field(default_factory=FlaggedRows)

    @property
    def findings(self) -> dict[str, FlaggedRows]:
        """The rows that broke each rule, by the rule's label."""
        return {"Empty": self.empty, "Duplicate": self.duplicate, "Too long": self.too_long}

    @property
    def clean(self) -> bool:
        return not any(finding.rows for finding in self.findings.values())

    @property
    def scope(self) -> str:
        return (
            f"Checked {', '.join(self.columns)} in {self.rows:,} rows for empty values, duplicates "
            f"and values over {self.max_length:,} characters."
        )


def check_exact(
    version: DatasetVersion,
    columns: Sequence[str] = (),
    max_length: int = MAX_TEXT,
    *,
    progress: Callable[[int], None] | None = None,
) -> ExactReport:
    """Check the named columns, or all. By default a value may be as long as a brief."""
    if max_length < 1:
        raise AdviceError("The greatest length must be at least 1.")
    return _check(rows_of(version), columns_of(version, columns) or version.columns, max_length, progress)


def comparable(text: str) -> str:
    """The form in which texts are compared.

    Texts that differ only in letter case, spacing or how an accent is stored are the same.
    """
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _check(
    rows: Iterable[Row], columns: Sequence[str], max_length: int, progress: Callable[[int], None] | None
) -> ExactReport:
    report = ExactReport(list(columns), max_length)
    first_seen: dict[bytes, int] = {}
    for row in rows:
        report.rows += 1
        if progress and report.rows % PROGRESS_EVERY == 0:
            progress(report.rows)
        texts = {column: row.text(column) for column in columns}
        if empty := [column for column, text in texts.items() if not text.strip()]:
            report.empty.add(row, f"nothing in {', '.join(empty)}")
        if long := [column for column, text in texts.items() if utf16_length(text) > max_length]:
            report.too_long.add(row, f"over {max_length:,} characters in {', '.join(long)}")
        if len(empty) < len(columns):
            key = hashlib.sha256(json.dumps(list(map(comparable, texts.values()))).encode()).digest()[:16]
            if (first := first_seen.setdefault(key, row.source_row)) != row.source_row:
                report.duplicate.add(row, f"the same as row {first}")
    return report
