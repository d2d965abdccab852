"""The web server's small share of the sandbox. A stranger's code must never take the threads that serve."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from portal.web.throttling import seconds_to_wait

AT_ONCE = 2
"""Runs in one web process, of which one client has at most one."""

_running: set[str] = set()
_lock = threading.Lock()


@contextmanager
def sandbox_slot(client: str) -> Iterator[bool]:
    """Whether the client may use the sandbox until the block ends. It never waits for a turn."""
    with _lock:
        if is_free := client not in _running and len(_running) < AT_ONCE:
            _running.add(client)
    try:
        yield is_free and not seconds_to_wait("preview", client)
    finally:
        if is_free:
            _running.remove(client)
