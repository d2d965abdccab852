"""Asking Jev: paced, within a time budget, and with a typed outcome whatever the other side does."""

import random
import time
from dataclasses import replace

from decisions.jev import pacing, size
from decisions.jev.endpoints import Endpoint, configured_endpoint
from decisions.jev.exchange import exchange
from decisions.jev.outcomes import Attempt, Cause, Failure, Outcome, Reply
from decisions.jev.refusals import TOO_LONG
from decisions.jev.request import Request
from decisions.spending import milliseconds_since

# A wait is worth sitting out only if it leaves Jev this long to answer.
_ANSWER_SECONDS = 0.5
_FIRST_BACKOFF_SECONDS = 0.25


def ask(
    request: Request,
    *,
    budget: float = 30.0,
    tries: int = 1,
    binding: bool = False,
    release: str = "",
    endpoint: Endpoint | None = None,
) -> Outcome:
    """Ask the configured judge, or `endpoint`. Safe to call from many threads.

    `budget` is in seconds, for pacing and every try. Only load and invalid answers are tried again: the
    first valid answer stands. A `binding` ask, one that the chain will act on, goes before advisory ones.
    """
    started = time.monotonic()
    endpoint = endpoint or configured_endpoint(release)
    if endpoint is None:
        return Failure(
            Cause.NO_JUDGE, "No judge is set up. Set TYPESAFE_API_KEY, OPENROUTER_API_KEY or JEV_URL."
        )
    if size.hopeless(request):
        return Failure(Cause.TOO_LONG, TOO_LONG)
    deadline = started + budget
    attempts: tuple[Attempt, ...] = ()
    while True:
        outcome = _paced(request, endpoint, deadline, binding)
        attempts += outcome.attempts
        if isinstance(outcome, Reply) or outcome.cause not in (Cause.LOAD, Cause.INVALID_ANSWER):
            break
        backoff = _FIRST_BACKOFF_SECONDS * 2 ** (len(attempts) - 1) * random.uniform(0.5, 1)
        wait = backoff if outcome.retry_after is None else outcome.retry_after
        if len(attempts) >= tries or not _sat_out(wait, deadline):
            break
    return replace(outcome, attempts=attempts, elapsed_ms=milliseconds_since(started))


def _paced(request: Request, endpoint: Endpoint, deadline: float, binding: bool) -> Outcome:
    tokens = size.request_tokens(request)
    while held := pacing.admit(endpoint, tokens, binding=binding):
        if held.cause is not Cause.NO_CAPACITY or not _sat_out(held.retry_after or 0, deadline):
            return held
    outcome = exchange(request, endpoint, deadline)
    if isinstance(outcome, Failure) and outcome.cause is Cause.KEY:
        pacing.pause(endpoint, outcome.message)
        return replace(outcome, retry_after=pacing.PAUSE_SECONDS)
    return outcome


def _sat_out(seconds: float, deadline: float) -> bool:
    if time.monotonic() + seconds + _ANSWER_SECONDS > deadline:
        return False
    time.sleep(seconds)
    return True
