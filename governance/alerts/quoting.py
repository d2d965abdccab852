"""Outside text in an alert. No escape works in every chat service, so what is special is replaced."""

import re

from decisions.text import reveal

LONGEST_QUOTE = 200

# Each becomes its full-width twin, which reads the same and means nothing to any service.
_FULL_WIDTH = {ord(mark): ord(mark) + 0xFEE0 for mark in "@#<>&*_~`|[]{}\\/$^"}
_QUOTE_MARKS = dict.fromkeys(map(ord, '"\u201c\u201d\u201e\u201f'), "'")
# Services link `example.com`, `10.0.0.1` and `tel:1` by themselves, and draw `:name:` as a picture.
_LINKING_DOT = re.compile(r"[.\u3002\uff0e\uff61](?=[^\W\d]|-|\d+[^\W\d]*[.\u3002\uff0e\uff61]\w)")
_LINKING_COLON = re.compile(r":(?=\S)")


def quoted(text: str, limit: int = LONGEST_QUOTE) -> str:
    """Someone else's text, on one line in quotation marks, unable to mention, link or format anything."""
    line = " ".join(reveal(text).split())
    if len(line) > limit:
        line = line[: limit - 1] + "\u2026"
    line = _LINKING_COLON.sub(": ", _LINKING_DOT.sub("\xb7", line))
    return f"\u201c{line.translate(_FULL_WIDTH | _QUOTE_MARKS)}\u201d"
