"""A run in our sandbox beside one in Pyodide, cold and from a snapshot."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks import peers
from benchmarks.measurement import Measurement
from benchmarks.sandbox import grade
from decisions.sandbox import process
from decisions.sandbox.build import ensure_built

Program = tuple[str, str, str]
"""A result's code, the brief's checks, and what they print."""

PROGRAMS: tuple[Program, ...] = (
    ("def double(n):\n    return 2 * n", "assert double(2) == 4\nshow(double(21))", "42\n"),
    (
        "import collections, json, re\n"
        "def commonest(text):\n"
        "    return json.dumps(collections.Counter(re.findall(r'\\w+', text.lower())).most_common(1))",
        "found = commonest('One fish, two fish. ' * 500)\nassert 'fish' in found\nshow(found)",
        '[["fish", 1000]]\n',
    ),
    (
        "def primes(limit):\n"
        "    sieve = [True] * limit\n"
        "    for n in range(2, limit):\n"
        "        if sieve[n]:\n"
        "            yield n\n"
        "            for multiple in range(n * n, limit, n):\n"
        "                sieve[multiple] = False",
        "import unittest\n"
        "unittest.TestCase().assertEqual(list(primes(10)), [2, 3, 5, 7])\n"
        "show(len(list(primes(20_000))))",
        "2262\n",
    ),
)
# What the checks print is not kept, so they print through the work.
SHOW = "def show(value):\n    print(value)\n"
PYODIDE = ("cold", "snapshot")
Runner = Callable[[str, str], str]


@contextmanager
def ours() -> Iterator[Runner]:
    yield grade
    process.stop_idle()


def _node(mode: str) -> list[str]:
    return [str(peers.node()), "run.js", mode, "snapshot.bin"]


@contextmanager
def pyodide(folder: str, mode: str) -> Iterator[Runner]:
    def run(code: str, checks: str) -> str:
        print(json.dumps(f"{code}\n{checks}"), file=node.stdin, flush=True)
        return json.loads(node.stdout.readline())

    with subprocess.Popen(
        _node(mode), cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:
        yield run
        node.kill()


def _milliseconds(run: Runner, program: Program, started: float) -> float:
    code, checks, expected = program
    printed = run(SHOW + code, checks)
    milliseconds = (time.perf_counter() - started) * 1_000
    assert printed == expected, f"{printed!r} was printed, and not {expected!r}"
    return milliseconds


def measure() -> Iterator[Measurement]:
    ensure_built()
    folder = peers.installed("pyodide")
    subprocess.run(_node("save"), cwd=folder, check=True)
    sandboxes = {"ours": ours} | {mode: partial(pyodide, folder, mode) for mode in PYODIDE}
    times = {kind: {name: [] for name in sandboxes} for kind in ("new process", "warm process")}
    for program in PROGRAMS:
        for name, sandbox in sandboxes.items():
            started = time.perf_counter()
            with sandbox() as run:
                times["new process"][name].append(_milliseconds(run, program, started))
                # A cold Pyodide takes seconds, and varies little.
                repeats = range(1 if name == "cold" else 5)
                warm = statistics.median(_milliseconds(run, program, time.perf_counter()) for _ in repeats)
                times["warm process"][name].append(warm)
    for kind, by_name in times.items():
        mean = {name: statistics.fmean(each) for name, each in by_name.items()}
        yield Measurement(f"{kind}, ours (ms)", mean["ours"])
        for mode in PYODIDE:
            yield Measurement(f"{kind}, Pyodide {mode} (ms)", mean[mode])
            yield Measurement(f"{kind}, ours faster than Pyodide {mode} (times)", mean[mode] / mean["ours"])
