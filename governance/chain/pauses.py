"""Times on a board whose clocks stop while it is paused.

A pause is `[start, end]`, and covers the seconds from `start` up to but not including `end`. The watcher's
has its end from the outset, since it lapses. The Safe's has None until it is lifted.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from governance.chain.features import LONGEST_HOLD

Pauses = Sequence[Sequence[Any]]
"""Oldest first."""


def lapses_at(settings: Mapping[str, Any]) -> int | None:
    """When the watcher's pause ends by itself. None for any other pause, and once its end is announced."""
    pauses = settings.get("pauses")
    return pauses[-1][1] if pauses and settings.get("paused") else None


def lapsed(settings: Mapping[str, Any], now: int) -> bool:
    """Whether a pause is over, though no event has said so yet."""
    end = lapses_at(settings)
    return end is not None and now >= end


def is_paused(settings: Mapping[str, Any], now: int) -> bool:
    return bool(settings.get("paused")) and not lapsed(settings, now)


def extended(start: int, end: int, pauses: Pauses) -> int | None:
    """The last second of a time that would have run from `start` to `end`. None while it is held for good."""
    for paused_at, resumed_at in pauses:
        if paused_at > end:
            break
        if resumed_at is None:
            return None
        end += max(resumed_at - max(paused_at, start), 0)
    return end


def first_running(moment: int, pauses: Pauses) -> int | None:
    """The first second from `moment` on that is in no pause. None if there is none."""
    for paused_at, resumed_at in pauses:
        if paused_at <= moment:
            if resumed_at is None:
                return None
            moment = max(moment, resumed_at)
    return moment


def hold_ends_at(since: int, pauses: Pauses) -> int:
    """When the last pause, which has no end, lets go of a task that was posted or last decided at `since`."""
    held: int = sum(max(resumed_at - max(paused_at, since), 0) for paused_at, resumed_at in pauses[:-1])
    start: int = pauses[-1][0]
    return start + max(LONGEST_HOLD - held, 0)
