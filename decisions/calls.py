"""What the Jev and chat clients share: posting to a model's API, what it cost, and how it can fail."""

import json
import math
import os
import random
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from email.utils import parsedate_to_datetime
from enum import StrEnum
from functools import cache, cached_property
from typing import Any, TypeVar

import httpx

from decisions.backoff import backoff
from decisions.text import well_formed

MAX_REPLY_BYTES = 4_000_000
# A wait is worth making only if it leaves the model this long to answer.
_ANSWER_SECONDS = 0.5
_LONGEST_WAIT = 3_600.0


def total_cost(costs: Sequence[int | None]) -> int | None:
    """The sum, which is unknown if any part is."""
    known = [cost for cost in costs if cost is not None]
    return sum(known) if len(known) == len(costs) else None


def dollars(nano_usd: int) -> str:
    return f"${nano_usd / 10**9:.6f}"


def milliseconds_since(started: float) -> int:
    """`started` is on the monotonic clock."""
    return round((time.monotonic() - started) * 1000)


class Cause(StrEnum):
    """Why a model gave no answer."""

    TOO_LONG = "too_long"
    OUR_REQUEST = "our_request"
    KEY = "key"  # a bad key or no credit
    FIREWALL = "firewall"
    LOAD = "load"
    INVALID_ANSWER = "invalid_answer"
    # With these three, nothing was sent.
    NO_CAPACITY = "no_capacity"
    PACING_DOWN = "pacing_down"  # no capacity, because the shared count of requests cannot be reached
    NO_JUDGE = "no_judge"

    @property
    def is_about_the_text(self) -> bool:
        """The same text will be refused again, and other text will not."""
        return self in (Cause.TOO_LONG, Cause.FIREWALL)

    @property
    def is_passing(self) -> bool:
        """The same request may well succeed later, with nobody's help."""
        return self in (Cause.LOAD, Cause.INVALID_ANSWER, Cause.NO_CAPACITY, Cause.PACING_DOWN)

    @property
    def is_an_outage(self) -> bool:
        """The model could not be used at all, whatever it was asked."""
        return not self.is_about_the_text and self is not Cause.INVALID_ANSWER

    @property
    def needs_the_operator(self) -> bool:
        return self in (Cause.OUR_REQUEST, Cause.KEY, Cause.PACING_DOWN, Cause.NO_JUDGE)


@dataclass(frozen=True)
class ModelCall:
    """One request that was sent to a model, and what it cost."""

    latency_ms: int = 0
    # None when it brought a valid answer.
    cause: Cause | None = None
    status: int | None = None
    request_id: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    # Billionths of a dollar. None is unknown, which is not zero.
    cost_nano_usd: int | None = None


@dataclass(frozen=True, kw_only=True)
class Spent:
    """The requests and the time that an outcome took, whether it is an answer or a failure."""

    attempts: tuple[ModelCall, ...] = ()
    # From the call to its return, waiting included.
    elapsed_ms: int = 0

    @property
    def cost_nano_usd(self) -> int | None:
        """The cost of all attempts, which is unknown if any one's is."""
        return total_cost([attempt.cost_nano_usd for attempt in self.attempts])


@dataclass(frozen=True)
class Failure(Spent):
    """The outcome of asking either kind of model, when it gave no usable answer."""

    cause: Cause
    # Our own words, safe for any page, log or alert.
    message: str
    # Seconds, where the service or the pacing named a wait.
    retry_after: float | None = None
    timed_out: bool = False


_Outcome = TypeVar("_Outcome", bound=Spent)


