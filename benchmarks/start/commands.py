"""Each command's start-up, and three commands at their usual size and at ten times that."""

import csv
import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from django.core.management import get_commands

from benchmarks import seeding
from benchmarks.measurement import Measurement
from benchmarks.rig import EMBEDDED, Rig, rig, sized
from governance.chain.identifiers import worker_id
from tests.support.keystores import PASSWORD, keystore
from tests.support.market import HIRE
from tests.support.product import Product, wait_for

HIRES, DATASET_ROWS, RUNS = sized(5), sized(10_000), sized(100)
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1_024
# A child's peak memory starts at its parent's, so a small process stands between it and this large one.
_METER = """
import os, signal, sys
pid = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
signal.signal(signal.SIGTERM, lambda *_: os.kill(pid, signal.SIGTERM))
_, status, usage = os.wait4(pid, 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def _run(
    product: Product, name: str, *arguments: object, until: Callable[[], object] | None = None
) -> Iterator[Measurement]:
    """A command that never ends by itself is stopped when `until` holds."""
    command, log = (
        [sys.executable, "-c", _METER, *product.command, *map(str, arguments)],
        product.folder / "out",
    )
    started = time.monotonic()
    with log.open("w") as output, subprocess.Popen(command, env=product.env, stdout=output) as process:
        try:
            if until:
                wait_for(until, seconds=300, every=0.02)
            else:
                process.wait()
            seconds = time.monotonic() - started
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0, f"{name} exited with {process.returncode}"
    yield Measurement(f"{name} (s)", seconds)
    yield Measurement(f"{name}, peak memory (MB)", int(log.read_text().split()[-1]) * _MAXRSS_UNIT / 10**6)


def _dataset(folder: Path, rows: int) -> Path:
    with (file := folder / f"sums-{rows}.csv").open("w", newline="") as output:
        writer = csv.writer(output)
        writer.writerow(["title", "brief", "answer"])
        writer.writerows(
            [f"Sum {n}", f"Add {n} to itself, and give only the sum. " * 5, 2 * n] for n in range(rows)
        )
    return file


def _runs(folder: Path, count: int) -> Path:
    runs = (
        {
            "id": str(number),
            "prompt": f"Draw lighthouse {number}.",
            "final_message": "Done, and I looked at it.",
            "status": "finished",
            "deliverable": {
                "name": "lighthouse.svg",
                "text": "<svg>" + '<path d="M0 0h9"/>' * 100 + "</svg>",
            },
            "events": [{"type": "write"}, {"type": "render"}],
        }
        for number in range(count)
    )
    (file := folder / f"runs-{count}.jsonl").write_text("\n".join(map(json.dumps, runs)))
    return file


def _work(running: Rig, hires: int) -> Iterator[Measurement]:
    market, product = running.market, running.product
    worker = market.enrol(market.new_account())
    # The brain gives a worker only two tasks at once, so it is stopped while these are hired.
    if product.process:
        product.stop()
    tasks = seeding.post_tasks(market, hires)
    seeding.decide_tasks(market, tasks, HIRE, worker_id(worker))
    product.start()
    keystore(file := product.folder / "worker.json", market.keys[worker])
    product.env["KEYSTORE_PASSWORD"], waiting = PASSWORD, list(tasks)

    def all_delivered() -> bool:
        while waiting and market.task(waiting[-1])["submittedAt"]:
            waiting.pop()
        return not waiting

    arguments = ("work", "--keystore", file, "--portal", product.url, "--", "echo", "13")
    yield from _run(product, f"work, {hires} hires", *arguments, until=all_delivered)


def measure() -> Iterator[Measurement]:
    with rig(EMBEDDED) as running:
        product = running.product
        product.data.mkdir()
        for name in sorted(name for name, app in get_commands().items() if app == "portal"):
            yield from _run(product, f"{name} --help", name, "--help")
        for count in (RUNS, 10 * RUNS):
            yield from _run(product, f"verdict, {count:,} runs", "verdict", _runs(product.folder, count))
        product.run("migrate", check=True)
        for rows in (DATASET_ROWS, 10 * DATASET_ROWS):
            file = _dataset(product.folder, rows)
            yield from _run(product, f"dataset import, {rows:,} rows", "dataset", "import", file)
        for hires in (HIRES, 10 * HIRES):
            yield from _work(running, hires)
