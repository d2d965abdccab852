"""How long to wait before trying something again. Every retry in the product uses this one formula."""

from typing import TypeVar

Seconds = TypeVar("Seconds", int, float)


def backoff(retries: int, *, first: Seconds, longest: Seconds, time_left: float | None = None) -> Seconds:
    """The wait before the next try: `first`, doubled for each retry so far, and at most `longest`.

    Given the seconds left until a deadline, it is also at most a quarter of them, so tries grow closer
    together as the deadline nears. A deadline that has passed makes no difference.
    """
    wait = min(first * (1 << min(retries, 40)), longest)
    if time_left is None or time_left < 0:
        return wait
    return min(wait, max(int(time_left) // 4, 1))
