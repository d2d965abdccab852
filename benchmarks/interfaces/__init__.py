"""Features through each interface that users call, at their usual size and at ten times that."""

from collections.abc import Iterator

from benchmarks.interfaces import actions, large_portal, notifications
from benchmarks.measurement import Measurement


def measure() -> Iterator[Measurement]:
    for part in (actions, notifications, large_portal):
        yield from part.measure()
