"""A small value that all of an install's processes change in turn, in a locked file or in Redis.

It needs no database. `change` is given the value and the time in seconds, and edits the value in place.
"""

import fcntl
import time
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

import msgspec
from django.conf import settings

if TYPE_CHECKING:
    from redis import Redis

_State = TypeVar("_State")
_Result = TypeVar("_Result")


class StoreUnreachable(Exception):
    """The locked file or Redis cannot be reached. The message says which."""


def has_file(name: str) -> bool:
    try:
        return bool((settings.DATA_DIR / "pacing" / name).exists())
    except OSError:
        return False


def change_in_file(name: str, kind: type[_State], change: Callable[[_State, float], _Result]) -> _Result:
    folder = settings.DATA_DIR / "pacing"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        with (folder / name).open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            state = _decoded(file.read(), kind)
            result = change(state, time.time())
            # Not emptied first, or ext4 would write it to the disk on closing.
            file.seek(0)
            file.write(msgspec.json.encode(state))
            file.truncate()
    except OSError as error:
        raise StoreUnreachable("the data folder") from error
    return result


def change_in_redis(name: str, kind: type[_State], change: Callable[[_State, float], _Result]) -> _Result:
    """Edit a value that is kept in Redis. `change` runs again if another process got in first."""
    from redis import RedisError

    def attempt(pipe: Any) -> Any:
        # Redis's own clock, since those of several machines may differ.
        state, (seconds, microseconds) = _decoded(pipe.get(name) or b"", kind), pipe.time()
        result = change(state, seconds + microseconds / 1_000_000)
        pipe.multi()
        pipe.set(name, msgspec.json.encode(state), ex=30 * 86_400)
        return result

    try:
        return cast(_Result, _redis(settings.CACHE_URL).transaction(attempt, name, value_from_callable=True))
    except RedisError as error:
        raise StoreUnreachable("Redis") from error


@cache
def _redis(url: str) -> "Redis":
    from redis import Redis

    try:
        return Redis.from_url(url, socket_timeout=2, socket_connect_timeout=2)
    except ValueError:
        raise StoreUnreachable("Redis") from None


def _decoded(data: bytes, kind: type[_State]) -> _State:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError:
        # New, or cut short by a process that was killed as it wrote.
        return kind()
