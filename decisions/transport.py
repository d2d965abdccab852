"""Posting JSON to a model's API, within a deadline."""

import json
import os
import time
from functools import cache
from typing import Any

import httpx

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
