"""Outside text: making it safe to store, and showing it for what it is."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
SURROGATE = re.compile("[\ud800-\udfff]")
# Controls other than tab and line ends, and characters that are invisible or change the text's direction.
# A joiner is kept between two non-ASCII characters, where emoji and several scripts need it.
HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f]"
    "|\r(?!\n)|(?<![^\x00-\x7f])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\x7f])"
)
# Where a spreadsheet would start a formula. In many countries it splits at `;` and at a line's end, even
# between quotes.
_FORMULA = re.compile('(?:^|(?<=[;\n]))(?=[ \t"]*+[-=+@\uff0d\uff1d\uff0b\uff20])')
_PLAIN_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")


def storable(text: str) -> str:
    """The text with what no database column takes, NUL and lone surrogates, as U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def well_formed(text: str) -> str:
    """The text with lone surrogates as U+FFFD, so that it can be encoded and hashed."""
    return SURROGATE.sub("\ufffd", text)


def reveal(text: str) -> str:
    """The text with each hidden character spelled out, as in `<U+202E>`."""
    return HIDDEN.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)


def without_formulas(text: str) -> str:
    """The text revealed, with an apostrophe before anything that a spreadsheet would run."""
    return _FORMULA.sub("'", reveal(text))


def spreadsheet_text(cell: str) -> str:
    """As `without_formulas`, but a negative number stays a number."""
    return cell if _PLAIN_NUMBER.fullmatch(cell) else without_formulas(cell)


def utf16_length(text: str) -> int:
    """The length that BrainChain's limits count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def cut(text: str, limit: int) -> str:
    """At most `limit` UTF-16 units of the text, never half a character."""
    return text[:limit].encode("utf-16-le", "surrogatepass")[: limit * 2].decode("utf-16-le", "ignore")
