"""Asking Jev: within the rate limit and a time budget, and always with a reply or a typed failure."""

import json
import math
import random
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from decisions.calls import (
    BAD_SETTINGS,
    NOT_SENT,
    Cause,
    Failure,
    ModelCall,
    json_object,
    milliseconds_since,
    post,
)
from decisions.jev import pacing, size
from decisions.jev.answers import InvalidAnswer, Outcome, Reply, read_answers
from decisions.jev.endpoints import PRACTICE_MODEL, Endpoint, Provider, configured_endpoint
from decisions.jev.request import Request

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
    attempts: tuple[ModelCall, ...] = ()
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


NANO_USD_PER_INPUT_TOKEN = 42
_NAME = re.compile(r"[\w~@+:./ -]{1,128}", re.ASCII)


def exchange(request: Request, endpoint: Endpoint, deadline: float) -> Outcome:
    """The outcome of one attempt. The deadline is on the monotonic clock."""
    started = time.monotonic()
    sent = json.dumps({"model": endpoint.model, **request.as_json()}, ensure_ascii=False)
    outcome: Outcome
    # An exception's own text is left out, since it may hold the URL or the key.
    try:
        response, body = post(endpoint.url, endpoint.key, sent.encode(), deadline)
    except BAD_SETTINGS:
        outcome, attempt = (
            Failure(Cause.OUR_REQUEST, "Jev's URL or key is malformed."),
            ModelCall(0, cost_nano_usd=0),
        )
    except NOT_SENT:
        outcome, attempt = Failure(Cause.LOAD, "Jev could not be reached."), ModelCall(0, cost_nano_usd=0)
    except httpx.TimeoutException:
        outcome, attempt = Failure(Cause.LOAD, "Jev did not answer in time."), ModelCall(0)
    except httpx.HTTPError:
        outcome, attempt = Failure(Cause.LOAD, "Jev's reply broke off."), ModelCall(0)
    else:
        fields = json_object(body) or {}
        attempt = _accounted(response, fields, endpoint.provider)
        if response.is_success:
            outcome = _reply(request, fields, endpoint.provider)
        else:
            outcome = classify(response.status_code, response.headers, body)
    cause = outcome.cause if isinstance(outcome, Failure) else None
    latency = milliseconds_since(started)
    return replace(outcome, attempts=(replace(attempt, latency_ms=latency, cause=cause),))


def _reply(request: Request, fields: dict[str, Any], provider: Provider) -> Outcome:
    model = PRACTICE_MODEL if provider is Provider.PRACTICE else _name(fields.get("model"))
    try:
        answers = read_answers(request, fields.get("answers"))
        if not model:
            raise InvalidAnswer("it does not name its model")
    except InvalidAnswer as error:
        return Failure(Cause.INVALID_ANSWER, f"Jev's answer was rejected: {error}.")
    return Reply(answers, model, provider)


def _accounted(response: httpx.Response, fields: dict[str, Any], provider: Provider) -> ModelCall:
    usage = fields["usage"] if isinstance(fields.get("usage"), dict) else {}
    input_tokens, billed = _count(usage.get("input_tokens")), usage.get("cost")
    if isinstance(billed, int | float) and not isinstance(billed, bool) and 0 <= billed < 1_000_000:
        cost = round(Decimal(str(billed)).scaleb(9))
    elif provider is Provider.TYPESAFE and input_tokens is not None:
        cost = input_tokens * NANO_USD_PER_INPUT_TOKEN
    elif provider is Provider.PRACTICE or (response.is_client_error and response.status_code != 408):
        cost = 0
    else:
        cost = None
    return ModelCall(
        latency_ms=0,
        status=response.status_code,
        request_id=_name(response.headers.get("x-typesafe-request-id") or fields.get("id")),
        input_tokens=input_tokens,
        output_tokens=_count(usage.get("output_tokens")),
        cost_nano_usd=cost,
    )


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None


def _name(value: object) -> str:
    return value if isinstance(value, str) and _NAME.fullmatch(value) else ""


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
