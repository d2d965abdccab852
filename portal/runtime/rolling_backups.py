"""The backups that an operated `up` makes by itself: one an hour, thinned to one a day as they age."""

import shutil
import time
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from governance.alerts import Severity, raise_alert
from governance.chain.units import DAY, HOUR
from portal.runtime.backup import back_up

INTERVAL = HOUR
HOURLY_KEPT, DAILY_KEPT = 3, 7
# A backup is not made unless the disk has this many times the size of the last one free.
HEADROOM = 3


def folder() -> Path:
    return Path(settings.DATA_DIR) / "backups"


def _newest_first() -> list[Path]:
    return sorted(folder().glob("portal-*.zip"), key=lambda file: file.stat().st_mtime, reverse=True)


def age_of_last() -> int | None:
    """In seconds. One that a wrong clock dated in the future counts as that old, so that another is made."""
    return next((int(abs(time.time() - file.stat().st_mtime)) for file in _newest_first()), None)


def is_due() -> bool:
    age = age_of_last()
    return age is None or age >= INTERVAL


def make() -> None:
    """Make a backup and delete those that it outdates. A failure is an alert, and deletes nothing."""
    try:
        folder().mkdir(mode=0o700, exist_ok=True)
        for unfinished in folder().glob(".backup-*"):
            shutil.rmtree(unfinished)
        needed = next((HEADROOM * file.stat().st_size for file in _newest_first()), 0)
        if shutil.disk_usage(folder()).free < needed:
            raise OSError(0, "The disk is nearly full")
        back_up(folder() / f"portal-{timezone.now():%Y-%m-%d-%H%M%S}.zip")
    except OSError as error:
        raise_alert(
            f"backup:{timezone.now():%F}",
            Severity.WARNING,
            "No backup could be made",
            f"{error.strerror}. Records and delivered work exist only in the database until one is.",
            "/status/",
        )
    else:
        _thin_out()


def _thin_out() -> None:
    backups = _newest_first()
    first_of_day = {file.stat().st_mtime // DAY: file for file in backups}
    kept = {*backups[:HOURLY_KEPT], *list(first_of_day.values())[:DAILY_KEPT]}
    for file in set(backups) - kept:
        file.unlink()
