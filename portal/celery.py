"""The Celery app, and what its workers do as they start."""

import os
import sys
from importlib import import_module
from typing import Any

from celery import Celery
from celery.signals import setup_logging, task_prerun, worker_init, worker_ready
from django.core.exceptions import ImproperlyConfigured
from django.db import close_old_connections

from portal import collector

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
# Django's checks import every page, which a worker never serves.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("portal")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["decisions", "governance", "portal", "portal.operator"], related_name="jobs")
app.set_default()


@setup_logging.connect
def keep_django_logging(**kwargs: object) -> None:
    """Celery replaces the LOGGING setting with its own unless something listens here."""


@worker_init.connect
def refuse_to_start_unfit(sender: Any, **kwargs: object) -> None:
    from portal.runtime.startup import Process, require_fit_to_start

    is_brain = "brain" in sender.app.amqp.queues.consume_from
    try:
        require_fit_to_start(Process.BRAIN if is_brain else Process.OTHER_WORKER)
    except ImproperlyConfigured as error:
        # Celery would log any other exception, and carry on.
        sys.exit(str(error))
    if is_brain:
        # Otherwise the first decision waits most of a second for them.
        for module in ("governance.brain.worker", "governance.chain.provider", "eth_account"):
            import_module(module)


@worker_ready.connect
def tune_garbage_collection(**kwargs: object) -> None:
    collector.collect_less_often()


@task_prerun.connect
def check_the_connection(task: Any, **kwargs: object) -> None:
    """As Django does before a request."""
    if not task.request.is_eager:
        close_old_connections()
