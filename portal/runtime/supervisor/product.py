"""The order in which the product starts and stops."""

import errno
import shutil
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from decisions.sandbox.build import is_built
from governance.chain.network import NetworkError, current_network
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import NodeError, RateLimited, node_for
from portal.runtime import rolling_backups
from portal.runtime.startup import Process, require_fit_to_start
from portal.runtime.supervisor import folder
from portal.runtime.supervisor.children import (
    FOLLOWER_SECRETS,
    WORKER_SECRETS,
    Children,
    Environment,
    progress,
    python,
    service,
)
from portal.runtime.supervisor.practice import practice_chain, practice_judge, start_sample_workers

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
PATIENCE_SECONDS = 30
# `Ready:` gives the mirror this long to catch up, which is enough for a restart, and no longer.
CATCH_UP_SECONDS = 2
BACKUP_CHECK_SECONDS = 30


def run(host: str, port: int, *, empty: bool, on_ready: Callable[[str], None]) -> None:
    """Returns when a signal has stopped the product, and raises `ServiceStopped` when a part of it has."""
    is_practice = settings.NETWORK == "practice"
    with _until_signalled(), ExitStack() as stack:
        stack.enter_context(folder.locked(settings.DATA_DIR))
        listener = stack.enter_context(_listen(host, port))
        url = _local_url(listener)
        environment = Environment({"PORTAL_DATA": str(settings.DATA_DIR.resolve())})
        portal_url = environment.export_unless_set("PORTAL_URL", url).rstrip("/")
        folder.ensure_secret_key()
        if not is_practice:
            # A key is opened, and checked, only by the child that signs with it.
            require_fit_to_start(*Process, opens_keys=False)
        has_node = is_practice or _reaches_node()
        folder.prepare()

        children = Children()
        stack.callback(children.stop)
        if not is_built() and (is_practice or current_network().operated):
            progress("Building the sandbox in the background")
            build = ["nice", *service("build_sandbox")]
            children.start("The sandbox build", build, environment.for_child(), essential=False)
        if is_practice:
            stack.enter_context(practice_judge(environment))
        # The services do their imports while the chain is made ready, and then wait to be released.
        workers_are_up = _start_services(children, environment, listener)
        if is_practice:
            stack.enter_context(practice_chain(children, environment, portal_url, empty=empty))
        children.release()

        _wait_for(children, "the Celery workers to reach their broker", workers_are_up)
        with _client_as_proxy(portal_url) as client:
            _wait_for(children, url, lambda: _health(client, url) in (200, 503))

            def is_level() -> bool:
                return _health(client, url) == 200

            if is_practice:
                _wait_for(children, "the mirror to reach the practice chain's head", is_level)
            elif has_node:
                children.wait_until(is_level, every=0.1, at_most=CATCH_UP_SECONDS)
        # No sooner: the last to leave SQLite deletes files that nobody could make again on a full disk.
        connection.close()
        if is_practice and not empty:
            start_sample_workers(children, environment, url)
        with suppress(OSError):
            # Its output may be on a full disk.
            on_ready(url)
        keeps_backups = not is_practice and current_network().operated
        while not children.wait_until(lambda: False, every=0.2, at_most=BACKUP_CHECK_SECONDS):
            if keeps_backups and rolling_backups.is_due():
                children.run(
                    "The backup", ["nice", *service("back_up")], environment.for_child(), essential=False
                )


def _reaches_node() -> bool:
    try:
        network = current_network()
        with priority(Priority.NORMAL, patience=CATCH_UP_SECONDS):
            node_for(network).require_chain(network.chain_id)
    except NetworkError as error:
        raise ImproperlyConfigured(str(error)) from None
    except RateLimited:
        return True
    except NodeError as error:
        progress(f"{error} Check the connection, or set RPC_URL. Starting with what is already mirrored")
        return False
    return True


@contextmanager
def _until_signalled() -> Iterator[None]:
    def stop(*details: object) -> None:
        # A second signal ends this process at once, and the children's lifelines end them.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    with suppress(KeyboardInterrupt):
        yield


def _listen(host: str, port: int) -> socket.socket:
    """Held from the start and handed to the web server, so that nobody can take the port meanwhile."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ImproperlyConfigured(
                f"Port {port} is taken. Stop what uses it, or choose another with --port."
            ) from None
        raise ImproperlyConfigured(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def _local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _start_services(
    children: Children, environment: Environment, listener: socket.socket
) -> Callable[[], bool]:
    """Start Celery, the web server and `follow`. Returns a test of whether every worker takes jobs."""
    ready = settings.DATA_DIR / "workers-ready"
    shutil.rmtree(ready, ignore_errors=True)
    ready.mkdir()
    workers = service("workers", str(ready))
    web = python(
        "gunicorn", "--config=python:portal.runtime.supervisor.gunicorn", f"--bind=fd://{listener.fileno()}"
    )
    follow = service("follow")
    children.start("Celery", workers, environment.for_child(WORKER_SECRETS))
    children.start("The web server", web, environment.for_child(), pass_fds=[listener.fileno()])
    children.start("The chain follower", follow, environment.for_child(FOLLOWER_SECRETS))
    return lambda: all((ready / queue).exists() for queue in settings.QUEUE_THREADS)


def _client_as_proxy(portal_url: str) -> httpx.Client:
    """An HTTP client whose requests look as they would from the proxy in front of a public portal."""
    public = urlsplit(portal_url)
    headers = {"Host": public.netloc, "X-Forwarded-Proto": public.scheme}
    return httpx.Client(headers=headers, timeout=5, trust_env=False)


def _health(client: httpx.Client, url: str) -> int | None:
    try:
        return client.get(f"{url}/health").status_code
    except httpx.TransportError:
        return None


def _wait_for(children: Children, what: str, condition: Callable[[], bool]) -> None:
    while not children.wait_until(condition, every=0.1, at_most=PATIENCE_SECONDS):
        progress(f"Still waiting for {what}")
