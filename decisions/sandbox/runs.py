"""The three things that the sandbox runs: a program, checks on a piece of work, and a schema.

Each may raise `SandboxFailure`, which says nothing about the work.
"""

import re
from collections.abc import Sequence
from typing import Any

from decisions.documents.fences import Language
from decisions.sandbox import limits, process
from decisions.sandbox.build import ensure_built, javascript_cache
from decisions.sandbox.limits import SandboxFailure
from decisions.sandbox.process import CodeFailure, SandboxReply
from decisions.text import well_formed

# Checks may import the work under these names, and under that of any Python file that the brief names.
_MODULES = ("solution", "main", "submission", "answer", "result")
_FILE_NAME = re.compile(r"\b([A-Za-z_]\w{0,60})\.py\b")
_CLOCK = re.compile(r"\b(perf_counter|monotonic|timeit|time\(\)|Date\.now\(|performance\.now\()")
_CHECKS = {
    "work": {"blocks": [], "modules": []},
    "checks": {"source": "", "modules": [], "every_test": False, "timed": False},
}
# For each kind of request, one that only a broken sandbox fails on.
_HARMLESS: dict[str, dict[str, Any]] = {
    "program": {"code": "import time; time.sleep(0.001); print()"},
    "python": _CHECKS,
    "javascript": _CHECKS,
    "schema": {"schema": "{}", "text": "0"},
}


def run_program(code: str, wall_seconds: float | None = None) -> SandboxReply:
    return _ask("program", {"code": well_formed(code)}, wall_seconds)


def run_checks(
    language: Language,
    checks: str,
    blocks: Sequence[str],
    *,
    brief_text: str = "",
    result_text: str = "",
    every_test: bool = False,
    wall_seconds: float | None = None,
) -> SandboxReply:
    """Stops at the first failure unless `every_test`. The two texts are read for the names of files."""
    timed = _CLOCK.search(checks) is not None
    request = {
        "work": {"blocks": [*map(well_formed, blocks)], "modules": _modules(brief_text, result_text)},
        "checks": {
            "source": well_formed(checks),
            "modules": _modules(brief_text),
            "every_test": every_test,
            "timed": timed,
        },
    }
    reply = _ask(language, request, wall_seconds)
    if timed and blocks and reply.failures and reply.starved:
        raise SandboxFailure("The host was too busy for checks that time the work.")
    return reply


def run_schema(schema: str, text: str | None = None, wall_seconds: float | None = None) -> SandboxReply:
    """Hold the text to the schema or, with no text, look for a fault in the schema."""
    return _ask("schema", {"schema": schema} | ({} if text is None else {"text": text}), wall_seconds)


def _modules(*texts: str) -> list[str]:
    return [*_MODULES, *sorted({name for text in texts for name in _FILE_NAME.findall(text)} - {"pytest"})]


def _ask(kind: str, request: dict[str, Any], wall_seconds: float | None) -> SandboxReply:
    """What ends the process twice, while the sandbox is sound, has failed. It is not tried for ever."""
    common: dict[str, Any] = {
        "kind": kind,
        "seconds": limits.SCHEMA_SECONDS if kind == "schema" else limits.SECONDS,
    }
    if kind in ("program", "python"):
        common["built"] = str(ensure_built())
    elif kind == "javascript":
        common["built"] = javascript_cache()
    wall_seconds = min(wall_seconds or limits.WALL_SECONDS, limits.WALL_SECONDS)
    try:
        return process.ask(common | request, wall_seconds)
    except process.Died:
        process.ask(common | _HARMLESS[kind], wall_seconds)
    try:
        return process.ask(common | request, wall_seconds)
    except process.Died:
        return SandboxReply(failures=[CodeFailure("It crashed the sandbox.")])
