"""Decisions a second, with the judge taking 300 ms and pacing lifted.

Tasks are delivered while the board is paused, and the clock runs from the unpause to the last grade applied.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from benchmarks import hire_cost, seeding
from benchmarks.measurement import Measurement
from benchmarks.rig import EMBEDDED, SERVICES, Rig, rig
from governance.chain.abi import BOARD, INTERFACES
from portal.checkout import ROOT
from tests.support.product import Product, wait_for

TASKS = 600
JUDGE_SECONDS = 0.3
TARGET = 40


@contextmanager
def _another_worker(product: Product, number: int) -> Iterator[None]:
    log = product.folder / f"worker-{number}.log"
    command = [sys.executable, "-m", "celery", "-A", "portal.celery", "worker", "-Q", "brain", "-c", "16"]
    env = product.env | {"PORTAL_URL": product.url, "LOG_LEVEL": "INFO"}
    with (
        log.open("w") as output,
        subprocess.Popen(
            [*command, "-n", f"extra-{number}"], cwd=ROOT, env=env, stdout=output, stderr=output
        ) as worker,
    ):
        try:
            wait_for(lambda: "[queues]" in log.read_text())
            yield
        finally:
            worker.kill()


def _stop_seeking_seeded_records(product: Product) -> None:
    """The seeded hires name records that were never written, which the portal would go on trying to fetch."""
    park = "from governance.models import Download; print(Download.objects.update(due_at=2**40))"
    wait_for(lambda: product.run("shell", "-v0", "-c", park).stdout.split() == [str(TASKS)], every=1)


def _rate(running: Rig, workers: int) -> float:
    market = running.market
    tasks = seeding.hired_tasks(market, TASKS)
    market.pause()
    seeding.submit_tasks(market, tasks)
    running.jev.delay = JUDGE_SECONDS
    running.product.start()
    graded, topic = 0, INTERFACES[BOARD].event("WorkGraded").topic
    with ExitStack() as stack:
        for number in range(1, workers):
            stack.enter_context(_another_worker(running.product, number))
        _stop_seeking_seeded_records(running.product)
        time.sleep(1)
        read_to = market.pause(False).block
        started = time.monotonic()
        while graded < TASKS:
            time.sleep(0.1)
            assert time.monotonic() - started < 300, f"only {graded} tasks were graded"
            if (head := market.head()) > read_to:
                graded += len(market.node.logs([market.board.address], read_to + 1, head, [topic]))
                read_to = head
        seconds = time.monotonic() - started
    assert len(running.jev.requests) == TASKS, "a question was asked twice"
    return TASKS / seconds


def measure() -> Iterator[Measurement]:
    for database, workers in ((EMBEDDED, 1), (SERVICES, 1), (SERVICES, 2), (SERVICES, 4)):
        with rig(database, {"QUEUE_BRAIN_THREADS": 32 if workers < 4 else 16}) as running:
            rate = _rate(running, workers)
        yield Measurement(
            f"{workers} worker{'s' * (workers > 1)} on {database} (decisions/s)", rate, at_least=TARGET
        )
    yield from hire_cost.measure()
