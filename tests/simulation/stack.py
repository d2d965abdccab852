"""The product's processes as the Procfile names them, on a PostgreSQL and a Redis of their own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from portal.checkout import ROOT

SITE = Path(__file__).with_name("site")
# PostgreSQL refuses to run as root.
POSTGRES_USER = "postgres" if os.geteuid() == 0 else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgres_tool(name):
    """Debian keeps the server's programs off PATH."""
    return max(map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), default=shutil.which(name))


class Process:
    """A program that can be crashed and started again. All its lives write to one log."""

    def __init__(self, name, command, folder, *, crash_with=signal.SIGKILL, **options):
        self.name, self.command, self.crash_with, self.options = name, command, crash_with, options
        self.log = folder / f"{name}.log"
        self.child, self.own_exits = None, 0
        self._log_size, self._lock = 0, threading.Lock()

    def keep_running(self):
        with self._lock:
            if self.child and self.child.poll() is None:
                return
            self.own_exits += self.child is not None
            with self.log.open("ab") as log:
                self._log_size = log.tell()
                self.child = subprocess.Popen(
                    self.command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **self.options,
                )

    @property
    def has_spoken(self):
        return self.child is not None and self.log.stat().st_size > self._log_size

    def family(self):
        with suppress(psutil.NoSuchProcess):
            if child := self.child:
                return [parent := psutil.Process(child.pid), *parent.children(recursive=True)]
        return []

    def crash(self):
        """With its children. False if it was not running."""
        with self._lock:
            child, self.child = self.child, None
            if child:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, self.crash_with)
                child.wait()
            return child is not None


def postgres(folder, port):
    data = folder / "postgres"
    data.mkdir()
    if POSTGRES_USER:
        folder.chmod(0o755)
        shutil.chown(data, POSTGRES_USER)
    options = {"user": POSTGRES_USER, "cwd": "/"}
    settings = ("-U", "portal", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
    subprocess.run([postgres_tool("initdb"), data, *settings], check=True, capture_output=True, **options)
    # Only processes crash here, and never the machine, so nothing needs to reach the disk.
    flags = ("-h", "127.0.0.1", "-p", str(port), "-k", "", "-N", "200", "-F")
    command = [postgres_tool("postgres"), "-D", data, *flags]
    # It stops at once with no checkpoint, and recovers from its log at the next start.
    return Process("postgres", command, folder, crash_with=signal.SIGQUIT, **options)


def redis(folder, port):
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    return Process("redis", command, folder, cwd=folder)


def from_procfile(name, folder, env):
    """`name` is a line of the Procfile, and may end in a number, as in `brain.2`."""
    lines = dict(line.split(": ", 1) for line in (ROOT / "Procfile").read_text().splitlines())
    command = lines[name.partition(".")[0]].replace("0.0.0.0", "127.0.0.1")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = env | {"PATH": path, "PYTHONPATH": os.pathsep.join(map(str, (SITE, ROOT))), "PYTHONUNBUFFERED": "1"}
    return Process(name, ["sh", "-c", f"exec {command}"], folder, cwd=ROOT, env=env)
