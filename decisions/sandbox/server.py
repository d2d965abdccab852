"""The sandbox's process: one JSON request a line in, JSON messages out, until its parent goes away.

For each request it sends `{"started": true}`, any number of `{"output": text}`, and then `{"value": ...}` or
`{"crash": cause}`. Any other ending is a failure of the sandbox itself.
wasmtime and jsonschema are each imported when first needed, so that a run waits only for its own.
"""

import contextlib
import functools
import json
import resource
import signal
import sys
from collections.abc import Callable
from typing import Any

_HOST_MEMORY_BYTES = 1024 * 1024 * 1024


def _send(**message: Any) -> None:
    print(json.dumps(message), flush=True)


@functools.cache
def _interpreter(compiled: str) -> Callable[[str, list[Any]], None]:
    from decisions.sandbox.machine import Crash, Machine

    machine = Machine(compiled)

    def answer(name: str, arguments: list[Any]) -> None:
        try:
            _send(value=machine.call(name, arguments, lambda text: _send(output=text)))
        except Crash as crash:
            _send(crash=str(crash))

    return answer


def _schemas() -> Callable[[str, list[Any]], None]:
    from decisions.sandbox import schema

    return lambda name, arguments: _send(value=getattr(schema, name)(*arguments))


def serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses this limit. It bounds a schema's appetite; code is bounded by its instance's memory.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_HOST_MEMORY_BYTES, _HOST_MEMORY_BYTES))
    for line in sys.stdin:
        request = json.loads(line)
        answer = _interpreter(request["compiled"]) if request["compiled"] else _schemas()
        # The parent keeps the time. The alarm ends a run whose parent was killed.
        signal.alarm(int(request["seconds"]) + 10)
        _send(started=True)
        answer(request["name"], request["arguments"])
        signal.alarm(0)
