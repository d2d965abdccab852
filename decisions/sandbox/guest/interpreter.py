"""Makes the WebAssembly interpreter behave like an ordinary Python that has just started."""

import asyncio
import contextlib
import importlib
import io
import os
import pkgutil
import random
import site
import sys
import time
import types
import unittest
import warnings

# Past the most that the host keeps, printing stays inside the interpreter and so stays fast.
_OUTPUT_BYTES = 20_000
_LEFT_OUT = {"__main__", "antigravity", "ensurepip", "idlelib", "test", "this", "tkinter", "turtledemo"}


def _import_all(name: str) -> None:
    """A run has no files, so whatever it may import must be imported while the sandbox is built."""
    if name.rpartition(".")[2] in _LEFT_OUT:
        return
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        module = importlib.import_module(name)
        for child in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
            _import_all(child.name)


class _Output(io.RawIOBase):
    written = 0

    def writable(self) -> bool:
        return True

    def write(self, data) -> int:
        if self.written >= _OUTPUT_BYTES:
            return len(data)
        count = os.write(1, data[:_OUTPUT_BYTES])
        self.written += count
        return count


class _Loop(asyncio.BaseEventLoop):
    """The stock loop wakes itself through a socket pair. With no sockets or threads, it only has to sleep."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self

    def select(self, timeout: float | None) -> tuple[()]:
        if timeout is None:
            raise RuntimeError("every task is waiting, and nothing can wake one")
        if timeout > 0:
            time.sleep(timeout)
        return ()

    def _process_events(self, events: object) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


class _TestProgram(unittest.TestProgram):
    """Exits only when a test fails, so that a result's own tests do not end the run before the checks."""

    def runTests(self) -> None:
        try:
            super().runTests()
        except SystemExit as stop:
            if stop.code:
                raise


def _settrace(function, real=sys.settrace) -> None:
    # doctest puts back the tracer that it found, which is none.
    if function is not None or sys.gettrace() is not None:
        real(function)


def start() -> types.ModuleType:
    """Undo what the build froze in, and return an empty `__main__`."""
    random.seed()
    os.environ.clear()
    sys.argv = ["main.py"]
    sys.stdin = io.StringIO()
    sys.stdout = sys.stderr = io.TextIOWrapper(_Output(), "utf-8", "backslashreplace", write_through=True)
    asyncio.events._set_running_loop(None)
    asyncio.set_event_loop(_Loop())
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = "main.py"
    return main


for _name in sorted(sys.stdlib_module_names):
    _import_all(_name)
site.setquit()
sys.settrace = _settrace
unittest.main = _TestProgram
asyncio.new_event_loop = asyncio.events.new_event_loop = _Loop
