from importlib import import_module

from django.apps import AppConfig


class PortalConfig(AppConfig):
    name = "portal"

    def ready(self) -> None:
        # Every process that sends a job needs the configured Celery app to be the default one.
        import_module("portal.celery")
