"""The server's threads are split into lanes, so that no kind of work, and no client, can take them all."""

import re
from asyncio import Semaphore
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from enum import Enum
from weakref import WeakValueDictionary

from portal.actions.registry import ACTIONS


class Lane(Enum):
    """Its places in one process: in all, and for one client."""

    URGENT = 4, 2
    ORDINARY = 8, 3
    DEAR = 4, 1


_ACTION = "(actions|api/v1/transactions)"
_URGENT = re.compile(
    rf"(/sets/\w+)?/((health|results|sealed)$|(api/v1/)?guardian/|{_ACTION}/(veto|pause|confirm-pause)/)"
)
# Actions run strangers' code and ask the node. Passwords are slow to check on purpose.
_DEAR_PAGES = "|".join(["/accounts/login/", *(each.path for each in ACTIONS.values() if each.path)])
_DEAR = re.compile(rf"(/sets/\w+)?/{_ACTION}/(?!progress/).|{_DEAR_PAGES}")


def lane_of(path: str) -> Lane:
    """Where a request's view runs. Whatever it then streams, such as an export, is dear."""
    return Lane.URGENT if _URGENT.match(path) else Lane.DEAR if _DEAR.match(path) else Lane.ORDINARY


class Turns:
    """First come, first served, except that a client with all its places in use waits outside the queue."""

    def __init__(self, in_all: int, each: int) -> None:
        self._all, self._each = Semaphore(in_all), each
        self._clients: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, client: str) -> AsyncIterator[None]:
        own = self._clients.setdefault(client, Semaphore(self._each))
        async with own, self._all:
            yield
