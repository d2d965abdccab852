"""One request over the wire, and what it cost."""

import json
import re
import time
from dataclasses import replace
from decimal import Decimal
from typing import Any

import httpx

from decisions.jev.answers import InvalidAnswer, read_answers
from decisions.jev.endpoints import PRACTICE_MODEL, Endpoint, Provider
from decisions.jev.outcomes import Attempt, Cause, Failure, Outcome, Reply
from decisions.jev.refusals import classify
from decisions.jev.request import Request
from decisions.spending import milliseconds_since
from decisions.transport import BAD_SETTINGS, NOT_SENT, json_object, post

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
            Attempt(0, cost_nano_usd=0),
        )
    except NOT_SENT:
        outcome, attempt = Failure(Cause.LOAD, "Jev could not be reached."), Attempt(0, cost_nano_usd=0)
    except httpx.TimeoutException:
        outcome, attempt = Failure(Cause.LOAD, "Jev did not answer in time."), Attempt(0)
    except httpx.HTTPError:
        outcome, attempt = Failure(Cause.LOAD, "Jev's reply broke off."), Attempt(0)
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


def _accounted(response: httpx.Response, fields: dict[str, Any], provider: Provider) -> Attempt:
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
    return Attempt(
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
