"""A graded run, and checks that make many calls."""

import statistics
import time
from collections.abc import Iterator

from benchmarks.measurement import Measurement
from decisions.documents.brief import Brief
from decisions.documents.fences import fenced
from decisions.sandbox import process
from decisions.sandbox.build import ensure_built
from decisions.sandbox.examine import find

# For each language: the work, and checks that call it `%d` times.
DOUBLE = {
    "python": ("def double(n):\n    return 2 * n", "for n in range(%d):\n    assert double(n) == n + n"),
    "javascript": (
        "const double = (n) => 2 * n;",
        "for (let n = 0; n < %d; n++) assert(double(n) === n + n);",
    ),
}


def grade(code: str, checks: str, language: str = "python") -> str:
    """What the work printed."""
    brief = Brief("Title", fenced(f"{language} checks", checks), ("Good", "Bad"), 0)
    findings = find(brief, fenced(language, code))
    assert findings.evidence.checks == "passed", findings.reason
    return findings.evidence.execution.output


def _seconds(language: str, calls: int) -> float:
    code, checks = DOUBLE[language]
    started = time.perf_counter()
    grade(code, checks % calls, language)
    return time.perf_counter() - started


def measure() -> Iterator[Measurement]:
    ensure_built()
    for language in DOUBLE:
        _seconds(language, 1)
        warm = statistics.median(_seconds(language, 5) for _ in range(30))
        yield Measurement(f"{language}, a graded run, warm (ms)", warm * 1_000, at_most=30)
        many = statistics.median(_seconds(language, 10_000) for _ in range(3))
        yield Measurement(f"{language}, checks that call the work 10,000 times (s)", many, at_most=2)
    process.stop_idle()
