"""The chain's time between blocks, which a wrong clock on this machine must not disturb."""

import threading
import time

from governance.chain.blocks import Block

# In seconds. A clock that is off by less is taken to be right.
TOLERANCE = 60
# A block that was not there this long ago shows the present time.
FRESH_WITHIN = 20


class ChainClock:
    """Learns from a node's newest blocks how far this machine's clock is off. Threads may share it.

    A fresh block settles the matter. Without one, as on an idle chain, a jump of the clock may be a mistake
    or its correction. The earlier of the two times is then used, since being late only delays a refund, and
    being early would cut someone's time short.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._error, self._is_certain = 0.0, False
        self._read_at = time.time(), time.monotonic()
        self._head, self._head_seen_at = -1, 0.0

    def observe(self, head: Block) -> None:
        with self._lock:
            self._follow_jumps()
            plain, steady = self._read_at
            is_fresh = head.number > self._head >= 0 and steady - self._head_seen_at < FRESH_WITHIN
            if is_fresh or head.timestamp > plain + self._error + TOLERANCE:
                self._error, self._is_certain = head.timestamp - plain, True
            self._head, self._head_seen_at = max(head.number, self._head), steady

    @property
    def offset(self) -> int:
        """The seconds to add to this machine's clock."""
        with self._lock:
            self._follow_jumps()
            error = self._error if self._is_certain else min(self._error, 0)
        return round(error) if abs(error) > TOLERANCE else 0

    def _follow_jumps(self) -> None:
        (plain, steady), self._read_at = self._read_at, (time.time(), time.monotonic())
        jump = self._read_at[0] - plain - max(self._read_at[1] - steady, 0)
        if abs(jump) > TOLERANCE:
            self._error, self._is_certain = self._error - jump, False
