"""Asking Jev: within the rate limit and a time budget, and always with a reply or a typed failure."""

import re
import time
from dataclasses import replace
from functools import partial
from typing import Any

from decisions.calls import Cause, Failure, Received, post, wait_if_time, with_retries
from decisions.jev import pacing, size
from decisions.jev.answers import InvalidAnswer, Outcome, Reply, read_answers
from decisions.jev.endpoints import PRACTICE_MODEL, Endpoint, Provider, configured_endpoint
from decisions.jev.request import Choice, Request

NANO_USD_PER_INPUT_TOKEN = 42
TOO_LONG = "The text is too long for the judge to read."
_NAME = re.compile(r"[\w~@+:./ -]{1,128}", re.ASCII)
_KNOWN_MISTAKES = {
    b"Unknown model": "it does not know the model asked for",
    b"Too many choices": "there are too many options",
    b"Too many score levels": "there are too many levels",
}


def ask(
    request: Request,
    *,
    budget: float = 30.0,
    tries: int = 1,
    binding: bool = False,
    endpoint: Endpoint | None = None,
) -> Outcome:
    """Ask the configured judge, or `endpoint`. Safe to call from many threads.

    `budget` is in seconds, for pacing and every try. Only load and invalid answers are tried again: the
    first valid answer stands. A `binding` ask, one that the chain will act on, goes before advisory ones.
    """
    if (endpoint := endpoint or configured_endpoint()) is None:
        return Failure(
            Cause.NO_JUDGE, "No judge is set up. Set TYPESAFE_API_KEY, OPENROUTER_API_KEY or JEV_URL."
        )
    if size.hopeless(request):
        return Failure(Cause.TOO_LONG, TOO_LONG)
    deadline = time.monotonic() + budget
    ask_once = partial(_paced, request, endpoint, deadline, binding)
    return with_retries(ask_once, (Cause.LOAD, Cause.INVALID_ANSWER), tries, deadline)


def ask_trial_question() -> Outcome:
    """The smallest question there is, which is the only way to know that the judge and its key work."""
    question = Choice("Is the number even or odd?", {"even": "It is even", "odd": "It is odd"})
    return ask(Request.about({"number": 2}, {"parity": question}), budget=15)


def _paced(request: Request, endpoint: Endpoint, deadline: float, binding: bool) -> Outcome:
    tokens = size.request_tokens(request)
    while held := pacing.admit(endpoint, tokens, binding=binding):
        if held.cause is not Cause.NO_CAPACITY or not wait_if_time(held.retry_after or 0, deadline):
            return held
    outcome = _send(request, endpoint, deadline)
    if isinstance(outcome, Failure) and outcome.cause is Cause.KEY:
        pacing.pause(endpoint, outcome.message)
        return replace(outcome, retry_after=pacing.PAUSE_SECONDS)
    return outcome


def _send(request: Request, endpoint: Endpoint, deadline: float) -> Outcome:
    fields = {"model": endpoint.model, **request.as_json()}
    received = post(endpoint.url, endpoint.key, fields, deadline, name=endpoint.provider.short_name)
    if isinstance(received, Failure):
        return received
    outcome = (
        _reply(request, received.fields, endpoint.provider)
        if received.ok
        else _refusal(received, endpoint.provider.short_name)
    )
    call = received.call(outcome, "input_tokens", "output_tokens")
    cost = call.cost_nano_usd
    if endpoint.provider is Provider.PRACTICE:
        cost = 0
    elif endpoint.provider is Provider.TYPESAFE and cost is None and call.input_tokens is not None:
        cost = call.input_tokens * NANO_USD_PER_INPUT_TOKEN
    request_id = _name(received.headers.get("x-typesafe-request-id") or received.fields.get("id"))
    return replace(outcome, attempts=(replace(call, request_id=request_id, cost_nano_usd=cost),))


def _reply(request: Request, fields: dict[str, Any], provider: Provider) -> Outcome:
    model = PRACTICE_MODEL if provider is Provider.PRACTICE else _name(fields.get("model"))
    try:
        answers = read_answers(request, fields.get("answers"))
        if not model:
            raise InvalidAnswer("it does not name its model")
    except InvalidAnswer as error:
        return Failure(Cause.INVALID_ANSWER, f"{provider.short_name}'s answer was rejected: {error}.")
    return Reply(answers, model, provider)


def _name(value: object) -> str:
    return value if isinstance(value, str) and _NAME.fullmatch(value) else ""


def _refusal(received: Received, judge: str) -> Failure:
    status, headers, body = received.status, received.headers, received.body
    if status == 413 or (status == 400 and b"max_tokens_exceeded" in body):
        return Failure(Cause.TOO_LONG, TOO_LONG)
    if status == 403 and (body.lstrip().startswith(b"<") or "html" in headers.get("content-type", "")):
        return Failure(Cause.FIREWALL, "A firewall in front of the judge refused this text.")
    if status == 402:
        return Failure(Cause.KEY, "The judge's account has no credit (HTTP 402).")
    if status in (401, 403):
        return Failure(Cause.KEY, f"{judge} refused the API key (HTTP {status}).")
    if received.is_busy:
        return Failure(Cause.LOAD, f"{judge} is busy or down (HTTP {status}).", received.retry_after)
    reason = next((f": {words}" for phrase, words in _KNOWN_MISTAKES.items() if phrase in body), "")
    return Failure(Cause.OUR_REQUEST, f"{judge} refused the request (HTTP {status}){reason}.")
