"""A brief with `{{ column }}` in it, filled in from a row. A row's text stays text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from decisions.advice.tables.rows import Row, column_name
from decisions.documents.brief import Brief, BriefError
from decisions.documents.fences import Language, fences, split_lines
from decisions.documents.seals import Match, SealedText, seal_key, seal_tests

_PLACEHOLDER = re.compile(r"\{\{([^{}\"'\r\n]+)\}\}")
_FENCE_START = re.compile(r"^([\s\ufeff>*+\d.)-]*+)(?=```|~~~)")
_IS_RUN = re.compile("check|test|schema")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_LIKE_JSON = re.compile(rf'[{{\["]|({_NUMBER.pattern}|true|false|null)$')
_STRINGS = r"""(?P<prefix>\w*)(?P<quote>\"\"\"|'''|"|')(?:\\.|[^\\])*?(?P=quote)"""
# The comments and string literals of each kind of block that is run as code.
_SYNTAX = {
    "python": re.compile(rf"#[^\n]*|{_STRINGS}", re.DOTALL),
    "javascript": re.compile(rf"//[^\n]*|/\*.*?\*/|`(?:\\.|[^\\])*?`|{_STRINGS}", re.DOTALL),
    "json": re.compile(_STRINGS, re.DOTALL),
}


@dataclass(frozen=True)
class BriefTemplate:
    """Its methods raise `BriefError`, with the cause for the poster."""

    brief: Brief

    @cached_property
    def columns(self) -> list[str]:
        return _columns_in(self.brief.title, self.brief.text, *self.brief.levels)

    def check_against(self, columns: set[str], sealing: "Sealing | None" = None) -> None:
        if not self.columns:
            raise BriefError("The brief has no {{ column }} in it, so every row would post the same task.")
        needed = [*self.columns, *(_columns_in(sealing.source) if isinstance(sealing, SealedTests) else ())]
        if isinstance(sealing, SealedKey):
            if sealing.column in self.columns:
                raise BriefError(f"The brief shows {sealing.column}, so that column cannot be a sealed key.")
            needed.append(sealing.column)
        if missing := [name for name in needed if name not in columns]:
            known = ", ".join(sorted(columns))
            raise BriefError(f"There is no column {missing[0]}. The rows' columns are: {known}.")
        if any(_PLACEHOLDER.search(fence.label) for fence in fences(self.brief.text)):
            raise BriefError("A {{ column }} cannot stand on the line that opens a fenced block.")

    def empty_in(self, row: Row) -> list[str]:
        """The brief's columns in which the row has nothing."""
        return [column for column in self.columns if not row.text(column).strip()]

    def fill(self, row: Row) -> Brief:
        if self.empty_in(row) == self.columns:
            raise BriefError(f"It has nothing in {' or '.join(self.columns)}.")
        parts = (
            _as_code(text, syntax, row) if syntax else _as_prose(text, row) for text, syntax in self._parts
        )
        text = "\n".join(parts)
        # Several lines can end a quotation, and so a block inside it.
        if [fence.label for fence in fences(text)] != [fence.label for fence in fences(self.brief.text)]:
            raise BriefError("Its text would change the brief's fenced blocks.")
        return replace(
            self.brief,
            title=_on_one_line(self.brief.title, row),
            text=text,
            levels=tuple(_on_one_line(level, row) for level in self.brief.levels),
        )

    @cached_property
    def _parts(self) -> list[tuple[str, re.Pattern[str] | None]]:
        """Each block of checks or schema with its syntax, and each other line with None."""
        lines, start = split_lines(self.brief.text), 0
        parts: list[tuple[str, re.Pattern[str] | None]] = []
        for fence in fences(self.brief.text):
            if fence.lines and _IS_RUN.search(fence.label):
                parts += [(line, None) for line in lines[start : fence.lines.start]]
                syntax = _SYNTAX[fence.language or "json"]
                parts.append(("\n".join(lines[fence.lines.start : fence.lines.stop]), syntax))
                start = fence.lines.stop
        return [*parts, *((line, None) for line in lines[start:])]


@dataclass(frozen=True)
class SealedKey:
    """Each row's answer key, from a column that the brief does not show."""

    column: str
    match: Match = "exact"
    tolerance: float | None = None

    def seal(self, row: Row, salt: str) -> SealedText:
        """A cell that is not JSON stands for a JSON string."""
        if not (answer := cell(row, self.column)):
            raise BriefError(f"It has nothing in {self.column}.")
        if isinstance(row.values[self.column], str) and not _LIKE_JSON.match(answer):
            answer = json.dumps(answer, ensure_ascii=False)
        return seal_key(answer, self.match, self.tolerance, salt)


@dataclass(frozen=True)
class SealedTests:
    """Tests that workers cannot read. With rows, they are filled in as checks are."""

    source: str
    language: Language

    def seal(self, row: Row, salt: str) -> SealedText:
        source = _as_code(self.source, _SYNTAX[self.language], row) if row.values else self.source
        return seal_tests(source, self.language, salt)


Sealing = SealedKey | SealedTests


def _columns_in(*texts: str) -> list[str]:
    return sorted({column_name(name) for text in texts for name in _PLACEHOLDER.findall(text)})


def cell(row: Row, column: str) -> str:
    """Without the space around it, which a spreadsheet does not show."""
    return "\n".join(split_lines(row.text(column))).strip()


def _as_prose(line: str, row: Row) -> str:
    """Markdown's backslash goes before whatever would open or close a fenced block."""
    filled, count = _PLACEHOLDER.subn(lambda found: cell(row, column_name(found[1])), line)
    return "\n".join(_FENCE_START.sub(r"\1\\", each) for each in filled.split("\n")) if count else line


def _on_one_line(text: str, row: Row) -> str:
    return " ".join(_as_prose(text, row).split()) if _PLACEHOLDER.search(text) else text


def _plain_strings(code: str, syntax: re.Pattern[str]) -> Iterator[range]:
    """Where the strings are in which a backslash escapes, and nothing else has a meaning."""
    return (range(*found.span()) for found in syntax.finditer(code) if found["prefix"] == "")


def _as_code(code: str, syntax: re.Pattern[str], row: Row) -> str:
    """Between quotes a cell is escaped. Anywhere else it could run, so it must be a number."""
    strings = list(_plain_strings(code, syntax))

    def literal(found: re.Match[str]) -> str:
        column = column_name(found[1])
        text = cell(row, column)
        if any(found.start() in string for string in strings) and code[found.start() - 1] != "\\":
            escaped = json.dumps(text, ensure_ascii=False)[1:-1]
            return re.sub("['`~\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", escaped)
        if _NUMBER.fullmatch(text):
            return text
        raise BriefError(
            f"Its {column} is not a plain number, so in checks or a schema it must stand between quotes."
        )

    return _PLACEHOLDER.sub(literal, code)
