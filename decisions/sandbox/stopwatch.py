"""Times a run by what it did, computing and sleeping, and not by how long a busy host kept it waiting."""

import contextlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

TICK_SECONDS = 0.02
# A longer gap between two readings means that the reader was stopped too, as when a machine is paused.
_LONGEST_GAP = 1.0


@dataclass(frozen=True)
class Reading:
    at: float
    # The rest is the kernel's account of the process, in which the code that it runs has no say.
    cpu_seconds: float
    asleep: bool
    # How often it has given up the CPU, and how often it has had to wait for memory that was on disk.
    yields: int
    faults: int


def read(pid: int) -> Reading:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except FileNotFoundError:
        # Only Linux keeps this account. Elsewhere all the time counts.
        return Reading(now := time.monotonic(), now, False, 0, 0)
    faults, user, system = (int(fields[index]) for index in (9, 11, 12))
    cpu_seconds = (user + system) / os.sysconf("SC_CLK_TCK")
    asleep, yields = _threads(pid)
    # Two threads that take turns can each be seen asleep. Then one has yielded by a second reading.
    asleep = asleep and _threads(pid) == (True, yields)
    return Reading(time.monotonic(), cpu_seconds, asleep, yields, faults)


def _threads(pid: int) -> tuple[bool, int]:
    """Whether all of the process's threads are asleep, and how often they have given up the CPU."""
    asleep, yields = True, 0
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            status = (thread / "status").read_bytes()
            asleep &= b"\nState:\tS" in status
            yields += int(status.partition(b"\nvoluntary_ctxt_switches:")[2].split()[0])
    return asleep, yields


def used_between(before: Reading, after: Reading, taking_turns: bool = False) -> float:
    """The seconds that count against the code. Checks and work `taking_turns` yield at every call."""
    elapsed, computed = after.at - before.at, after.cpu_seconds - before.cpu_seconds
    if after.asleep:
        return max(computed, min(elapsed, _LONGEST_GAP))
    if after.yields > before.yields and after.faults == before.faults and not taking_turns:
        # Each nap ends in a wait for the CPU. If those were free, code could nap its way to the wall limit.
        return max(computed, min(elapsed, TICK_SECONDS))
    return computed


class Stopwatch:
    """Ask it at every tick."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._last = read(pid)
        self._started, self._used = self._last.at, 0.0

    def is_starved(self) -> bool:
        """Whether waiting for the CPU has taken more than a third of the time, and enough to matter."""
        return self._last.at - self._started - self._used > max(0.25, self._used / 2)

    def seconds_used(self, taking_turns: bool) -> float:
        # Output wakes the reader far more often than the kernel's account of CPU time moves.
        if time.monotonic() - self._last.at >= TICK_SECONDS:
            before, self._last = self._last, read(self._pid)
            self._used += used_between(before, self._last, taking_turns)
        return self._used
