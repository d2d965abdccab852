"""gunicorn's settings under `up`. WEB_CONCURRENCY, which it reads itself, sets the number of processes."""

from django.conf import settings
from django.db import connections

from portal.runtime.supervisor.children import wait_for_release

wsgi_app = "portal.asgi:application"
worker_class = "portal.serving.worker.Worker"
preload_app = True
graceful_timeout = 3
loglevel = "warning"
# Its default path is the same for every portal that a user runs.
control_socket_disable = True
# For an empty, nameless file. Python finds its default folder by writing to it, which fails on a full disk.
worker_tmp_dir = str(settings.DATA_DIR)


def when_ready(server: object) -> None:
    connections.close_all()
    wait_for_release()
