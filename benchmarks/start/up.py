"""`./run up` in a fresh clone of the last commit, with no packages or tools cached, and then again."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil

from benchmarks.measurement import Measurement
from portal.checkout import ROOT
from tests.support.product import Product, is_alive, stopped_product, wait_for

RESTARTS = 3
PAGES = ("/", "/tasks/", "/decisions/", "/guardian/", "/api/v1/tasks/")


def _seconds_to_start(product: Product) -> float:
    started = time.monotonic()
    product.launch().wait_until_ready(900)
    return time.monotonic() - started


def _megabytes(product: Product) -> float:
    """A page that processes share is counted once, where the system can tell."""
    processes = filter(is_alive, [psutil.Process(product.process.pid), *product.descendants()])
    sizes = [process.memory_full_info() for process in processes]
    return sum(getattr(size, "pss", size.rss) for size in sizes) / 10**6


def _is_building(product: Product) -> bool:
    children = filter(is_alive, psutil.Process(product.process.pid).children())
    return any("build_sandbox" in child.cmdline() for child in children)


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
        caches = {
            each: folder / each for each in ("PORTAL_TOOLS", "UV_CACHE_DIR", "PIP_CACHE_DIR", "DENO_DIR")
        }
        options = {"env": caches, "embedded": True, "empty": False, "command": [folder / "clone" / "run"]}
        with stopped_product(folder, **options) as product:
            yield Measurement("the first `up` (s)", _seconds_to_start(product), at_most=90)
            wait_for(lambda: not _is_building(product), seconds=900, every=0.5)
            times = []
            for _ in range(RESTARTS):
                product.stop()
                times.append(_seconds_to_start(product))
            yield Measurement("a later `up` (s)", median(times), at_most=8)
            for path in PAGES:
                product.get(path).raise_for_status()
            # The sample workers start after `Ready:`.
            time.sleep(3)
            yield Measurement("its memory (MB)", _megabytes(product), at_most=1_000)
