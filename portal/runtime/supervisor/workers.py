"""A Celery worker for each queue, and beat, forked from one process.

Forking after the imports costs their time and memory once instead of four times. Each worker makes a file
named after its queue, in the folder given as the argument, when it has begun to take jobs.
"""

import gc
import multiprocessing
import signal
import sys
import warnings
from multiprocessing.connection import wait
from pathlib import Path

import django
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.conf import settings
from django.db import connections

from portal.celery import app
from portal.runtime.supervisor.children import wait_for_release


def work(queue: str, threads: int, ready: Path) -> None:
    worker_ready.connect(lambda **details: (ready / queue).touch(), weak=False)
    # Its advice for root is to pass an option that `up` does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    worker = app.Worker(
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


def beat() -> None:
    app.Beat(quiet=True).run()


def main(ready: Path) -> None:
    django.setup()
    app.loader.import_default_modules()
    connections.close_all()
    # Otherwise the collector writes to every object, and each child ends up with its own copy.
    gc.freeze()
    wait_for_release()

    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=beat, name="Celery beat")]
    for queue, threads in settings.QUEUE_THREADS.items():
        processes.append(fork.Process(target=work, args=(queue, threads, ready), name=f"The {queue} worker"))
    for process in processes:
        process.start()

    signal.signal(signal.SIGTERM, lambda *details: sys.exit())
    try:
        ended = wait([process.sentinel for process in processes])
        sys.exit(f"{next(each.name for each in processes if each.sentinel in ended)} has stopped.")
    finally:
        for process in processes:
            process.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
