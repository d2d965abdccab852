"""Turning titles, hashes and queries into the index's terms. Pure."""

import re
import unicodedata
from hashlib import blake2b

from decisions.text import HIDDEN

# Chinese, Japanese and Thai put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def term_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def terms_of_words(text: str) -> set[int]:
    """Letter case, accents, hidden characters and a plural's `s` make no difference."""
    letters = unicodedata.normalize("NFKD", HIDDEN.sub("", text)).casefold()
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.category(letter).startswith("M"))
    return {term_of(_singular(word)) for word in _WORD.findall(letters)}
