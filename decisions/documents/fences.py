"""Markdown's fenced blocks, found in one pass over the lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LINE_END = re.compile(r"\r\n?|\n")
_MARKER = re.compile(r"( *+)(`{3,}+|~{3,}+)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Fence:
    label: str
    """What follows the opening marker, in lower case with single spaces."""
    body: str
    alone: bool
    """Whether the text holds nothing but this block."""


def fences(text: str) -> Iterator[Fence]:
    """Each block in order. As in CommonMark, one that is never closed runs to the end of the text."""
    lines = _LINE_END.split(text.removeprefix("\ufeff").rstrip())
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    start = 0
    while start < len(lines):
        opening = _MARKER.fullmatch(lines[start])
        if not opening or (opening[2][0] == "`" and "`" in opening[3]):
            start += 1
            continue
        indent = len(opening[1])
        end = start + 1
        while end < len(lines) and not _closes(lines[end], opening[2], indent):
            end += 1
        body = "".join(line[:indent].lstrip(" ") + line[indent:] + "\n" for line in lines[start + 1 : end])
        yield Fence(" ".join(opening[3].lower().split()), body, start == first and end >= len(lines) - 1)
        start = end + 1


def _closes(line: str, marker: str, indent: int) -> bool:
    # A marker indented further belongs to the code, as in a docstring that shows an example.
    match = _MARKER.fullmatch(line)
    return bool(match and len(match[1]) < indent + 4 and match[2].startswith(marker) and not match[3].strip())


def fenced(label: str, body: str) -> str:
    """The body as a block, with a marker that nothing inside it can close."""
    marker = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))
    return f"{marker}{label}\n{body.rstrip()}\n{marker}"
