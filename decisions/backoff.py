from typing import TypeVar

Seconds = TypeVar("Seconds", int, float)


def doubled(first: Seconds, times: int, *, most: Seconds) -> Seconds:
    """A wait that has doubled that many times, up to a limit."""
    return min(first * (1 << min(times, 40)), most)
