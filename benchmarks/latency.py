"""From the block that holds a delivery or a proposal to the block that applies its decision.

The scripted judge answers at once, and the few milliseconds that it takes are not subtracted.
"""

import random
import time
from collections.abc import Callable, Iterator

from benchmarks import seeding
from benchmarks.measurement import Measurement, percentile
from benchmarks.rig import EMBEDDED, SERVICES, rig, sized
from tests.support.market import Market
from tests.support.product import wait_for

SAMPLES = sized(20)


def seconds_until(done: Callable[[], object]) -> float:
    started = time.monotonic()
    wait_for(done, every=0.005)
    seconds = time.monotonic() - started
    # The next event falls anywhere in the portal's polling cycle.
    time.sleep(random.uniform(0.1, 0.3))
    return seconds


def _grade(market: Market, task: int) -> float:
    market.submit(task)
    return seconds_until(lambda: market.task(task)["gradedAt"])


def _change(market: Market, number: int) -> float:
    market.propose(market.board.call("setFee", 100 + number, market.admin))
    return seconds_until(lambda: market.read(market.executor.call("changeCount")) == number)


def measure() -> Iterator[Measurement]:
    for database in (EMBEDDED, SERVICES):
        with rig(database) as running:
            tasks = seeding.hired_tasks(running.market, SAMPLES)
            seeding.start_on_seeded_hires(running.product, SAMPLES)
            for name, time_one in (("grade", _grade), ("change", _change)):
                times = [time_one(running.market, number) for number in tasks]
                yield Measurement(f"{database}: {name}, median (s)", percentile(times, 50), at_most=0.15)
                yield Measurement(f"{database}: {name}, p95 (s)", percentile(times, 95))
