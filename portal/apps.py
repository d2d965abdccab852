import sys
from contextlib import suppress
from importlib import import_module

from django.apps import AppConfig


def _keep_the_recursion_limit() -> None:
    """py_ecc, which eth_account imports where it is installed, raises the limit to 100,000.

    Deeply nested JSON would then overflow the C stack and kill the process, instead of raising an error.
    """
    limit = sys.getrecursionlimit()
    with suppress(ModuleNotFoundError):
        import_module("py_ecc")
    sys.setrecursionlimit(limit)


class PortalConfig(AppConfig):
    name = "portal"

    def ready(self) -> None:
        _keep_the_recursion_limit()
        # Every process that sends a job needs the configured Celery app to be the default one.
        import_module("portal.celery")
