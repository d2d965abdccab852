"""The data folder: one `up` at a time, a secret key, and an up-to-date database."""

import fcntl
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError

from governance.problems.finding import is_disk_full
from portal.runtime.database import DatabaseSchema, migrate
from portal.runtime.supervisor.children import ServiceStopped, progress


def write_privately(file: Path, text: str) -> None:
    """Whole or not at all, and readable by this user alone."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(file)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "up.lock").open("w")
    except OSError as error:
        raise ImproperlyConfigured(f"{folder} cannot be the data folder: {error.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ImproperlyConfigured(
                f"Another portal is running on {folder}. Stop it, or choose another folder with --data."
            ) from None
        yield


def ensure_secret_key() -> None:
    try:
        settings.SECRET_KEY  # noqa: B018 - Django raises when it is empty
    except ImproperlyConfigured:
        settings.SECRET_KEY = secrets.token_urlsafe(48)
        write_privately(settings.SECRET_KEY_FILE, settings.SECRET_KEY)


def prepare() -> None:
    # Whatever the last run's messages were about is still due in the database.
    shutil.rmtree(settings.BROKER_DIR, ignore_errors=True)
    try:
        is_current = DatabaseSchema().is_current
    except OperationalError as error:
        cause = "The disk is full." if is_disk_full() else error
        raise ServiceStopped(f"The database cannot be opened: {cause}") from None
    if not is_current:
        progress("Preparing the database")
        migrate()
