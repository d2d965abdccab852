"""A table of rows posted, worked and written back with commands alone, at two sizes."""

import os
import tempfile
import time
from collections.abc import Iterator

from benchmarks.measurement import Measurement
from benchmarks.rig import PACING_LIFTED, sized
from tests.support.market import USDG
from tests.support.outsider import Outsider
from tests.support.product import running_product
from tests.support.programs import User, proven_workers

SIZES = (sized(200), sized(2_000))
# A larger batch is posted and written back, but its work is not waited for.
MOST_WORKED = int(os.environ.get("BENCH_WORKED", SIZES[0]))


def _batch(poster: User, size: int) -> Iterator[Measurement]:
    name, before, started = f"rows-{size}.csv", poster.transactions(), time.monotonic()
    report = poster.post_with_a_kill(name, size)
    yield Measurement(f"{size:,} rows posted, with a kill and a second run (s)", time.monotonic() - started)
    assert 0 < report["alreadyPosted"] < size, "the kill did not fall in the middle"
    yield Measurement(f"{size:,} rows, transactions", poster.transactions() - before, at_most=size + 1)
    if size <= MOST_WORKED:
        rows = poster.results(name, "--wait")
        yield Measurement(f"{size:,} rows worked, graded and written back (s)", time.monotonic() - started)
        right = sum(f"return {int(row['n']) ** 2}\n" in row["result"] for row in rows)
        yield Measurement(f"{size:,} rows, with the right result", right, at_least=size)
    started = time.monotonic()
    assert len({row["task"] for row in poster.results(name)}) == size
    yield Measurement(f"{size:,} rows, `results` alone (s)", time.monotonic() - started)
    agent, started = User(poster.product, f"agent-{size}"), time.monotonic()
    result, refusal = agent.post_as_an_agent("--max-usdg-a-day", "1 USDG")
    assert result["accepted"]
    assert refusal.is_error
    yield Measurement(f"{size:,} rows, another's `mcp` from start to result (s)", time.monotonic() - started)


def measure() -> Iterator[Measurement]:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_product(folder, env=PACING_LIFTED, embedded=True) as product,
    ):
        started = time.monotonic()
        with proven_workers(product):
            yield Measurement(
                "two new keys join and are paid three times each (s)", time.monotonic() - started
            )
            poster = User(product, "poster")
            Outsider(product).send(
                "poster", "USDG", "transfer(address,uint256)", poster.address, sum(SIZES) * USDG
            )
            for size in SIZES:
                yield from _batch(poster, size)
