"""What each child process of `up` runs: `python -m portal.runtime.supervisor.services NAME [ARGUMENT]`.

Each imports only what it needs, after Django is set up. The web server is gunicorn's own program.
"""

import gc
import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from multiprocessing.connection import wait
from pathlib import Path

import django
from celery import current_app
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.conf import settings
from django.core.management import ManagementUtility
from django.db import connections

from governance.chain.network import current_network
from portal.runtime.supervisor.children import wait_for_release


def _run_worker(queue: str, threads: int, ready: Path) -> None:
    worker_ready.connect(lambda **details: (ready / queue).touch(), weak=False)
    # Its advice for root is to pass an option that `up` does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    worker = current_app.Worker(
        hostname=f"{queue}@localhost",
        queues=[queue],
        concurrency=threads,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def _run_beat() -> None:
    current_app.Beat(quiet=True).run()


def workers(folder: str) -> None:
    """A Celery worker for each queue, and beat. They are forked after the imports, which are then paid once.

    Each worker makes a file named after its queue, in the folder, when it has begun to take jobs.
    """
    ready = Path(folder)
    current_app.loader.import_default_modules()
    connections.close_all()
    # Otherwise the collector writes to every object, and each child ends up with its own copy.
    gc.freeze()
    wait_for_release()

    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=_run_beat, name="Celery beat")]
    for queue, threads in settings.QUEUE_THREADS.items():
        processes.append(
            fork.Process(target=_run_worker, args=(queue, threads, ready), name=f"The {queue} worker")
        )
    for process in processes:
        process.start()

    signal.signal(signal.SIGTERM, lambda *details: sys.exit())
    try:
        ended = wait([process.sentinel for process in processes])
        sys.exit(f"{next(each.name for each in processes if each.sentinel in ended)} has stopped.")
    finally:
        for process in processes:
            process.terminate()


def follow() -> None:
    """The `follow` command, held back after its imports until the chain is ready."""
    utility = ManagementUtility(["brainchain-portal", "follow"])
    command = utility.fetch_command("follow")
    wait_for_release()
    command.run_from_argv(utility.argv)


def build_sandbox() -> None:
    """Builds the sandbox ahead of the first delivery that needs it."""
    from decisions.sandbox.build import ensure_built
    from decisions.sandbox.limits import SandboxFailure

    try:
        ensure_built()
    except SandboxFailure as failure:
        sys.exit(str(failure))


def back_up() -> None:
    from portal.runtime.rolling_backups import make

    make()


def sample_history() -> None:
    from portal.practice.history.scenes import make_history

    make_history(current_network())


def sample_workers(portal_url: str) -> None:
    from portal.practice.workers import run

    run(current_network(), portal_url, threading.Event())


if __name__ == "__main__":
    django.setup()
    services: list[Callable[..., None]] = [
        workers,
        follow,
        build_sandbox,
        back_up,
        sample_history,
        sample_workers,
    ]
    {each.__name__: each for each in services}[sys.argv[1]](*sys.argv[2:])
