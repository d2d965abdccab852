"""The thread in which each of `follow`'s loops runs."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import connection

from decisions.backoff import backoff
from governance.chain.rpc import NodeError
from governance.mirror.fold import Gap

logger = logging.getLogger(__name__)

LONGEST_PAUSE = 10


class Loop(threading.Thread):
    """Takes a step every `interval` seconds, or at once when woken. After a failure it slows down."""

    def __init__(self, name: str, step: Callable[[], object], interval: float) -> None:
        super().__init__(name=name, daemon=True)
        self.step, self.interval, self.woken = step, interval, threading.Event()

    def run(self) -> None:
        failures = 0
        while True:
            self.woken.clear()
            try:
                self.step()
            except Exception as error:
                failures += 1
                expected = isinstance(error, NodeError | Gap)
                logger.warning(
                    "The %s loop failed: %s", self.name, error, exc_info=not expected and failures == 1
                )
                connection.close()
                time.sleep(backoff(failures, first=self.interval, longest=LONGEST_PAUSE))
            else:
                failures = 0
                self.woken.wait(self.interval)
