"""Markdown's fenced blocks, found in one pass over the lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Language = Literal["python", "javascript"]
LANGUAGE_NAMES: dict[Language, str] = {"python": "Python", "javascript": "JavaScript"}

_TAGS: dict[Language, re.Pattern[str]] = {
    "python": re.compile(r"i?py(thon)?[\d.]*|.+\.py"),
    "javascript": re.compile(r"javascript|[cm]?js|node(\.?js)?|ecmascript|es6|.+\.[cm]?js"),
}
# The first word of labels such as `python`, `{.python}`, `language-python` and `python:double.py`.
_TAG = re.compile(r"[{. ]*(?:lang(?:uage)?-)?([\w./-]*)")
# What may stand before a fence: the marks of a quotation, and then a list item's.
_CONTAINER = re.compile(r"((?: {0,3}> ?)*+)( *+(?:[-*+]|\d{1,9}[.)]) +(?=```|~~~))?")
_QUOTE = re.compile(r" {0,3}> ?")
_LINE_END = re.compile(r"\r\n?|\n")
_MARKER = re.compile(r"( *+)(`{3,}+|~{3,}+)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Fence:
    label: str
    """What follows the opening marker, in lower case with single spaces."""
    body: str
    alone: bool
    """Whether the text holds nothing but this block."""
    lines: range = field(default=range(0), compare=False)
    """Where its body stands among the text's lines, counted from 0."""

    @property
    def language(self) -> Language | None:
        tag = _TAG.match(self.label)
        return next((name for name, tags in _TAGS.items() if tag and tags.fullmatch(tag[1])), None)


def split_lines(text: str) -> list[str]:
    return _LINE_END.split(text)


def fences(text: str) -> Iterator[Fence]:
    """Each block in order. As in CommonMark, one that is never closed runs to the end of the text."""
    lines = split_lines(text.removeprefix("\ufeff").rstrip())
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    start = 0
    while start < len(lines):
        container = _CONTAINER.match(lines[start])
        assert container
        opening = _MARKER.fullmatch(lines[start][container.end() :])
        if not opening or (opening[2][0] == "`" and "`" in opening[3]):
            start += 1
            continue
        indent, depth = len(container[2] or "") + len(opening[1]), container[1].count(">")
        body, end = "", start + 1
        while end < len(lines) and (line := _unquoted(lines[end], depth)) is not None:
            end += 1
            if _closes(line, opening[2], indent):
                break
            body += line[:indent].lstrip(" ") + line[indent:] + "\n"
        label, inside = " ".join(opening[3].lower().split()), range(start + 1, start + 1 + body.count("\n"))
        yield Fence(label, body, start == first and end >= len(lines), inside)
        start = end


def _unquoted(line: str, depth: int) -> str | None:
    """The line without its marks of quotation, or None if the quotation has ended."""
    start = 0
    for _ in range(depth):
        if not (mark := _QUOTE.match(line, start)):
            return None
        start = mark.end()
    return line[start:]


def _closes(line: str, marker: str, indent: int) -> bool:
    # A marker indented further belongs to the code, as in a docstring that shows an example.
    match = _MARKER.fullmatch(line)
    return bool(match and len(match[1]) < indent + 4 and match[2].startswith(marker) and not match[3].strip())


def fenced(label: str, body: str) -> str:
    """The body as a block, with a marker that nothing inside it can close."""
    marker = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))
    return f"{marker}{label}\n{body.rstrip()}\n{marker}"
