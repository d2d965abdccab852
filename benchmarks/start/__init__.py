from collections.abc import Iterator

from benchmarks.measurement import Measurement
from benchmarks.start import commands, up


def measure() -> Iterator[Measurement]:
    yield from up.measure()
    yield from commands.measure()
