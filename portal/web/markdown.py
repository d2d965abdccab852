"""Outside Markdown as HTML that runs nothing, loads nothing and disguises no link."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import urlsplit

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from decisions.text import HIDDEN, reveal
from portal.web.highlighting import MOST_HIGHLIGHTED, highlight

PARSE_SECONDS = 0.2
MAX_NESTING = 20
TOP_HEADING = 3  # below the page's h1 and the h2 of the section that holds the text
# With the image rule off, an image parses as this mark and then a link.
_IMAGE_MARK = re.compile(r"(?<!\S)!\Z")
_NOT_EMPHASIS = re.compile(r"(?<=[0-9A-Za-z)])\*{1,2}(?=[0-9A-Za-z(])|__\w{1,40}?__(?!\w)")


class _TooIntricate(Exception):
    pass


def mark_hidden(html: str) -> SafeString:
    """Escaped HTML with each hidden character spelled out. Its attributes must hold none."""
    return mark_safe(HIDDEN.sub(lambda match: _hidden_mark(match[0]), html))


@lru_cache(maxsize=512)
def _hidden_mark(character: str) -> str:
    return f'<span class="hidden-character">{escape(reveal(character))}</span>'


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") else ""


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_host(url))


def _within_limits(state: StateBlock | StateInline, *position: Any) -> bool:
    """A rule that matches nothing. The parser itself would silently drop text that is nested too deep."""
    if state.level > MAX_NESTING or time.thread_time() > state.env["deadline"]:
        raise _TooIntricate
    return False


# Reference definitions render as nothing, so they could hide text from the reader that Jev still reads.
_parser = _Parser("js-default", {"breaks": True}).disable(["reference", "image"])
# The table rule asks the `blockquote` chain about each row.
_parser.block.ruler.before("table", "limits", _within_limits, {"alt": ["blockquote"]})
_parser.inline.ruler.before("text", "limits", _within_limits)


def _as_typed(state: StateInline, silent: bool) -> bool:
    """A rule by which the stars of `2*3*4` and the underscores of `__init__` are not emphasis."""
    match = _NOT_EMPHASIS.match(state.src, state.pos, state.posMax)
    if match and not silent:
        state.pending += match[0]
    state.pos = match.end() if match else state.pos
    return bool(match)


_parser.inline.ruler.before("emphasis", "as_typed", _as_typed)


def _html(content: str) -> Token:
    return Token("html_inline", "", 0, content=content)


def _with_hosts(tokens: Sequence[Token]) -> Iterator[Token]:
    note = ""
    for token, following in pairwise([*tokens, _html("")]):
        if token.type == "text" and following.type == "link_open":
            token.content = _IMAGE_MARK.sub("Image: ", token.content)
        elif token.type == "link_open":
            url, title = str(token.attrs["href"]), token.attrs.get("title")
            token.attrs = {"href": url, "rel": "nofollow noopener noreferrer ugc"}
            note = format_html(' <span class="link-host">({})</span>', _host(url))
            note += escape(f" {title}" if title else "")
        elif token.type == "link_close":
            yield _html(note)
        yield token


def _fitted(tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens with headings that fit under the page's own, and nothing that the CSP forbids."""
    open_headings: list[str] = []
    left_to_colour = MOST_HIGHLIGHTED
    for token in tokens:
        if token.type == "heading_open":
            open_headings = [*(tag for tag in open_headings if tag < token.tag), token.tag]
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(TOP_HEADING - 1 + len(open_headings), 6)}"
        elif style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        elif token.children:
            token.children = list(_with_hosts(token.children))
        elif token.type == "fence":
            left_to_colour -= len(token.content)
            token = _fence(token, coloured=left_to_colour >= 0)
        elif token.type == "table_open":
            yield _html('<div class="scroll" tabindex="0">')
        yield token
        if token.type == "table_close":
            yield _html("</div>")


def _fence(token: Token, *, coloured: bool) -> Token:
    """A label that says more than a language is shown as the block's first line."""
    label = "" if re.fullmatch(r"[\w+#-]{0,20}", token.info.strip()) else f"{escape(token.info)}\n"
    code = highlight(token.content, token.info if coloured else "")
    return _html(f"<pre><code>{label}{code}</code></pre>\n")


def _parse(text: str) -> list[Token]:
    tokens = _parser.parse(text, {"deadline": time.thread_time() + PARSE_SECONDS})
    lines = re.split(r"\r\n?|\n", text)
    columns = 0
    for token in tokens:
        if token.type == "table_open":
            columns = 0
        elif token.type == "th_open":
            columns += 1
        elif token.type == "tr_open" and columns and token.map:
            # The parser drops the cells of a row that has more of them than its header.
            row = lines[token.map[0]].strip("> \t").removeprefix("|")
            if "".join(re.split(r"(?<!\\)\|", row)[columns:]).strip():
                raise _TooIntricate
    return tokens


@lru_cache(maxsize=64)
def render_markdown(text: str) -> SafeString:
    try:
        tokens = _parse(text)
    except _TooIntricate:
        return format_html(
            '<div class="prose"><p class="muted small">Too intricate to format, so shown as typed.</p>'
            "<pre>{}</pre></div>",
            mark_hidden(escape(text)),
        )
    html = _parser.renderer.render(list(_fitted(tokens)), _parser.options, {})
    return format_html('<div class="prose" dir="auto">{}</div>', mark_hidden(html))
