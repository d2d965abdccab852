"""What the Jev and chat clients share: posting to a model's API, what it cost, and how it can fail."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

import httpx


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
    def needs_the_operator(self) -> bool:
        return self in (Cause.OUR_REQUEST, Cause.KEY, Cause.PACING_DOWN, Cause.NO_JUDGE)


@dataclass(frozen=True)
class ModelCall:
    """One request that was sent."""

    latency_ms: int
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
    attempts: tuple[ModelCall, ...] = ()
    # From the call to its return, waiting included.
    elapsed_ms: int = 0

    @property
    def cost_nano_usd(self) -> int | None:
        """The cost of all attempts, which is unknown if any one's is."""
        return total_cost([attempt.cost_nano_usd for attempt in self.attempts])


@dataclass(frozen=True)
class Failure(Spent):
    cause: Cause
    # Our own words, safe for any page, log or alert.
    message: str
    # Seconds, where the service or the pacing named a wait.
    retry_after: float | None = None


MAX_REPLY_BYTES = 4_000_000
# With either kind of error nothing reached the provider, so nothing was billed.
NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
BAD_SETTINGS = (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError)


@cache
def _pool(process: int) -> httpx.Client:
    """One for each process, so that a forked worker never shares its parent's sockets."""
    return httpx.Client(
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=64),
        # A proxy from the environment cannot reach a model on this machine.
        mounts={"all://127.0.0.1": None, "all://localhost": None},
    )


def post(url: str, key: str, body: bytes, deadline: float) -> tuple[httpx.Response, bytes]:
    """The response and its body. The deadline is on the monotonic clock."""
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
