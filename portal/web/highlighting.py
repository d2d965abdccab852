"""Code as HTML, in four colours. Every character is kept, and hidden ones are left for the caller to mark."""

from itertools import groupby

import msgspec
from django.utils.html import escape
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType

MOST_HIGHLIGHTED = 12_000
"""Longer code is shown in one colour, since colouring it would slow its page."""

# Only these lexers meet strangers' text. Each is known by the tags that people put on a fence.
_LEXERS = {
    **dict.fromkeys(("python", "python3", "py"), "python"),
    **dict.fromkeys(("javascript", "js", "node"), "javascript"),
    **dict.fromkeys(("json", "jsonl", "schema"), "json"),
}
_CLASSES = {
    Token.Keyword: "k",
    Token.Operator.Word: "k",
    Token.Name.Tag: "k",
    Token.String: "s",
    Token.Number: "n",
    Token.Comment: "c",
}


def highlight(code: str, language: str) -> str:
    """Escaped HTML. `language` may be a fence's whole label, such as `python checks`."""
    lexer = _LEXERS.get(next(iter(language.lower().split()), ""))
    if lexer is None or len(code) > MOST_HIGHLIGHTED:
        return escape(code)
    tokens = get_lexer_by_name(lexer).get_tokens_unprocessed(code)
    html = []
    for name, run in groupby(tokens, lambda token: _class_of(token[1])):
        text = escape("".join(token[2] for token in run))
        html.append(f'<span class="{name}">{text}</span>' if name else text)
    return "".join(html)


def _class_of(kind: _TokenType) -> str:
    return next((_CLASSES[parent] for parent in kind.split() if parent in _CLASSES), "")


def as_json(text: str) -> str | None:
    """The text laid out on lines if it is a JSON object or list, with every value as it was typed."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        compact = msgspec.json.format(text, indent=0)
    except (ValueError, RecursionError):
        return None
    # Deep nesting makes indentation many times longer than what it holds.
    return msgspec.json.format(compact) if compact.count("[") + compact.count("{") <= 200 else text
