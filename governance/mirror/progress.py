"""How far a long read of the chain has come, and how long the rest will take."""

import time
from collections import deque

from governance.mirror import sets
from governance.models import Cursor

# A read that is over sooner is not worth announcing.
SHOWN_AFTER = 1
# The time left is estimated from the pace over this many seconds.
RECENT = 120


class SyncProgress:
    """Estimates how much of the history has been read, and how long the rest will take.

    The work lies partly in the blocks and partly in the events, so the estimate is the mean of those two
    shares. Events are counted as the tasks, decisions, proposals and changes that the contracts say they
    hold.
    """

    def __init__(self, first_block: int, head: int, counts: sets.Counts) -> None:
        self._first_block, self._head, self._counts = first_block, head, counts
        self._started = time.monotonic()
        self._samples: deque[tuple[float, float]] = deque()

    def _share_read(self, block: int) -> float:
        shares = [max(block - self._first_block, 0) / max(self._head - self._first_block, 1)]
        if total := sum(self._counts.values()):
            shares.append(sum(sets.mirrored_counts(self._counts).values()) / total)
        return min(sum(shares) / len(shares), 0.99)

    def report(self, cursor: Cursor) -> None:
        """Store how far the cursor has come, if the mirror is behind."""
        now, reported_at = time.monotonic(), self._samples[-1][0] if self._samples else self._started
        if not cursor.is_behind or now - reported_at < SHOWN_AFTER:
            return
        share = self._share_read(cursor.block)
        self._samples.append((now, share))
        while len(self._samples) > 2 and self._samples[0][0] < now - RECENT:
            self._samples.popleft()
        then, share_then = self._samples[0]
        left = round((1 - share) * (now - then) / (share - share_then)) if share > share_then else None
        Cursor.objects.update(
            percent_read=int(100 * share), seconds_left=left and min(left, 2**31 - 1), problem=""
        )
