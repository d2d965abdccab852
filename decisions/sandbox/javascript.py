"""QuickJS on wasmtime. Imported only by the sandbox's own processes, which hold no keys."""

import asyncio
import json
from pathlib import Path
from typing import Any

import quickjs_rs
import wasmtime
from quickjs_rs import _wasmtime

from decisions.sandbox import limits
from decisions.sandbox.machine import Send, crash_cause, forward, in_thread, new_engine

_SOURCES = {path.stem: path.read_text() for path in (Path(__file__).parent / "guest").glob("*.js")}


def start(cache: str) -> None:
    """Compile QuickJS, or load it from the cache, so that no run is charged for that."""
    # The package's own engine has a stack of 512 KB and no cache, and there is no setting for either.
    _wasmtime._SHARED_ENGINE = new_engine(cache)
    with quickjs_rs.Runtime() as runtime:
        runtime.new_context()


def run_checks(request: dict[str, Any], send: Send) -> None:
    try:
        in_thread(asyncio.run, _run({**request["work"], **request["checks"]}, send)).result()
    except (wasmtime.Trap, wasmtime.WasmtimeError, quickjs_rs.QuickJSError) as error:
        # The harness catches what the code throws. What gets past it is a full stack or a full memory.
        send(crash=crash_cause(error), failure={"error": crash_cause(error)})


async def _run(request: dict[str, Any], send: Send) -> None:
    # The parent process keeps the time, since the engine's own timeout can come late.
    with (
        quickjs_rs.Runtime(memory_limit=limits.MEMORY_BYTES) as runtime,
        runtime.new_context(timeout=2 * limits.WALL_SECONDS) as context,
    ):
        context.register("report", lambda line: forward(line, send))
        report = context.eval_handle("{ const kept = report; delete globalThis.report; kept }")
        parts = [context.eval_handle(_SOURCES[name]) for name in ("node", "source", "lockdown")]
        step = context.eval_handle(_SOURCES["harness"]).call(*parts, report, json.dumps(request))
        while True:
            # Runs every job that is ready.
            await context.eval_async("await 0")
            with step.call() as answer:
                seconds = answer.to_python()
            if seconds < 0:
                return
            await asyncio.sleep(seconds)
