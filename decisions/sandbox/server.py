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

from decisions.sandbox import limits

_HOST_MEMORY_BYTES = 1024 * 1024 * 1024


def _send(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _short(value: Any) -> Any:
    """Code can make its error as large as its memory."""
    if isinstance(value, tuple):
        return [_short(part) for part in value]
    return value[: limits.ERROR_CHARACTERS] if isinstance(value, str) else value


@functools.cache
def _interpreter(compiled: str) -> Callable[[str, list[Any]], None]:
    from decisions.sandbox.machine import Crash, Machine

    machine = Machine(compiled)

    def answer(name: str, arguments: list[Any]) -> None:
        try:
            _send(value=_short(machine.call(name, arguments, lambda text: _send(output=text))))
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
        # The parent keeps the time. These end a run whose parent was killed, whether it computes or sleeps.
        signal.setitimer(signal.ITIMER_PROF, request["seconds"] + 10)
        signal.alarm(int(limits.WALL_SECONDS) + 10)
        _send(started=True)
        answer(request["name"], request["arguments"])
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)
