"""Tells a monitor that the portal is alive, since a dead portal cannot send an alert."""

import logging
import time
from threading import Thread

import httpx
from django.conf import settings

logger = logging.getLogger(__name__)

INTERVAL = 60


def ping() -> bool:
    """Fetch HEARTBEAT_URL once. True if the monitor took it."""
    try:
        httpx.get(settings.HEARTBEAT_URL, timeout=10, follow_redirects=True).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        # The error's own text holds the URL, which is a secret.
        logger.warning("The heartbeat was not taken: %s.", type(error).__name__)
        return False
    return True


class Heartbeat:
    """Call `beat` whenever all is well. It pings at most once a minute, and never blocks."""

    def __init__(self) -> None:
        self._next_at = time.monotonic()

    def beat(self) -> None:
        if settings.HEARTBEAT_URL and time.monotonic() >= self._next_at:
            self._next_at = time.monotonic() + INTERVAL
            Thread(target=ping, daemon=True).start()
