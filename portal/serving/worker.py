"""gunicorn's worker class. It is imported before Django is set up."""

import asyncio
import math
from collections import Counter
from typing import ClassVar

import h11
from django.conf import settings
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn_worker import UvicornWorker

from portal.web.addresses import client_at

CONNECTIONS_EACH = 256
"""From one client to one process, which may be allowed only 1,024 open files."""
PATIENCE_SECONDS = 30
"""For a request's headers, and then for each piece that a client sends or reads."""


class LimitedConnection(H11Protocol):
    """uvicorn by itself takes any number of connections, and waits for a request's headers for ever."""

    open_by_client: ClassVar[Counter[str]] = Counter()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._peer = client_at(self.client[0] if self.client else "")
        self.open_by_client[self._peer] += 1
        self._timer = self.loop.call_later(PATIENCE_SECONDS, self._drop_if_stalled, None)
        # Behind a proxy, every connection is the proxy's.
        if self.open_by_client[self._peer] > CONNECTIONS_EACH and not settings.PROXY_COUNT:
            transport.abort()

    def _drop_if_stalled(self, earlier_request: object) -> None:
        if self.cycle is earlier_request and self.conn.their_state is h11.IDLE:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(PATIENCE_SECONDS, self._drop_if_stalled, self.cycle)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self.open_by_client[self._peer] -= 1
        if not self.open_by_client[self._peer]:
            del self.open_by_client[self._peer]
        super().connection_lost(exc)


class Worker(UvicornWorker):  # type: ignore[misc]
    # Django reads the proxy's headers, as PROXY_COUNT and PORTAL_URL say.
    CONFIG_KWARGS = {
        "loop": "asyncio",
        "http": LimitedConnection,
        "ws": "none",
        "lifespan": "off",
        "proxy_headers": False,
        "server_header": False,
        # Signs of life go out each second. uvicorn would space them by the plain clock, so that gunicorn
        # killed the worker, with its requests, whenever that was set back.
        "timeout_notify": -math.inf,
    }
