from collections.abc import Iterator

from benchmarks.measurement import Measurement


def measure() -> Iterator[Measurement]:
    # Two modules here are also programs, which import this package before Django is set up.
    from benchmarks.pages import timing

    return timing.measure()
