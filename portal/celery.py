import os

from celery import Celery
from celery.signals import setup_logging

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
