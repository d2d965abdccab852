"""How often, and how much, one client may send. Pages, the API and uploads all count under `RATE_LIMITS`."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

import redis  # noqa: F401 - `limits` would import it in the first request, and fail those that come meanwhile
from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from limits import RateLimitItemPerMinute
from limits.errors import StorageError
from limits.storage import MemoryStorage, RedisStorage, Storage

from portal.web.addresses import client_at
from portal.web.errors import too_large, too_many_requests

logger = logging.getLogger(__name__)
View = Callable[..., HttpResponseBase]

READS = ("GET", "HEAD", "OPTIONS")
REDIS_TIMEOUT = 0.25
RETRY_REDIS_AFTER = 5
# Runs in one web process, one to a client: a stranger's code must never take the threads that serve.
SANDBOX_SLOTS = 2
_in_sandbox: set[str] = set()
_sandbox_lock = threading.Lock()


def client_of(request: HttpRequest) -> str:
    """Who is asking. Each of our proxies appends one address. Any before those are the client's claim."""
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR", "")]
    is_proxied = len(hops) > settings.PROXY_COUNT
    return client_at(hops[-1 - settings.PROXY_COUNT] if is_proxied else "") or str(hops[-1])


class Counters:
    """Counts in Redis, if there is one. While it is down, each process counts for itself, and serves on."""

    def __init__(self, redis_url: str) -> None:
        timeouts = {"socket_timeout": REDIS_TIMEOUT, "socket_connect_timeout": REDIS_TIMEOUT}
        options: dict[str, Any] = {"wrap_exceptions": True, **timeouts}
        self.shared = RedisStorage(redis_url, **options) if redis_url else None
        self.own = MemoryStorage()
        self.retry_at = 0.0

    def hit(self, key: str, limit: int) -> int:
        if self.shared and time.monotonic() >= self.retry_at:
            try:
                return _hit(self.shared, key, limit)
            except StorageError:
                self.retry_at = time.monotonic() + RETRY_REDIS_AFTER
                logger.warning("Redis does not answer, so this process counts requests by itself.")
        return _hit(self.own, key, limit)


def _hit(storage: Storage, key: str, limit: int) -> int:
    minute = RateLimitItemPerMinute(limit).get_expiry()
    if storage.incr(key, minute) <= limit:
        return 0
    if (wait := math.ceil(storage.get_expiry(key) - time.time())) > minute + 1:
        # The clock has been set back since this count began, which may be hours ago.
        storage.clear(key)
        return 0
    return max(1, wait)


counters = cache(Counters)


def seconds_to_wait(scope: str, client: str) -> int:
    """Counts one request. 0 means that it may go ahead."""
    limit = settings.RATE_LIMITS[scope]
    return counters(settings.CACHE_URL).hit(f"{scope}/{client}", limit) if limit else 0


def wait_for(request: HttpRequest, scope: str) -> int:
    """As `seconds_to_wait`, for the request's client."""
    return seconds_to_wait(scope, client_of(request))


@contextmanager
def sandbox_slot(client: str) -> Iterator[bool]:
    """Whether the client may use the sandbox until the block ends. It never waits for a turn."""
    with _sandbox_lock:
        if is_free := client not in _in_sandbox and len(_in_sandbox) < SANDBOX_SLOTS:
            _in_sandbox.add(client)
    try:
        yield is_free and not seconds_to_wait("preview", client)
    finally:
        if is_free:
            _in_sandbox.remove(client)


def limit_message(scope: str, wait: int) -> str:
    return f"The {scope} limit is {settings.RATE_LIMITS[scope]:,} requests a minute. Wait {wait} s."


def refusal(request: HttpRequest, scope: str) -> HttpResponseBase | None:
    """Counts one request. Past the limit, returns the 429: a page for a browser, and otherwise JSON."""
    if not (wait := wait_for(request, scope)):
        return None
    wants_page = "text/html" in request.headers.get("Accept", "") or "HX-Request" in request.headers
    if wants_page and not request.path.startswith("/api/v1/"):
        return too_many_requests(request, wait)
    body = {"error": limit_message(scope, wait), "code": "throttled", "fields": {}}
    return JsonResponse(body, status=429, headers={"Retry-After": str(wait)})


def throttled(scope: str) -> Callable[[View], View]:
    """Holds a view to a tighter limit than `read` and `write`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def limited(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            return refusal(request, scope) or view(request, *args, **kwargs)

        return limited

    return decorate


def limit_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        # A load balancer must not take a busy client for a sick server.
        if request.path == "/health":
            return get_response(request)
        return refusal(request, "read" if request.method in READS else "write") or get_response(request)

    return middleware


def declared_length(request: HttpRequest) -> int:
    try:
        return int(request.META.get("CONTENT_LENGTH", ""))
    except ValueError:
        return 0  # no body is then read


def longest_body(request: HttpRequest) -> int:
    is_upload = request.content_type == "multipart/form-data"
    return settings.UPLOAD_MAX_SIZE if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def limit_uploads(get_response: View) -> View:
    """Middleware. Django limits a body except for its files, which it would write to disk without end."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if declared_length(request) > settings.UPLOAD_MAX_SIZE:
            return too_large(request, longest_body(request))
        return get_response(request)

    return middleware
