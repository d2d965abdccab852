"""The stored events, from which the rest of the mirror is derived, and how far they have been read."""

import time
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.timesince import timeuntil

from governance.chain.logs import Args, decode_event
from governance.chain.network import current_network
from governance.models.fields import hash_field
from governance.models.sets import InSet

LOG_INDEX_BITS = 22
BEHIND_AFTER = 30
# Where blocks come only with transactions, confirmations may never come, so quiet time counts for them too.
SECONDS_FOR_A_CONFIRMATION = 15


def position(block: int, log_index: int = 0) -> int:
    return block << LOG_INDEX_BITS | log_index


def block_of(event_position: int) -> int:
    return event_position >> LOG_INDEX_BITS


class Event(InSet, models.Model):
    """One log of one of the network's contracts, as the node gave it, with its block's time."""

    id = models.BigIntegerField(primary_key=True, help_text="Its position: the block, then the log index.")
    set_number = models.PositiveSmallIntegerField()
    contract = models.CharField(max_length=16)
    name = models.CharField(max_length=32, blank=True, help_text="Empty for an event that we do not know.")
    # The one row whose history this is part of: `task:<id>`, `worker:<id>`, `settings:<set>` and so on.
    about = models.CharField(max_length=80, blank=True)
    timestamp = models.BigIntegerField()
    transaction_hash = hash_field()
    topics = models.TextField(blank=True)
    data = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["about", "id"], name="event_about")]

    def __str__(self) -> str:
        return f"{self.name or 'An unknown event'} of {self.contract} in block {self.block:,}"

    @property
    def block(self) -> int:
        return block_of(self.id)

    @cached_property
    def args(self) -> Args:
        return decode_event(self.contract, self.topics.split(), "0x" + self.data.hex())[1]

    def text(self, argument: str) -> str:
        """A string argument. On chain it is any bytes, so it may hold NUL and U+FFFD."""
        raw: bytes = self.args[argument]
        return raw.decode(errors="replace")


class Checkpoint(models.Model):
    """The last block of one write of events. A reorg takes the mirror back to one still on the chain."""

    block = models.BigIntegerField(primary_key=True)
    hash = hash_field()
    # The cursor's, at this write. It tells a block that was read again from the same block read before.
    version = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Checkpoint at block {self.block:,}"


class Outage(models.Model):
    """A time when an operating portal was stopped or cut off from the chain, and so could take no work."""

    SHORTEST = 120

    # In chain time.
    started_at = models.BigIntegerField()
    ended_at = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"Outage of {self.ended_at - self.started_at:,} s"


class Cursor(models.Model):
    """One row: how far the mirror has read, and the chain's clock."""

    # Raised by each write of events or rows, with a conditional UPDATE, so that two writers never interleave.
    # Empty blocks move `block` and leave this as it is.
    version = models.BigIntegerField(default=0)
    block = models.BigIntegerField(default=-1)
    block_hash = hash_field(blank=True)
    head = models.BigIntegerField(default=0)
    head_time = models.BigIntegerField(default=0)
    clock_offset = models.BigIntegerField(default=0)
    # By the plain clock: when the mirror was last seen to hold everything that the node had.
    current_at = models.BigIntegerField(default=0)
    problem = models.TextField(blank=True)
    # How far a long read of the chain has come, and an estimate of the rest. Null when none is under way.
    percent_read = models.PositiveSmallIntegerField(null=True)
    seconds_left = models.PositiveIntegerField(null=True)
    # Until it is first level as the brain's database, after being made, restored or used only to watch.
    is_taking_over = models.BooleanField(default=True)
    # Decisions up to this chain time were mirrored by a portal that only watched, or by version 0.1.0.
    trusted_until = models.BigIntegerField(default=0)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._clock_origin = time.time() - time.monotonic()

    def __str__(self) -> str:
        return f"At block {self.block:,} of {self.head:,}"

    @classmethod
    def load(cls) -> "Cursor":
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @property
    def _plain_time(self) -> float:
        """The plain clock, without any jump since this row was read.

        So whoever has found that the cursor is not behind can go on trusting its `now`.
        """
        return self._clock_origin + time.monotonic()

    @property
    def now(self) -> int:
        """Chain time, which every deadline is compared with."""
        return max(self.head_time, int(self._plain_time) + self.clock_offset)

    @property
    def has_history(self) -> bool:
        """Whether every event from the first block on is mirrored, up to a head that the node once had.

        False during a first sync, and while blocks are read again after a reorg. It is then behind too.
        """
        return self.current_at > 0

    @property
    def progress(self) -> str:
        """A sentence about the long read that is under way. Empty if there is none."""
        if self.percent_read is None:
            return "" if self.has_history else "Reading the chain's history."
        done = f"Read {self.percent_read}% of the chain's history"
        if self.seconds_left is None:
            return f"{done}."
        if self.seconds_left < 60:
            return f"{done}, with less than a minute left."
        now = timezone.now()
        return f"{done}, with about {timeuntil(now + timedelta(seconds=self.seconds_left), now)} left."

    @property
    def is_behind(self) -> bool:
        # A time in the future was written by a wrong clock, and shows nothing.
        return abs(self._plain_time - self.current_at) > BEHIND_AFTER

    def has_confirmed(self, event_position: int, timestamp: int) -> bool:
        needed = current_network().confirmations
        quiet = (self.current_at + self.clock_offset - timestamp) // SECONDS_FOR_A_CONFIRMATION
        return max(self.block - block_of(event_position), quiet) >= needed
