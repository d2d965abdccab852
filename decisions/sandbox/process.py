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
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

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


@dataclass(frozen=True)
class CodeFailure:
    """One thing that went wrong in a run."""

    error: str
    test: str = ""
    # Whether the checks had reached for the work by then.
    touched: bool = True
    # What the checks themselves do wrong, if that is the cause, as in "do not compile".
    flaw: str | None = None


@dataclass(frozen=True)
class _Event:
    """One line from the sandbox's process. It has the fields of `SandboxReply`, and the clock's."""

    output: str = ""
    blocks: list[str | None] | None = None
    testing: str | None = None
    failure: CodeFailure | None = None
    flaw: str | None = None
    crash: str | None = None
    bug: str | None = None
    crossing: float = 0
    touched: bool = False
    finished: bool = False
    busy: bool = False
    done: bool = False


@dataclass
class SandboxReply:
    """What a request came to, or had come to when it was stopped."""

    output: str = ""
    # For each block of the work, None or why it was left out.
    blocks: list[str | None] | None = None
    # The last test that was begun.
    testing: str = ""
    failures: list[CodeFailure] = field(default_factory=list)
    flaw: str | None = None
    crash: str | None = None
    touched: bool = False
    finished: bool = False
    timed_out: bool = False
    # Whether it spent much of its time waiting for the CPU, which the code's own clocks cannot tell.
    starved: bool = False
    reusable: bool = True

    @property
    def passed(self) -> bool:
        return self.finished and not self.failures

    def add(self, event: _Event) -> None:
        self.output += event.output[: limits.OUTPUT_CHARACTERS - len(self.output)]
        self.blocks = self.blocks if event.blocks is None else event.blocks
        self.testing = event.testing or self.testing
        if event.failure and len(self.failures) < limits.FAILED_TESTS:
            self.failures.append(event.failure)
        self.flaw, self.crash = self.flaw or event.flaw, self.crash or event.crash
        self.touched |= event.touched
        self.finished |= event.finished
        self.reusable &= not (event.busy or event.crash)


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
            process_group=0,
        )
        self._unread = b""

    def ask(self, request: dict[str, Any], wall_seconds: float) -> SandboxReply:
        assert self.child.stdin
        self.child.stdin.write(json.dumps(request).encode() + b"\n")
        self.child.stdin.flush()
        # Starting up is not the code's time.
        if self._receive(time.monotonic() + _START_SECONDS) is None:
            raise SandboxFailure(f"The sandbox did not start in {_START_SECONDS} seconds.")
        try:
            return self._reply(request["seconds"], wall_seconds)
        except SandboxFailure as failure:
            # A host that is out of memory sends SIGKILL. The alarm rings when this process was held up.
            if self.child.returncode in (None, -signal.SIGKILL, -signal.SIGALRM):
                raise
            raise Died(str(failure)) from None

    def _reply(self, seconds: float, wall_seconds: float) -> SandboxReply:
        stopwatch, give_up_at = Stopwatch(self.child.pid), time.monotonic() + wall_seconds
        reply, crossing = SandboxReply(), 0.0
        while True:
            if event := self._receive(time.monotonic() + TICK_SECONDS):
                if event.bug:
                    raise SandboxFailure(f"The sandbox's harness failed with {event.bug[:50]}.")
                reply.add(event)
                if event.done:
                    reply.starved = stopwatch.is_starved()
                    return reply
                crossing = max(crossing, min(event.crossing, limits.CROSSING_SECONDS))
            if stopwatch.seconds_used(taking_turns=crossing > 0) >= seconds + crossing:
                reply.timed_out, reply.reusable = not reply.finished, False
                return reply
            if time.monotonic() >= give_up_at:
                raise SandboxFailure(
                    f"The host is too busy, or the run too long, to end in {wall_seconds} seconds."
                )

    def _receive(self, deadline: float) -> _Event | None:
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
        try:
            return msgspec.convert(json.loads(line), _Event)
        except (msgspec.ValidationError, UnicodeError):
            # Checks can write to the channel that their harness reports on.
            return _Event()

    def stop(self) -> None:
        self.child.kill()
        with contextlib.suppress(OSError), self.child:
            pass


_idle: queue.LifoQueue[_Process] = queue.LifoQueue(_MAX_IDLE)


def ask(request: dict[str, Any], wall_seconds: float) -> SandboxReply:
    """Send a request, as `server` describes it, to a process of the sandbox."""
    process, reusable = None, False
    try:
        process = _take()
        reply = process.ask(request, wall_seconds)
        reusable = reply.reusable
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
