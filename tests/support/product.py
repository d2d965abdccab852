"""The real product, started by `up` as a user would start it."""

import os
import re
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil

from portal.checkout import ROOT

CHECKOUT_COMMAND = (sys.executable, str(ROOT / "manage.py"))
# The test settings put these into this process's environment.
TEST_ONLY = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "PORTAL_DATA")


def wait_for(condition, seconds=60, every=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} was still false after {seconds} s")
        time.sleep(every)
    return value


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Product:
    """One data folder, which can be started, stopped, killed and started again."""

    def __init__(self, folder, *, env=None, empty=True, network=None, command=CHECKOUT_COMMAND):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self.env = {name: value for name, value in os.environ.items() if name not in TEST_ONLY}
        self.env |= {name: str(value) for name, value in (env or {}).items()}
        self.env["PORTAL_DATA"] = str(self.data)
        if network:
            self.env["PORTAL_NETWORK"] = str(network)
        self.command = list(command)
        self.empty = empty
        self.port = 0
        self.url = None
        self.process = None

    @property
    def log(self):
        """Everything printed since the last start."""
        return (self.folder / "up.log").read_text()

    def launch(self):
        """Start without waiting. A restart takes the same port."""
        arguments = [*self.command, "up", "--port", str(self.port), *(["--empty"] if self.empty else [])]
        with (self.folder / "up.log").open("w") as log:
            self.process = subprocess.Popen(arguments, cwd=self.folder, env=self.env, stdout=log, stderr=log)
        return self

    def wait_until_ready(self, seconds=240):
        def ready_line():
            assert self.process.poll() is None, f"`up` exited with {self.process.returncode}:\n{self.log}"
            return re.search(r"^Ready: (\S+)\n", self.log, re.MULTILINE)

        try:
            self.url = wait_for(ready_line, seconds)[1]
        except TimeoutError:
            raise TimeoutError(f"`up` was not ready in {seconds} s:\n{self.log}") from None
        self.port = self.port or urlsplit(self.url).port
        return self

    def start(self):
        return self.launch().wait_until_ready()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, word):
        """The child of `up` that has this word in its command line."""
        children = filter(is_alive, psutil.Process(self.process.pid).children())
        return next(child for child in children if word in " ".join(child.cmdline()))

    def stop(self, how=signal.SIGTERM):
        """Signal `up` alone, see that nothing outlives it, and give its exit code."""
        if self.process.poll() is None:
            descendants = self.descendants()
            self.process.send_signal(how)
            try:
                self.process.wait(60)
            finally:
                self.process.kill()
            wait_for(lambda: not any(map(is_alive, descendants)))
        return self.process.returncode

    def kill(self):
        return self.stop(signal.SIGKILL)

    def get(self, path, **options):
        return httpx.get(self.url + path, **{"timeout": 60, "trust_env": False, **options})

    def run(self, *arguments, **options):
        """Run another command on the same data."""
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            **{"cwd": self.folder, "env": self.env, "capture_output": True, "text": True, **options},
        )


@contextmanager
def own_database(server_url):
    import psycopg

    name = f"product_{uuid.uuid4().hex}"
    server = urlsplit(server_url)

    def administer(statement):
        with psycopg.connect(server._replace(path="/postgres").geturl(), autocommit=True) as connection:
            connection.execute(statement)

    administer(f"CREATE DATABASE {name}")
    try:
        yield server._replace(path=f"/{name}").geturl()
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def own_redis(server_url):
    """Leases one of the server's numbered databases, from the top down."""
    import redis

    with redis.Redis.from_url(server_url) as leases:
        numbers = range(int(leases.config_get("databases")["databases"]) - 1, 0, -1)
        number = next(each for each in numbers if leases.set(f"lease:{each}", 1, nx=True, ex=6 * 3600))
        url = urlsplit(server_url)._replace(path=f"/{number}").geturl()
        try:
            with redis.Redis.from_url(url) as own:
                own.flushdb()
            yield url
        finally:
            leases.delete(f"lease:{number}")


@contextmanager
def stopped_product(folder, *, env=None, embedded=False, **options):
    """Uses TEST_DATABASE_URL and TEST_REDIS_URL where they are set, unless `embedded`."""
    with ExitStack() as stack:
        services = {}
        if not embedded and (server := os.environ.get("TEST_DATABASE_URL")):
            services["DATABASE_URL"] = stack.enter_context(own_database(server))
        if not embedded and (server := os.environ.get("TEST_REDIS_URL")):
            services["BROKER_URL"] = services["CACHE_URL"] = stack.enter_context(own_redis(server))
        product = Product(folder, env=services | (env or {}), **options)
        try:
            yield product
        finally:
            if product.process:
                product.stop()
                # pytest shows this when the test has failed.
                print(product.log)


@contextmanager
def running_product(folder, **options):
    with stopped_product(folder, **options) as product:
        yield product.start()
