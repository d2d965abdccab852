"""`./run up` in a fresh clone of the last commit, with no packages or tools cached, and then again."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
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


def megabytes(product: Product) -> float:
    """A page that processes share is counted once, where the system can tell."""
    processes = filter(is_alive, [psutil.Process(product.process.pid), *product.descendants()])
    sizes = [process.memory_full_info() for process in processes]
    return sum(getattr(size, "pss", size.rss) for size in sizes) / 10**6


def _first_start(product: Product) -> Iterator[Measurement]:
    """Its memory is watched until the sandbox, which it builds in the background, is ready too."""
    with ThreadPoolExecutor(1) as thread:
        seconds, peak = thread.submit(_seconds_to_start, product), 0.0
        wait_for(lambda: product.process)
        while not seconds.done() or _is_building(product):
            # A process may end while it is being read.
            with suppress(psutil.Error):
                peak = max(peak, megabytes(product))
            time.sleep(0.5)
    yield Measurement("the first `up` (s)", seconds.result(), at_most=30)
    yield Measurement("its peak memory, with the sandbox's build (MB)", peak, at_most=500)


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
            yield from _first_start(product)
            times = []
            for _ in range(RESTARTS):
                product.stop()
                times.append(_seconds_to_start(product))
            yield Measurement("a later `up` (s)", median(times), at_most=2)
            for path in PAGES:
                product.get(path).raise_for_status()
            # The sample workers start after `Ready:`.
            time.sleep(3)
            yield Measurement("its memory (MB)", megabytes(product), at_most=500)
