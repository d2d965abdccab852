"""Faults that wait for their moment. One counts only once it has touched something."""

import math
import threading
import time
from collections import Counter
from dataclasses import dataclass


@dataclass
class Armed:
    lasts: float
    ends: float
    has_struck: bool = False


class Mishaps:
    def __init__(self):
        self.struck = Counter()
        self._armed, self._lock = {}, threading.Lock()

    def count(self, name):
        with self._lock:
            self.struck[name] += 1

    def arm(self, name, seconds, waits=math.inf):
        """It lasts `seconds` from the first thing that it touches, if that comes within `waits`."""
        with self._lock:
            if not self.is_armed(name):
                self._armed[name] = Armed(seconds, time.monotonic() + waits)

    def is_armed(self, name):
        armed = self._armed.get(name)
        return bool(armed) and time.monotonic() <= armed.ends

    def strikes(self, name):
        with self._lock:
            if not self.is_armed(name):
                return False
            if not (armed := self._armed[name]).has_struck:
                armed.has_struck, armed.ends = True, time.monotonic() + armed.lasts
                self.struck[name] += 1
            return True

    def disarm_all(self):
        with self._lock:
            self._armed.clear()
