"""One account's usage, shared by every process: in Redis when there is one, or else in a locked file."""

import fcntl
import hashlib
import platform
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

import msgspec
from django.conf import settings

from decisions.jev.allowance import Limits, Usage
from decisions.jev.endpoints import Endpoint
from decisions.jev.outcomes import Cause, Failure

if TYPE_CHECKING:
    from redis import Redis

PAUSE_SECONDS = 60
_T = TypeVar("_T")


class _Unreachable(Exception):
    pass


def admit(endpoint: Endpoint, tokens: int, *, binding: bool) -> Failure | None:
    """Count one request against the account, or say why it may not go yet."""
    limits = Limits(settings.JEV_REQUESTS_PER_MINUTE, settings.JEV_TOKENS_PER_SECOND)

    def take(usage: Usage, now: int) -> Failure | None:
        if usage.paused_until > now:
            return Failure(Cause.KEY, usage.pause_message, (usage.paused_until - now) / 1000)
        if wait := usage.take(now, tokens, limits, binding=binding):
            return Failure(Cause.NO_CAPACITY, "Jev's rate limit is used up for now.", wait / 1000)
        return None

    try:
        return _update(endpoint, take)
    except _Unreachable as error:
        return Failure(
            Cause.PACING_DOWN, f"Jev is not asked while {error}, which paces it, cannot be reached."
        )


def pause(endpoint: Endpoint, message: str, seconds: int = PAUSE_SECONDS) -> None:
    """Stop every process from asking with this key. A pause of 0 seconds ends one."""

    def hold(usage: Usage, now: int) -> None:
        usage.paused_until, usage.pause_message = now + seconds * 1000, message

    # With the usage out of reach, nobody is admitted anyway.
    with suppress(_Unreachable):
        _update(endpoint, hold)


def _update(endpoint: Endpoint, change: Callable[[Usage, int], _T]) -> _T:
    account = hashlib.sha256(f"{endpoint.url} {endpoint.key}".encode()).hexdigest()[:16]
    return (_in_redis_with_a_copy if settings.CACHE_URL else _in_file)(f"jev-usage-{account}", change)


def _in_redis_with_a_copy(name: str, change: Callable[[Usage, int], _T]) -> _T:
    """Redis forgets when it restarts. The file is never locked while Redis is awaited."""
    copy = _in_file(name, lambda kept, now: kept)

    def recovered(usage: Usage, now: int) -> tuple[_T, Usage, int]:
        usage.recover(copy, f"{platform.node()}:{settings.DATA_DIR.resolve()}", now)
        return change(usage, now), usage, now

    result, latest, redis_time = _in_redis(name, recovered)
    _in_file(name, lambda kept, now: kept.include(latest, redis_time))
    return result


def _in_file(name: str, change: Callable[[Usage, int], _T]) -> _T:
    folder = settings.DATA_DIR / "pacing"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        with (folder / name).open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            usage = _decoded(file.read())
            result = change(usage, time.time_ns() // 1_000_000)
            # Not emptied first, or ext4 would write it to the disk on closing.
            file.seek(0)
            file.write(msgspec.json.encode(usage))
            file.truncate()
    except OSError as error:
        raise _Unreachable("the data folder") from error
    return result


def _in_redis(name: str, change: Callable[[Usage, int], _T]) -> _T:
    from redis import RedisError

    def attempt(pipe: Any) -> Any:
        # Redis's own clock, since those of several machines may differ.
        usage, (seconds, microseconds) = _decoded(pipe.get(name) or b""), pipe.time()
        result = change(usage, seconds * 1000 + microseconds // 1000)
        pipe.multi()
        pipe.set(name, msgspec.json.encode(usage), ex=30 * 86_400)
        return result

    try:
        return cast(_T, _redis(settings.CACHE_URL).transaction(attempt, name, value_from_callable=True))
    except RedisError as error:
        raise _Unreachable("Redis") from error


@cache
def _redis(url: str) -> "Redis":
    from redis import Redis

    return Redis.from_url(url, socket_timeout=2, socket_connect_timeout=2)


def _decoded(data: bytes) -> Usage:
    try:
        return msgspec.json.decode(data, type=Usage)
    except msgspec.DecodeError:
        # New, or cut short by a process that was killed as it wrote.
        return Usage()
