"""The sandbox's process: one JSON request a line in, JSON events out, until its parent goes away.

A request has a `kind` (`program`, `python`, `javascript` or `schema`), the `seconds` that it may take, and
what its kind needs. The first event is `started` and the last is `done`; `process.Reply` adds up the rest.
Any other ending is a failure of the sandbox itself.
"""

import contextlib
import functools
import json
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from decisions.sandbox import limits

_HOST_MEMORY_BYTES = 1536 * 1024 * 1024
_sending = threading.Lock()


def _send(**event: Any) -> None:
    with _sending:
        print(json.dumps(event), flush=True)


@functools.cache
def _runner(kind: str, built: str) -> Callable[[dict[str, Any], Any], None]:
    """Each library is imported when first needed, so that a run waits only for its own.

    `built` is the path of Python's image, or of the settings for JavaScript's cache.
    """
    if kind == "schema":
        from decisions.sandbox import schema

        return schema.run
    if kind == "javascript":
        from decisions.sandbox import javascript

        javascript.start(built)
        return javascript.run_checks
    from decisions.sandbox.machine import Machine

    machine = Machine(built)
    return machine.run_program if kind == "program" else machine.run_checks


def serve() -> None:
    # A stranger's endless loop must leave the cores to the brain. Its time limit counts only what it gets.
    os.nice(5)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses this limit. It bounds a schema's appetite; code is bounded by its instance's memory.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_HOST_MEMORY_BYTES, _HOST_MEMORY_BYTES))
    for line in sys.stdin:
        request = json.loads(line)
        run = _runner(request.pop("kind"), request.pop("built", ""))
        # The parent keeps the time. These end a run whose parent was killed, whether it computes or sleeps.
        signal.setitimer(signal.ITIMER_PROF, request.pop("seconds") + limits.CROSSING_SECONDS + 10)
        signal.alarm(int(limits.WALL_SECONDS) + 10)
        _send(started=True)
        try:
            run(request, _send)
        except Exception as error:
            _send(bug=type(error).__name__)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)
        _send(done=True)
