"""Decisions a second, and what each costs in database queries and node calls.

The judge takes 300 ms and pacing is lifted. Many results arrive in one block, and the clock runs from that
block to the last grade applied.
"""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import seeding
from benchmarks.measurement import Measurement
from benchmarks.rig import EMBEDDED, JUDGE_SECONDS, SERVICES, Rig, rig, sized
from governance.mirror.follower import POLL_INTERVAL
from tests.support.public_node import Limits, PublicNode

TASKS, TASKS_THROUGH_A_PUBLIC_NODE = sized(600), sized(100)
IDLE_SECONDS = 10


def _seconds_to_grade(running: Rig, tasks: Sequence[int]) -> float:
    running.jev.delay = JUDGE_SECONDS
    grades = seeding.Grades(running.market)
    started = seeding.submit_tasks(running.market, tasks, a_block=len(tasks))
    while len(seen := grades.seen()) < len(tasks):
        assert time.monotonic() - started < 200, f"only {len(seen)} tasks were graded"
        time.sleep(0.1)
    assert len(running.jev.requests) == len(tasks), "a question was asked twice"
    return max(seen.values()) - started


def _rate(database: str, log: Path) -> Iterator[Measurement]:
    with rig(database, {"DJANGO_SETTINGS_MODULE": "benchmarks.query_log", "BENCH_QUERY_LOG": log}) as running:
        tasks = seeding.hired_tasks(running.market, TASKS)
        seeding.start_on_seeded_hires(running.product, TASKS)
        log.write_text("")
        seconds = _seconds_to_grade(running, tasks)
        queries = log.read_text().splitlines()
    of_the_workers = sum(line.startswith("ThreadPoolExecutor") for line in queries)
    yield Measurement(f"{database}: decisions a second", TASKS / seconds, at_least=60)
    yield Measurement(f"{database}: queries a decision, by every process", len(queries) / TASKS, at_most=15)
    yield Measurement(f"{database}: of those, by Celery's workers", of_the_workers / TASKS)


def _node_calls() -> Iterator[Measurement]:
    """The node has no rate limit, which would hold the count down."""
    with (
        rig(EMBEDDED) as running,
        PublicNode(running.market.network.rpc, Limits(calls=None, latency=0.05)) as node,
    ):
        market = running.market
        tasks = seeding.hired_tasks(market, TASKS_THROUGH_A_PUBLIC_NODE)
        node.serving(market.network).save(market.network_file)
        seeding.start_on_seeded_hires(running.product, len(tasks))
        # The first audit reads every contract.
        seeding.wait_for_audit(running.product)
        node.calls.clear()
        time.sleep(IDLE_SECONDS)
        looks = IDLE_SECONDS / POLL_INTERVAL
        yield Measurement("node calls, a look at an idle chain", len(node.calls) / looks, at_most=2)
        node.calls.clear()
        _seconds_to_grade(running, tasks)
        yield Measurement("node calls, a decision under load", len(node.calls) / len(tasks), at_most=8)
        running.product.stop()


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        for database in (EMBEDDED, SERVICES):
            yield from _rate(database, Path(os.environ.get("BENCH_KEEP", folder), f"queries-{database}.tsv"))
    yield from _node_calls()