@dataclass(frozen=True)
class Received:
    """An HTTP response. Its body may echo withheld work, so it is searched and never quoted."""

    status: int
    headers: Mapping[str, str]
    body: bytes = field(repr=False)
    latency_ms: int

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_busy(self) -> bool:
        return self.status in (408, 429) or self.status >= 500

    @cached_property
    def fields(self) -> dict[str, Any]:
        return json_object(self.body) or {}

    def call(self, outcome: Spent, input_key: str, output_key: str) -> ModelCall:
        """This request's line in the bill. The two keys name the token counts in the body's `usage`."""
        usage = self.fields["usage"] if isinstance(self.fields.get("usage"), dict) else {}
        cost: int | None
        if type(billed := usage.get("cost")) in (int, float) and 0 <= usage["cost"] < 1_000_000:
            cost = round(Decimal(str(billed)).scaleb(9))
        else:
            # A request that was turned away is free. One that broke down may have been worked on.
            cost = 0 if 300 <= self.status < 500 and self.status != 408 else None
        input_tokens, output_tokens = (
            count if type(count := usage.get(key)) is int and 0 <= count < 2**31 else None
            for key in (input_key, output_key)
        )
        cause = outcome.cause if isinstance(outcome, Failure) else None
        return ModelCall(self.latency_ms, cause, self.status, "", input_tokens, output_tokens, cost)

    @property
    def retry_after(self) -> float | None:
        """The seconds that it asks us to wait, if it says."""
        readings: tuple[Callable[[], float], ...] = (
            lambda: float(self.headers["retry-after-ms"]) / 1000,
            lambda: float(self.headers["retry-after"]),
            lambda: parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time(),
        )
        for read in readings:
            try:
                seconds = read()
            except (KeyError, ValueError, OverflowError):
                continue
            if math.isfinite(seconds):
                return min(max(seconds, 0.0), _LONGEST_WAIT)
        return None


@cache
def _pool(process: int) -> httpx.Client:
    """One for each process, so that a forked worker never shares its parent's sockets."""
    return httpx.Client(
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=64),
        # A proxy from the environment cannot reach a model on this machine.
        mounts={"all://127.0.0.1": None, "all://localhost": None},
    )


def _receive(url: str, key: str, body: bytes, deadline: float) -> tuple[httpx.Response, bytes]:
    """The response and its body. Raises what httpx does."""
    headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})
    timeout = max(deadline - time.monotonic(), 0.001)
    with _pool(os.getpid()).stream("POST", url, content=body, headers=headers, timeout=timeout) as response:
        received = bytearray()
        for chunk in response.iter_bytes():
            received += chunk
            if len(received) > MAX_REPLY_BYTES:
                raise httpx.ReadError("The reply is too large.")
            # httpx times each read by itself, so a reply that trickles would never time out.
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("The budget is spent.")
        return response, bytes(received)


def json_object(text: str | bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def post(url: str, key: str, fields: object, deadline: float, *, name: str) -> Received | Failure:
    """Send JSON to the service called `name`. The deadline is on the monotonic clock."""
    started = time.monotonic()
    cause, timed_out = Cause.LOAD, False
    cost: int | None = None
    # An exception's own text is left out, since it may hold the URL or the key.
    try:
        response, body = _receive(
            url, key, well_formed(json.dumps(fields, ensure_ascii=False)).encode(), deadline
        )
        return Received(response.status_code, response.headers, body, milliseconds_since(started))
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError):
        cause, cost, message = Cause.OUR_REQUEST, 0, f"{name}'s URL or key is malformed."
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
        cost, message = 0, f"{name} could not be reached."
    except httpx.TimeoutException:
        timed_out, message = True, f"{name} did not answer in time."
    except httpx.HTTPError:
        message = f"{name}'s reply broke off."
    call = ModelCall(milliseconds_since(started), cause, cost_nano_usd=cost)
    return Failure(cause, message, timed_out=timed_out, attempts=(call,))


def with_retries(
    ask: Callable[[], _Outcome], causes: Collection[Cause], tries: int, deadline: float
) -> _Outcome:
    """Ask until the outcome is not a failure with one of `causes`, or the tries or the time are used up."""
    started = time.monotonic()
    attempts: tuple[ModelCall, ...] = ()
    for retries in range(tries):
        outcome = ask()
        attempts += outcome.attempts
        if not isinstance(outcome, Failure) or outcome.cause not in causes or retries + 1 == tries:
            break
        jittered = backoff(retries, first=0.25, longest=30.0) * random.uniform(0.5, 1)
        if not wait_if_time(jittered if outcome.retry_after is None else outcome.retry_after, deadline):
            break
    return replace(outcome, attempts=attempts, elapsed_ms=milliseconds_since(started))


def wait_if_time(seconds: float, deadline: float) -> bool:
    """Sleep, unless that would leave a model no time to answer. Returns whether it slept."""
    if time.monotonic() + seconds + _ANSWER_SECONDS > deadline:
        return False
    time.sleep(seconds)
    return True
