"""What asking a model took: money, in billionths of a dollar, and time."""

import time
from collections.abc import Sequence


def total_cost(costs: Sequence[int | None]) -> int | None:
    """The sum, which is unknown if any part is."""
    known = [cost for cost in costs if cost is not None]
    return sum(known) if len(known) == len(costs) else None


def dollars(nano_usd: int) -> str:
    return f"${nano_usd / 10**9:.6f}"


def milliseconds_since(started: float) -> int:
    """`started` is on the monotonic clock."""
    return round((time.monotonic() - started) * 1000)
