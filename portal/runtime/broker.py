"""Celery's broker when none is configured: a folder for each queue, a file for each message.

Kombu's own filesystem transport writes a message under its final name, so a worker that polls often can
take it half written. Here a message appears whole, by a rename.
"""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils import json

# Messages only wake workers, so a queue that nobody reads may lose the ones past this many.
MOST_WAITING = 5_000


class Channel(virtual.Channel):
    def _folder(self, queue: str) -> Path:
        transport: Any = self.connection
        return Path(transport.client.transport_options["folder"], queue)

    def _waiting(self, queue: str) -> list[str]:
        try:
            return [name for name in os.listdir(self._folder(queue)) if name.endswith(".json")]  # noqa: PTH208
        except FileNotFoundError:
            return []

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        if self._size(queue) >= MOST_WAITING:
            return
        draft = self._folder(queue) / f"{time.time_ns()}-{uuid.uuid4().hex}.draft"
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(json.dumps(message))
            draft.rename(draft.with_suffix(".json"))
        except OSError:
            # A full disk still takes empty files, and every poll would have to list them.
            draft.unlink(missing_ok=True)
            raise

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for name in sorted(self._waiting(queue)):
            file = self._folder(queue) / name
            # Of two workers that read the same file, only one can remove it.
            with suppress(FileNotFoundError):
                text = file.read_text()
                file.unlink()
                return json.loads(text)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._waiting(queue))

    def _purge(self, queue: str) -> int:
        names = self._waiting(queue)
        for name in names:
            (self._folder(queue) / name).unlink(missing_ok=True)
        return len(names)


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"
    polling_interval = 0.02

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        # A worker notices that it should stop only between two calls, and asks for two seconds each time.
        super().drain_events(connection, timeout=min(timeout or 0.2, 0.2))
