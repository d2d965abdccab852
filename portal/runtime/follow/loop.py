"""The thread in which each of `follow`'s loops runs."""

import logging
import math
import threading
import time
from collections.abc import Callable

from django.db import connection

from decisions.backoff import backoff
from governance.chain.rpc import NodeError
from governance.mirror.fold import Gap

logger = logging.getLogger(__name__)

LONGEST_PAUSE = 10
# While the chain is busy, a loop that can wait rests this many times as long as it computed, up to a limit.
REST_RATIO, LONGEST_REST = 9, 2
# In seconds: how long an event makes the chain busy, and the least between two such steps meanwhile.
BUSY_FOR, BUSY_PERIOD = 1, 0.5


class Loop(threading.Thread):
    """Takes a step every `interval` seconds, or at once when woken. After a failure it slows down.

    The loops share one interpreter. One that `can_wait` leaves most of it to the others while events arrive.
    """

    mirror_changed_at = -math.inf

    def __init__(
        self, name: str, step: Callable[[], object], interval: float, *, can_wait: bool = False
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.step, self.interval, self.woken = step, interval, threading.Event()
        self.can_wait = can_wait

    def run(self) -> None:
        failures = 0
        while True:
            self.woken.clear()
            began, cpu_before = time.monotonic(), time.thread_time()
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
                if self.can_wait and time.monotonic() < Loop.mirror_changed_at + BUSY_FOR:
                    rest = min(REST_RATIO * (time.thread_time() - cpu_before), LONGEST_REST)
                    time.sleep(max(rest, began + BUSY_PERIOD - time.monotonic()))
