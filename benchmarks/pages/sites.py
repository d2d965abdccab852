"""The real web server on a seeded history. Histories take minutes to make, so they are kept between runs."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from django.apps import apps
from django.conf import settings

from benchmarks.rig import EMBEDDED, services
from portal.checkout import ROOT
from portal.runtime.supervisor.children import python

# Not among the user's own files, which PostgreSQL may be unable to read.
KEPT = Path(tempfile.gettempdir()) / f"brainchain-portal-pages-{os.getuid()}"
SOURCES = ("benchmarks/pages/history.py", "tests/support/multiplying.py")


@dataclass(frozen=True)
class Site:
    port: int
    urls: dict[str, str]
    combined: dict[str, str]
    # Session cookies.
    poster: str
    staff: str
    counts: dict[str, int]


class Visitor:
    """One connection, kept open as a browser's is. It signs in only for a page that turns it away.

    It always sends a cookie, so that it never gets a page that was made for another request.
    """

    def __init__(self, site: Site) -> None:
        self.site, self.cookies = site, {"/me/": site.poster}
        self.connection = HTTPConnection("127.0.0.1", site.port, timeout=120)

    def open(self, url: str, encoding: str = "gzip") -> HTTPResponse:
        headers = {"Accept-Encoding": encoding, "Cookie": self.cookies.get(url, "visited=1")}
        try:
            self.connection.request("GET", url, headers=headers)
            return self.connection.getresponse()
        except ConnectionError:
            # The server closes a connection that has been idle.
            self.connection.close()
            self.connection.request("GET", url, headers=headers)
            return self.connection.getresponse()

    def status(self, url: str) -> int:
        with self.open(url) as response:
            response.read()
        if url not in self.cookies and response.status in (302, 401, 403):
            self.cookies[url] = self.site.staff
            return self.status(url)
        assert response.status < 500, f"{url} answered {response.status}"
        return response.status

    def length(self, url: str) -> int:
        self.status(url)
        with self.open(url, encoding="identity") as response:
            return len(response.read())

    def milliseconds(self, url: str) -> float:
        started = time.perf_counter()
        self.status(url)
        return 1_000 * (time.perf_counter() - started)


def _folder() -> Path:
    """A history is made again when a column, or the way that it is made, has changed."""
    columns = sorted(
        f"{model._meta.db_table}.{field.column}"
        for model in apps.get_models()
        for field in model._meta.concrete_fields
    )
    digest = hashlib.sha256(str(columns).encode() + b"".join((ROOT / each).read_bytes() for each in SOURCES))
    folder = KEPT / digest.hexdigest()[:12]
    for stale in set(KEPT.glob("*")) - {folder}:
        shutil.rmtree(stale)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _start(module: str, argument: object, database_url: str) -> subprocess.Popen[str]:
    env = os.environ | {"TEST_DATABASE_URL": database_url, "PYTHONPATH": str(ROOT)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(python(module, str(argument)), env=env, text=True, **pipes)


def _history(folder: Path, server: str | None, tasks: int) -> str:
    """Its database URL."""
    name = f"tasks_{tasks}"
    url = urlsplit(server)._replace(path=f"/{name}").geturl() if server else f"sqlite:///{folder}/{name}.db"
    if (finished := folder / f"finished-{'server' if server else 'file'}-{tasks}").exists():
        return url
    if server:
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {name}")
            connection.execute(f"CREATE DATABASE {name}")
    else:
        for file in folder.glob(f"{name}.db*"):
            file.unlink()
    with _start("benchmarks.pages.history", tasks, url) as making:
        making.communicate()
    assert making.returncode == 0, "the history could not be made"
    finished.touch()
    return url


@contextmanager
def histories(database: str, *sizes: int) -> Iterator[list[str]]:
    folder = _folder()
    with ExitStack() as stack:
        server = None
        if database != EMBEDDED:
            server = stack.enter_context(services(POSTGRES_DATA=str(folder / "postgres")))[
                "TEST_DATABASE_URL"
            ]
        yield [_history(folder, server, tasks) for tasks in sizes]


@contextmanager
def serving(database_url: str, network_file: Path) -> Iterator[Site]:
    """As `up` runs it, with the rate limits counted but out of reach."""
    env = os.environ | {
        "DJANGO_SETTINGS_MODULE": "portal.settings",
        "DATABASE_URL": database_url,
        "PORTAL_NETWORK": str(network_file),
        "SECRET_KEY": settings.SECRET_KEY,
        "RATE_LIMITS": ",".join(f"{name}={10**9}" for name in settings.RATE_LIMITS),
        "PYTHONPATH": str(ROOT),
    }
    with (
        _start("benchmarks.pages.listing", network_file, database_url) as lister,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        listing = json.loads(lister.stdout.readline())
        # gunicorn sets this too, but a connection that is made before it starts would wait 40 ms a reply.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        options = ("--config=python:portal.runtime.supervisor.gunicorn", f"--bind=fd://{listener.fileno()}")
        with subprocess.Popen(
            python("gunicorn", *options), env=env, stdin=subprocess.DEVNULL, pass_fds=[listener.fileno()]
        ) as server:
            try:
                yield Site(listener.getsockname()[1], **listing)
            finally:
                server.terminate()
