"""What an HTTP error means. An error's body may echo withheld work, so it is searched and never quoted."""

import math
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime

from decisions.jev.outcomes import Cause, Failure

TOO_LONG = "The text is too long for Jev to read."
_LONGEST_WAIT = 3_600.0
_KNOWN_MISTAKES = {
    b"Unknown model": "it does not know the model asked for",
    b"Too many choices": "there are too many options",
    b"Too many score levels": "there are too many levels",
}


def classify(status: int, headers: Mapping[str, str], body: bytes) -> Failure:
    if status == 413 or (status == 400 and b"max_tokens_exceeded" in body):
        return Failure(Cause.TOO_LONG, TOO_LONG)
    if status == 403 and (body.lstrip().startswith(b"<") or "html" in headers.get("content-type", "")):
        return Failure(Cause.FIREWALL, "A firewall in front of Jev refused this text.")
    if status == 402:
        return Failure(Cause.KEY, "The account that asks Jev has no credit (HTTP 402).")
    if status in (401, 403):
        return Failure(Cause.KEY, f"Jev refused the API key (HTTP {status}).")
    if status in (408, 429) or status >= 500:
        return Failure(Cause.LOAD, f"Jev is busy or down (HTTP {status}).", _retry_after(headers))
    reason = next((f": {words}" for phrase, words in _KNOWN_MISTAKES.items() if phrase in body), "")
    return Failure(Cause.OUR_REQUEST, f"Jev refused the request (HTTP {status}){reason}.")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        try:
            seconds = read()
        except (KeyError, ValueError, OverflowError):
            continue
        if math.isfinite(seconds):
            return min(max(seconds, 0.0), _LONGEST_WAIT)
    return None
