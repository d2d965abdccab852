"""`doctor`'s checks of the install itself: its folder, database, Redis, web settings and alerts.

A library's error may quote a URL with its password, so only its kind is shown.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection
from kombu import Connection

from governance.alerts.delivery import configured_channels
from governance.chain.rpc import LOOPBACK
from governance.chain.units import duration
from portal.runtime import rolling_backups
from portal.runtime.database import DatabaseSchema
from portal.runtime.doctor.findings import Finding, ok, problem, warning

PATIENCE = 5


def data_folder() -> Finding:
    folder = Path(settings.DATA_DIR).absolute()
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return ok("data folder", f"{folder} can be written.")
    return problem(
        "data folder", f"{folder} cannot be written.", "Choose another with --data or PORTAL_DATA."
    )


def database() -> Finding:
    name = "database"
    # Connecting would make the file.
    unopened = connection.vendor == "sqlite" and connection.connection is None
    if unopened and not Path(connection.settings_dict["NAME"]).exists():
        return warning(name, "There is no database yet.", "Run `up`, which makes it.")
    try:
        is_current = DatabaseSchema().is_current
    except DatabaseError as error:
        fix = "Check DATABASE_URL's host, name, user and password, and that the server runs."
        return problem(name, f"It cannot be opened ({type(error).__name__}).", fix)
    if not is_current:
        return problem(name, "Its tables are missing, or older than this version.", "Run `migrate` or `up`.")
    return ok(name, f"{connection.display_name} answers, and its tables are up to date.")


def cache() -> Finding:
    if not settings.CACHE_URL:
        return ok("cache", "None is set, which serves one machine.")
    from redis import Redis, RedisError

    try:
        with Redis.from_url(
            settings.CACHE_URL, socket_connect_timeout=PATIENCE, socket_timeout=PATIENCE
        ) as redis:
            redis.ping()
    except (RedisError, ValueError) as error:
        fix = "Check CACHE_URL, as in redis://host:6379/0, and that the server runs."
        return problem("cache", f"Redis does not answer ({type(error).__name__}).", fix)
    return ok("cache", "Redis answers.")


def broker() -> Finding:
    if settings.CELERY_BROKER_URL.startswith("filesystem:"):
        return ok("broker", "Celery uses files in the data folder, which serves one machine.")
    try:
        options = settings.CELERY_BROKER_TRANSPORT_OPTIONS
        with Connection(
            settings.CELERY_BROKER_URL, connect_timeout=PATIENCE, transport_options=options
        ) as link:
            link.ensure_connection(max_retries=0)
    except Exception as error:  # Each transport has its own errors.
        fix = "Check BROKER_URL, as in redis://host:6379/0, and that the server runs."
        return problem("broker", f"It does not answer ({type(error).__name__}).", fix)
    return ok("broker", "It answers.")


def web() -> Iterator[Finding]:
    name, address = "address", urlsplit(settings.PORTAL_URL)
    if address.path:
        yield problem(
            name, "PORTAL_URL is not a plain address.", "Write it as in https://portal.example.org."
        )
        return
    if address.scheme == "http" and address.hostname not in LOOPBACK:
        fix = "Serve it over https, and set PORTAL_URL to that."
        yield problem(name, "Sign-ins travel in the clear, and no verifier fetches records over http.", fix)
    if settings.DEBUG:
        yield warning("debug", "DEBUG shows settings and code to anyone who meets an error.", "Unset DEBUG.")
    try:
        status = httpx.get(f"{settings.PORTAL_URL}/health", timeout=PATIENCE, trust_env=False).status_code
    except (httpx.HTTPError, httpx.InvalidURL):
        status = None
    if status == 200:
        yield ok(name, f"{settings.PORTAL_URL}/health answers.")
    else:
        answer = f"answers {status}" if status else "does not answer"
        fix = "Start the portal with `up`. If it runs at another address, set PORTAL_URL to that."
        yield warning(name, f"{settings.PORTAL_URL}/health {answer}.", fix)


def backups() -> Finding:
    age, folder = rolling_backups.age_of_last(), rolling_backups.folder()
    fix = "`up` makes one every hour. Under the Procfile, run `backup` on a schedule of your own."
    if age is None:
        return warning("backups", f"There is none in {folder}.", fix)
    sentence = f"The last in {folder} is {duration(age, parts=1)} old."
    return (
        ok("backups", sentence) if age < 3 * rolling_backups.INTERVAL else warning("backups", sentence, fix)
    )


def secret_key() -> Finding:
    try:
        length = len(settings.SECRET_KEY)
    except ImproperlyConfigured:
        return warning("secret key", "There is none yet.", "Run `up`, which makes one, or set SECRET_KEY.")
    if length < 32:
        return problem(
            "secret key", "It is short enough to guess.", "Set SECRET_KEY to 50 random characters."
        )
    return ok("secret key", "It is set.")


def alerts(*, practice: bool) -> Iterator[Finding]:
    try:
        count = len(configured_channels())
    except ImproperlyConfigured as error:
        yield problem("alerts", str(error), "Write each as an Apprise URL.")
    else:
        if count:
            yield ok("alerts", f"{count} of ALERT_URLS can be used. `test_alert` sends to each.")
        elif practice:
            yield ok("alerts", "They are only stored and logged, which serves for practice.")
        else:
            yield warning("alerts", "Nobody hears of a queued change or a mismatch.", "Set ALERT_URLS.")
    if settings.HEARTBEAT_URL:
        yield ok(
            "heartbeat", "It is set. It is not tried here, since that would tell the monitor all is well."
        )
    elif not practice:
        yield warning(
            "heartbeat", "If the portal dies, nothing will say so.", "Set HEARTBEAT_URL to a monitor's."
        )
