"""Keeping all of an install's processes within a node's rate limit, with urgent calls first.

A node is taken to be unlimited until it refuses a call. From then on calls are spaced at a little under the
rate that it had been serving, and the rate creeps up for as long as calls queue and none is refused.
"""

import hashlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeVar

from django.conf import settings

from decisions.shared_state import StoreUnreachable, change_in_file, change_in_redis, has_file

LARGEST_BATCH, LARGEST_PACED_BATCH = 100, 25
# In calls a second.
FIRST_RATE, SLOWEST_RATE = 5, 0.5
# Shares of the rate, added each second. Slow growth doubles every 30 seconds until it is fast.
SLOW_GROWTH, FAST_GROWTH = 0.001, 0.05
# All in seconds.
PATIENCE, PAGE_PATIENCE, COMMAND_PATIENCE = 20, 3, 300
FIRST_PAUSE, LONGEST_PAUSE, LONGEST_RETRY_AFTER = 0.25, 8, 60
MEASURED_OVER = 12
FORGOTTEN_AFTER = 3600
STARVED_AFTER = 3

_T = TypeVar("_T")
_Request = TypeVar("_Request")


class Priority(Enum):
    """How urgent a node call is, which decides who goes first when the node limits its rate.

    Each value is how many seconds of the node's allowance may be owed when such a call still goes.

    A batch takes a quarter of a second's allowance at most, so an urgent call never waits for any other kind.
    """

    URGENT = 0.8
    NORMAL = 0.4
    PAGE = 0.2
    BACKGROUND = 0.05


@dataclass
class Patience:
    """How long a caller waits for a node that puts it off. A page's seconds are for all of its calls."""

    seconds: float
    is_for_all_calls: bool = False
    _give_up: float | None = None

    def give_up_at(self) -> float:
        """The monotonic time at which to stop waiting for a call that is made now."""
        if not self.is_for_all_calls:
            return time.monotonic() + self.seconds
        if self._give_up is None:
            self._give_up = time.monotonic() + self.seconds
        return self._give_up


_DEFAULT = (Priority.NORMAL, Patience(PATIENCE))
_current: ContextVar[tuple[Priority, Patience]] = ContextVar("priority", default=_DEFAULT)


@contextmanager
def priority(level: Priority, patience: float | None = None) -> Iterator[None]:
    """Make this thread's node calls at that level. Each waits `patience` seconds at most for its turn.

    By default the patience stays as it was, so that nothing which a page calls can make the page hang.
    """
    waiting = _current.get()[1]
    if patience is not None:
        waiting = Patience(patience)
    elif level is Priority.PAGE and not waiting.is_for_all_calls:
        waiting = Patience(PAGE_PATIENCE, is_for_all_calls=True)
    token = _current.set((level, waiting))
    try:
        yield
    finally:
        _current.reset(token)


def current_priority() -> tuple[Priority, Patience]:
    return _current.get()


def page_priority(get_response: Callable[[_Request], _T]) -> Callable[[_Request], _T]:
    """Django middleware: a request's node calls yield to the brain's, and soon give up."""

    def middleware(request: _Request) -> _T:
        with priority(Priority.PAGE):
            return get_response(request)

    return middleware


@dataclass
class NodeLimit:
    """What is known of one node's limits, and how much of its allowance is spent. It does no I/O."""

    rate: float = 0
    """Calls a second, or 0 for a node that has refused none."""
    batch_cap: int = LARGEST_BATCH
    growth: float = 0
    """The share by which the rate rises in each second that calls are queueing."""
    spent_until: float = 0
    served: dict[int, int] = field(default_factory=dict)
    """Recent calls, by the tenth of a second in which they went."""
    pause: float = 0
    """The present gap between tries while the node refuses every call, or else 0."""
    paused_at: float = 0
    refused_at: float = 0
    refused_rate: float = 0
    needed_at: float = 0

    def forget_if_stale(self, now: float) -> None:
        """Drop a limit that was learnt long ago.

        The node's owner may have bought a larger plan. The clock may also have been set back.
        """
        if not -LONGEST_RETRY_AFTER < now - self.needed_at < FORGOTTEN_AFTER:
            vars(self).update(vars(NodeLimit()))

    def take(self, now: float, wanted: int, level: Priority, waited: float = 0) -> tuple[int, float]:
        """How many of the calls may go now. If none may, how many seconds to wait before asking again."""
        calls = min(wanted, self.batch_cap)
        if not self.rate:
            return calls, 0
        may_owe = max(level.value, Priority.NORMAL.value) if waited > STARVED_AFTER else level.value
        pause = min(self.pause, 1) if level is Priority.URGENT else self.pause
        if (wait := max(self.spent_until - may_owe, self.paused_at + pause) - now) > 0:
            return 0, wait
        # While the node refuses, one call at a time finds out whether it still does.
        calls = 1 if self.pause else min(calls, max(int(self.rate / 4), 1), LARGEST_PACED_BATCH)
        self.paused_at = now if self.pause else 0
        self.spent_until = max(self.spent_until, now) + calls / self.rate
        self.count(now, now, calls)
        if waited and not self.pause:
            self.needed_at = now
            is_well_under = self.rate < 0.78 * self.refused_rate
            self.rate += (FAST_GROWTH if is_well_under else self.growth) * calls
            self.growth = min(self.growth * 2 ** (calls / self.rate / 30), FAST_GROWTH)
        return calls, 0

    def count(self, now: float, at: float, calls: int) -> None:
        self.served[int(at * 10)] = self.served.get(int(at * 10), 0) + calls
        self.served = {tenth: n for tenth, n in self.served.items() if tenth > (now - MEASURED_OVER) * 10}

    def slow_down(self, now: float, sent_at: float, retry_after: float = 0) -> None:
        """A call was refused. One that was already on its way at the last refusal is part of that one."""
        if not self.pause and sent_at < self.refused_at:
            return
        is_first = not self.pause
        if is_first:
            self.refused_rate = self.rate
        if sent_at >= self.refused_at:
            doubled = min(self.pause * 2, LONGEST_PAUSE) or FIRST_PAUSE
            self.pause = max(doubled, min(retry_after, LONGEST_RETRY_AFTER))
            self.refused_at = self.paused_at = self.needed_at = now
        # What the node served lately, over a time that includes the pause which that has cost.
        began = min(self.served, default=now * 10) / 10
        measured = 0.9 * sum(self.served.values()) / (max(now - began, 0) + self.pause)
        least = max(self.refused_rate / 2, SLOWEST_RATE) if self.refused_rate else FIRST_RATE
        self.rate = max(min(measured, 0.95 * self.refused_rate or measured), least)
        if is_first:
            # If little was being asked, the measure says nothing of the limit, and the rate soon grows.
            self.growth = SLOW_GROWTH if self.refused_rate and measured > least else FAST_GROWTH

    def resume(self, now: float) -> None:
        """The node serves again. Waiting calls follow at the rate, and not in a burst."""
        if self.pause:
            self.pause, self.spent_until = 0, max(self.spent_until, now + Priority.NORMAL.value)

    def cap_batches(self, now: float, cap: int) -> None:
        self.batch_cap, self.needed_at = min(self.batch_cap, cap), now


