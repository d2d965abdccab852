"""Jev's rate limit. Every process shares one count of an account's usage, in Redis or a locked file."""

import hashlib
import platform
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from django.conf import settings

from decisions.calls import Cause, Failure
from decisions.jev.endpoints import Endpoint
from decisions.shared_state import StoreUnreachable, change_in_file, change_in_redis

# Advisory asks may fill only this much of either limit, so a binding one finds room at once.
ADVISORY_PERCENT = 75
# How long nobody asks with a key that was refused.
PAUSE_SECONDS = 60
_T = TypeVar("_T")


@dataclass(frozen=True)
class RateLimits:
    requests_per_minute: int
    tokens_per_second: int


@dataclass
class AccountUsage:
    """What an account has sent lately, keyed by the time in milliseconds at which it stops counting."""

    requests: dict[int, int] = field(default_factory=dict)
    tokens: dict[int, int] = field(default_factory=dict)
    binding_waits_until: int = 0
    paused_until: int = 0
    pause_message: str = ""
    # With Redis: the machine that began these counts, and whether any other has added to them.
    begun_by: str = ""
    is_shared: bool = False
    # Until then, requests that nobody has a count of may still be using the allowance.
    unknown_until: int = 0
    changed_at: int = 0

    def follow_clock(self, now: int) -> "AccountUsage":
        """If the clock has gone back, move every time back with it."""
        back, self.changed_at = self.changed_at - now, now
        if back > 1_000:
            self.requests = {end - back: count for end, count in self.requests.items()}
            self.tokens = {end - back: count for end, count in self.tokens.items()}
            self.binding_waits_until -= back
            self.paused_until -= back
            self.unknown_until -= back
        return self

    def include(self, copy: "AccountUsage", now: int) -> None:
        """Put back whatever an earlier copy of this usage holds and it has lost."""
        self.requests = _greater(self.requests, copy.requests, now)
        self.tokens = _greater(self.tokens, copy.tokens, now)
        self.is_shared |= copy.is_shared
        self.unknown_until = max(self.unknown_until, copy.unknown_until)

    def recover(self, copy: "AccountUsage", machine: str, now: int) -> None:
        """Make up for a Redis that has restarted, from the copy that this machine keeps.

        A copy lacks what other machines have sent since it was made, so then a whole minute must pass.
        """
        if not self.begun_by:
            self.begun_by = machine
            self.unknown_until = now + 60_000 if copy.is_shared else 0
        self.is_shared |= machine != self.begun_by
        self.include(copy, now)

    def take(self, now: int, tokens: int, limits: RateLimits, *, binding: bool) -> int:
        """Count one request and return 0, or count nothing and return how long to wait."""
        self.requests = {end: count for end, count in self.requests.items() if end > now}
        self.tokens = {end: count for end, count in self.tokens.items() if end > now}
        share = 100 if binding else ADVISORY_PERCENT
        free_at = max(
            _free_at(self.requests, 1, limits.requests_per_minute * share // 100),
            _free_at(self.tokens, tokens, limits.tokens_per_second * share // 100),
            0 if binding else self.binding_waits_until,
            self.unknown_until,
        )
        if free_at > now:
            if binding:
                self.binding_waits_until = max(self.binding_waits_until, free_at + 250)
            return free_at - now
        _count(self.requests, now + 60_000, 1, step=1_000)
        # A request larger than a second's allowance goes alone, and counts for as long as it takes to earn.
        _count(self.tokens, now + max(1_000, tokens * 1_000 // limits.tokens_per_second), tokens, step=50)
        return 0


def _greater(ours: dict[int, int], theirs: dict[int, int], now: int) -> dict[int, int]:
    return {end: max(ours.get(end, 0), theirs.get(end, 0)) for end in ours | theirs if end > now}


def _free_at(counts: dict[int, int], wanted: int, limit: int) -> int:
    used, free_at = sum(counts.values()), 0
    for end in sorted(counts):
        if used + wanted <= limit:
            break
        used, free_at = used - counts[end], end
    return free_at


def _count(counts: dict[int, int], end: int, amount: int, step: int) -> None:
    # Rounding the end up keeps the table small, and errs towards waiting.
    end += -end % step
    counts[end] = counts.get(end, 0) + amount


def admit(endpoint: Endpoint, tokens: int, *, binding: bool) -> Failure | None:
    """Count one request against the account, or say why it may not go yet."""
    limits = RateLimits(settings.JEV_REQUESTS_PER_MINUTE, settings.JEV_TOKENS_PER_SECOND)

    def take(usage: AccountUsage, now: int) -> Failure | None:
        if usage.paused_until > now:
            return Failure(Cause.KEY, usage.pause_message, (usage.paused_until - now) / 1000)
        if wait := usage.take(now, tokens, limits, binding=binding):
            return Failure(Cause.NO_CAPACITY, "The judge's rate limit is used up for now.", wait / 1000)
        return None

    try:
        return _update(endpoint, take)
    except StoreUnreachable as error:
        return Failure(
            Cause.PACING_DOWN, f"The judge is not asked while {error}, which paces it, cannot be reached."
        )


def pause(endpoint: Endpoint, message: str) -> None:
    """Stop every process from asking with this key."""

    def hold(usage: AccountUsage, now: int) -> None:
        usage.paused_until, usage.pause_message = now + PAUSE_SECONDS * 1000, message

    # With the usage out of reach, nobody is admitted anyway.
    with suppress(StoreUnreachable):
        _update(endpoint, hold)


def _update(endpoint: Endpoint, change: Callable[[AccountUsage, int], _T]) -> _T:
    """Call `change` with the account's usage and the time in milliseconds, while no other process can."""
    name = "jev-usage-" + hashlib.sha256(f"{endpoint.url} {endpoint.key}".encode()).hexdigest()[:16]
    if not settings.CACHE_URL:

        def changed(usage: AccountUsage, seconds: float) -> _T:
            return change(usage.follow_clock(int(seconds * 1000)), int(seconds * 1000))

        return change_in_file(name, AccountUsage, changed)
    # Redis forgets when it restarts, so the file keeps a copy. It is never locked while Redis is awaited.
    copy = change_in_file(name, AccountUsage, lambda kept, _: kept)

    def recovered(usage: AccountUsage, seconds: float) -> tuple[_T, AccountUsage, int]:
        now = int(seconds * 1000)
        usage.follow_clock(now).recover(
            copy.follow_clock(now), f"{platform.node()}:{settings.DATA_DIR.resolve()}", now
        )
        return change(usage, now), usage, now

    result, latest, redis_time = change_in_redis(name, AccountUsage, recovered)
    change_in_file(
        name, AccountUsage, lambda kept, _: kept.follow_clock(redis_time).include(latest, redis_time)
    )
    return result
