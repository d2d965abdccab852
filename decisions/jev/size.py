"""How much Jev can read. No tokenizer is published, so these estimates lean towards too many tokens."""

import math
import string

from decisions.jev.request import AnyQuestion, Request

MAX_QUESTION_TOKENS = 32_000  # the state and any one question
MAX_REQUEST_TOKENS = 64_000
_FRAMING_TOKENS = 300
_QUESTION_FRAMING_TOKENS = 20
_LETTERS = (string.ascii_letters + " ").encode()
_DIGITS = string.digits.encode()
# No text that says anything averages this many bytes a token.
_MOST_BYTES_A_TOKEN = 8


def text_tokens(text: str) -> int:
    """Estimate a text's tokens.

    A token for every three letters, for every digit, and for two of every three other bytes.
    """
    data = text.encode(errors="replace")
    not_letters = data.translate(None, _LETTERS)
    others = len(not_letters.translate(None, _DIGITS))
    letters, digits = len(data) - len(not_letters), len(not_letters) - others
    return math.ceil((letters + 3 * digits + 2 * others) / 3)


def request_tokens(request: Request) -> int:
    return _state_tokens(request) + sum(map(_question_tokens, request.questions.values()))


def room(request: Request) -> int:
    """How many more tokens, as `text_tokens` counts them, the state could take. Negative when it is over."""
    state, questions = _state_tokens(request), list(map(_question_tokens, request.questions.values()))
    return min(MAX_QUESTION_TOKENS - max(questions), MAX_REQUEST_TOKENS - sum(questions)) - state


def room_in_bytes(request: Request) -> int:
    """About how many more bytes of ordinary prose or code the state could take."""
    return max(0, room(request) * 5 // 2)


def fits(request: Request) -> bool:
    """Whether Jev can be expected to read it all. It may also read a request that is somewhat over."""
    return room(request) >= 0


def hopeless(request: Request) -> bool:
    """Whether the request is so long that sending it is pointless. Short of this, Jev has the last word."""
    return len(request.state) > MAX_QUESTION_TOKENS * _MOST_BYTES_A_TOKEN


def _state_tokens(request: Request) -> int:
    return _FRAMING_TOKENS + text_tokens(request.state)


def _question_tokens(question: AnyQuestion) -> int:
    return _QUESTION_FRAMING_TOKENS + text_tokens(question.instructions + str(question.criteria or ""))
