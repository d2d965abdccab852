"""The child processes of `up`. None can outlive it, and each is told only the secrets that it needs."""

import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from portal.checkout import IS_CHECKOUT, ROOT

GRACE_SECONDS = 8
# Leads the child's process group and reads a pipe that only we hold. The pipe closes however we end,
# kill -9 included, and the whole group goes with it. This needs nothing that macOS lacks.
LIFELINE = ("/bin/sh", "-c", "read line; kill -s KILL 0")


def wait_for_release() -> None:
    """Called by a child that has done its imports, and must not see the chain while it is being restored."""
    sys.stdin.read()


class ServiceStopped(Exception):
    """Something that the product needs has stopped. The message is for the user."""


@dataclass(frozen=True)
class Child:
    name: str
    process: subprocess.Popen[bytes]
    lifeline: subprocess.Popen[bytes]
    essential: bool

    def release(self) -> None:
        if self.process.stdin:
            self.process.stdin.close()

    def ending(self) -> str:
        code = self.process.returncode
        return f"{self.name} " + (f"was killed by signal {-code}" if code < 0 else f"exited with code {code}")


class Children:
    """Starts, watches and stops the child processes."""

    def __init__(self) -> None:
        self._children: list[Child] = []
        self._threads: list[threading.Thread] = []

    def start(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        *,
        essential: bool = True,
        pass_fds: Sequence[int] = (),
    ) -> Child:
        """The product stops when an essential child does."""
        lifeline = subprocess.Popen(LIFELINE, stdin=subprocess.PIPE, env={}, process_group=0)
        # Standard output is kept for the `Ready:` line.
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=2,
            env=environment,
            pass_fds=pass_fds,
            process_group=lifeline.pid,
        )
        self._children.append(Child(name, process, lifeline, essential))
        return self._children[-1]

    def release(self) -> None:
        for child in self._children:
            child.release()

    def watch(self, thread: threading.Thread) -> None:
        self._threads.append(thread)

    def wait_until(
        self, condition: Callable[[], object], every: float = 0.02, at_most: float = math.inf
    ) -> bool:
        """False if `at_most` seconds pass first. Raises `ServiceStopped` if an essential part stops."""
        deadline = time.monotonic() + at_most
        while time.monotonic() < deadline:
            for child in self._children:
                if child.process.poll() is not None and child.essential:
                    raise ServiceStopped(f"{child.ending()}, so everything has been stopped.")
            for thread in self._threads:
                if not thread.is_alive():
                    raise ServiceStopped(f"{thread.name} failed, so everything has been stopped.")
            if condition():
                return True
            time.sleep(every)
        return False

    def run(
        self, name: str, command: Sequence[str], environment: Mapping[str, str], *, essential: bool = True
    ) -> None:
        """Run a child to its end, watching the others meanwhile."""
        child = self.start(name, command, environment, essential=False)
        self.wait_until(lambda: child.process.poll() is not None)
        self.stop(but=[each for each in self._children if each is not child])
        if child.process.returncode and essential:
            raise ServiceStopped(f"{child.ending()}, so everything has been stopped.")

    def stop(self, *, but: Sequence[Child] = ()) -> None:
        stopping = [child for child in self._children if child not in but]
        self._children = [child for child in self._children if child in but]
        for child in stopping:
            child.process.terminate()
            child.release()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in stopping:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))
            child.lifeline.communicate()
            child.process.kill()
            child.process.wait()


# Each prefix covers the keystore's variable and its password's.
WORKER_SECRETS = ("BRAIN_KEYSTORE", "HOUSE_KEYSTORE")
FOLLOWER_SECRETS = ("WATCHER_KEYSTORE",)
# Only `up` may name a practice judge, and only for the practice network.
NEVER_INHERITED = (*WORKER_SECRETS, *FOLLOWER_SECRETS, "KEYSTORE_PASSWORD", "PRACTICE_JUDGE_URL")


def python(module: str, *arguments: str) -> list[str]:
    """With -P, nothing in the user's current folder can stand in for one of our modules."""
    return [sys.executable, "-P", "-m", module, *arguments]


def service(name: str, *arguments: str) -> list[str]:
    """The command that runs one function of `services.py`."""
    return python("portal.runtime.supervisor.services", name, *arguments)


def progress(line: str) -> None:
    """The log may be on a full disk, which is no reason to leave the timelock unguarded."""
    with suppress(OSError):
        print(f"{line}...", file=sys.stderr, flush=True)


@dataclass
class Environment:
    """What children inherit. A keystore and its password reach only the process that signs with it."""

    exported: dict[str, str] = field(default_factory=dict)

    def export_unless_set(self, name: str, value: str) -> str:
        self.exported[name] = os.environ.get(name) or value
        return self.exported[name]

    def for_child(self, secrets: tuple[str, ...] = ()) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(secrets) or not name.startswith(NEVER_INHERITED)
        }
        # On macOS a forked process otherwise aborts when it first looks up the system's proxies.
        fixed = {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES", "PYTHONUNBUFFERED": "1"}
        if IS_CHECKOUT:
            fixed["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), inherited.get("PYTHONPATH")]))
        return inherited | fixed | self.exported