class Pacer:
    """One process's access to a node's shared `NodeLimit`. An unlimited node costs one look-up a second."""

    def __init__(self, url: str) -> None:
        self._name = "node-" + hashlib.sha256(url.encode()).hexdigest()[:16]
        self._seen = NodeLimit()
        self._seen_at = self._redis_failed_at = -float("inf")
        self._unpaced: deque[tuple[float, int]] = deque(maxlen=5000)
        self._lock = threading.Lock()

    def turn(self, wanted: int, give_up: float) -> int:
        """Wait until some of the calls may go, and say how many. It is 0 if none may before `give_up`."""
        level, began, waited = current_priority()[0], time.monotonic(), 0.0
        if not self.is_paced():
            calls = min(wanted, self._seen.batch_cap)
            self._unpaced.append((began, calls))
            return calls
        while True:
            calls, wait = self._take(wanted, level, waited)
            # A pause may end early, when another call finds that the node serves again.
            wait = min(wait, 0.25)
            if calls or time.monotonic() + wait > give_up:
                return calls
            time.sleep(wait)
            waited = time.monotonic() - began

    def report(self, sent_at: float, *, refused: int, retry_after: float = 0) -> None:
        """Say how many calls the node refused, of those that had a turn at the monotonic time `sent_at`."""
        if refused:
            self._slow_down(sent_at, refused, retry_after)
        elif self._seen.pause:
            self._change(lambda limit, now: self._resume(limit, now, sent_at))

    def cap_batches(self, cap: int) -> None:
        self._change(lambda limit, now: limit.cap_batches(now, cap))

    def is_paced(self) -> bool:
        """Whether the node is known to limit its rate."""
        if not self._seen.rate and time.monotonic() > self._seen_at + 1:
            self._seen_at = time.monotonic()
            if settings.CACHE_URL or has_file(self._name):
                self._change(lambda limit, now: None)
        return bool(self._seen.rate)

    def _take(self, wanted: int, level: Priority, waited: float) -> tuple[int, float]:
        return self._change(lambda limit, now: limit.take(now, wanted, level, waited))

    @staticmethod
    def _resume(limit: NodeLimit, now: float, sent_at: float) -> None:
        if now - (time.monotonic() - sent_at) >= limit.refused_at:
            limit.resume(now)

    def _slow_down(self, sent_at: float, refused: int, retry_after: float) -> None:
        with self._lock:
            unpaced, self._unpaced = self._unpaced.copy(), deque(maxlen=self._unpaced.maxlen)

        def change(limit: NodeLimit, now: float) -> None:
            offset = now - time.monotonic()
            for at, calls in [*unpaced, (sent_at, -refused)]:
                if at + offset > now - MEASURED_OVER:
                    limit.count(now, at + offset, calls)
            limit.slow_down(now, sent_at + offset, retry_after)

        self._change(change)

    def _change(self, change: Callable[[NodeLimit, float], _T]) -> _T:
        """In Redis, or the data folder, or at worst this process alone: a veto must go out regardless."""

        def noting(limit: NodeLimit, now: float) -> _T:
            limit.forget_if_stale(now)
            result = change(limit, now)
            self._seen = limit
            return result

        if settings.CACHE_URL and time.monotonic() > self._redis_failed_at + 30:
            with suppress(StoreUnreachable):
                return change_in_redis(self._name, NodeLimit, noting)
            self._redis_failed_at = time.monotonic()
        with suppress(StoreUnreachable):
            return change_in_file(self._name, NodeLimit, noting)
        with self._lock:
            return noting(self._seen, time.time())
