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

_NODE, _LOCKDOWN, _HARNESS = (
    (Path(__file__).parent / "guest" / f"{name}.js").read_text() for name in ("node", "lockdown", "harness")
)
# The package's own engine has a stack of 512 KB, and no setting for it.
_wasmtime._SHARED_ENGINE = new_engine()
# Compiles QuickJS now, so that no run is charged for it.
with quickjs_rs.Runtime() as _runtime:
    _runtime.new_context()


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
        node = context.eval_handle(_NODE)
        context.eval(_LOCKDOWN)
        step = context.eval_handle(_HARNESS).call(node, report, json.dumps(request))
        while True:
            # Runs every job that is ready.
            await context.eval_async("await 0")
            with step.call() as answer:
                seconds = answer.to_python()
            if seconds < 0:
                return
            await asyncio.sleep(seconds)
