"""The machine that the product runs on: its clock can be wrong, and its disk can fill.

The chain, the judge and the database server keep the right time and have room.
"""

import resource
import struct
import time
from contextlib import suppress
from datetime import timedelta

import psutil

from tests.support.market import HOUR

WRONG_BY = 7 * HOUR
OVERLAP_SECONDS = 3


class Machine:
    def __init__(self, world):
        self.world, self.clock_file = world, world.folder / "clock"
        self._errors, self._error, self._put_forward_at = {0}, 0, []
        self.clock_file.write_bytes(struct.pack("q", 0))

    def set_clock(self, error):
        self._errors.add(error)
        if error > self._error:
            self._put_forward_at.append(time.time())
        self._error = error
        with self.clock_file.open("r+b") as file:
            file.write(struct.pack("q", error))

    def put_clock_ahead(self):
        """Of the chain's too, which the skips have moved on. Errors differ by hours, for `right_time`."""
        skipped = self.world.market.now() - int(time.time())
        self.set_clock(WRONG_BY * (2 + skipped // WRONG_BY))

    def put_clock_back(self):
        self.set_clock(-WRONG_BY)

    def had_just_ended_leases(self, moment):
        """A clock that is put forward ends every lease, so for a moment two workers may run one job."""
        return any(0 <= moment.timestamp() - each < OVERLAP_SECONDS for each in self._put_forward_at)

    def right_time(self, stamp):
        """When something really happened that the product stamped during this run."""
        error = min(self._errors, key=lambda each: abs(stamp.timestamp() - each - time.time()))
        return stamp - timedelta(seconds=error)

    def set_disk(self, *, is_full):
        """When it is full, the kernel refuses every write to a file. A process that starts later has room."""
        for process in self.world.processes.values():
            for each in process.family():
                with suppress(psutil.NoSuchProcess):
                    hard = each.rlimit(resource.RLIMIT_FSIZE)[1]
                    each.rlimit(resource.RLIMIT_FSIZE, (0 if is_full else hard, hard))
