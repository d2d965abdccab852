"""Starts the sandbox's processes, keeps a few warm, and kills any that overruns."""

import atexit
import contextlib
import json
import os
import queue
import selectors
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from decisions.sandbox import limits
from decisions.sandbox.limits import SandboxFailure
from decisions.sandbox.stopwatch import TICK_SECONDS, Stopwatch

_ROOT = Path(__file__).resolve().parents[2]
_START_SECONDS = 60
_MAX_IDLE = 2


def python_command(module: str, function: str) -> list[str]:
    """Calls a function of this package in a Python that takes nothing from the environment or the folder."""
    call = f"import sys; sys.path.append({str(_ROOT)!r}); from {module} import {function}; {function}()"
    return [sys.executable, "-I", "-c", call]


@dataclass
class Reply:
    value: Any = None
    output: str = ""
    crash: str | None = None
    timed_out: bool = False


class Died(SandboxFailure):
    """The process ended by itself in the middle of a request, which may have been the cause."""


class _Process:
    def __init__(self) -> None:
        self.child = subprocess.Popen(
            python_command("decisions.sandbox.server", "serve"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A crash may quote the work, which must reach no log.
            stderr=subprocess.DEVNULL,
            env={},
            cwd="/",
            start_new_session=True,
        )
        self._unread = b""

    def ask(self, request: dict[str, Any]) -> Reply:
        assert self.child.stdin
        self.child.stdin.write(json.dumps(request).encode() + b"\n")
        self.child.stdin.flush()
        # Starting up is not the code's time.
        if self._receive(time.monotonic() + _START_SECONDS) is None:
            raise SandboxFailure(f"The sandbox did not start in {_START_SECONDS} seconds.")
        try:
            return self._reply(request["seconds"])
        except SandboxFailure as failure:
            # A host that is out of memory sends SIGKILL. The alarm rings when this process was held up.
            if self.child.returncode in (None, -signal.SIGKILL, -signal.SIGALRM):
                raise
            raise Died(str(failure)) from None

    def _reply(self, seconds: float) -> Reply:
        stopwatch, give_up_at = Stopwatch(self.child.pid), time.monotonic() + limits.WALL_SECONDS
        output = ""
        while True:
            if message := self._receive(time.monotonic() + TICK_SECONDS):
                if "output" not in message:
                    return Reply(output=output, **message)
                output += message["output"]
            if stopwatch.seconds_used() >= seconds:
                return Reply(output=output, timed_out=True)
            if time.monotonic() >= give_up_at:
                raise SandboxFailure(
                    f"The host is too busy: a run did not get its {seconds} seconds in {limits.WALL_SECONDS}."
                )

    def _receive(self, deadline: float) -> dict[str, Any] | None:
        assert self.child.stdout
        with selectors.DefaultSelector() as selector:
            selector.register(self.child.stdout, selectors.EVENT_READ)
            while b"\n" not in self._unread:
                if not selector.select(max(0, deadline - time.monotonic())):
                    return None
                if not (data := os.read(self.child.stdout.fileno(), 65536)):
                    raise SandboxFailure(f"The sandbox's process ended with status {self.child.wait()}.")
                self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        message: dict[str, Any] = json.loads(line)
        return message

    def stop(self) -> None:
        self.child.kill()
        with contextlib.suppress(OSError), self.child:
            pass


_idle: queue.LifoQueue[_Process] = queue.LifoQueue(_MAX_IDLE)


def ask(name: str, *arguments: Any, seconds: float, compiled: Path | None = None) -> Reply:
    """Call the harness in the `compiled` interpreter or, without one, a function of `schema`."""
    request = {"name": name, "arguments": arguments, "seconds": seconds, "compiled": str(compiled or "")}
    process, reusable = None, False
    try:
        process = _take()
        reply = process.ask(request)
        reusable = not (reply.timed_out or reply.crash)
        return reply
    except (OSError, ValueError) as error:
        raise SandboxFailure(f"The sandbox's process failed: {type(error).__name__}.") from error
    finally:
        if process:
            _put_back(process) if reusable else process.stop()


def _take() -> _Process:
    with contextlib.suppress(queue.Empty):
        while (process := _idle.get_nowait()).child.poll() is not None:
            process.stop()
        return process
    return _Process()


def _put_back(process: _Process) -> None:
    try:
        _idle.put_nowait(process)
    except queue.Full:
        process.stop()


@atexit.register
def stop_idle() -> None:
    with contextlib.suppress(queue.Empty):
        while True:
            _idle.get_nowait().stop()


def _forget_idle() -> None:
    """A forked worker must not share its parent's pipes."""
    global _idle
    _idle = queue.LifoQueue(_MAX_IDLE)


os.register_at_fork(after_in_child=_forget_idle)
