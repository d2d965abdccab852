"""Faults that wait for their moment. One counts only once it has touched something."""

import threading
import time
from collections import Counter
from dataclasses import dataclass


@dataclass
class Armed:
    ends: float
    has_struck: bool = False


class Mishaps:
    def __init__(self):
        self.struck = Counter()
        self._armed, self._lock = {}, threading.Lock()

    def count(self, name):
        with self._lock:
            self.struck[name] += 1

    def arm(self, name, seconds):
        """It lasts that long from the first thing that it touches."""
        with self._lock:
            armed = self._armed.get(name)
            if not armed or (armed.has_struck and time.monotonic() > armed.ends):
                self._armed[name] = Armed(seconds)

    def is_armed(self, name):
        armed = self._armed.get(name)
        return bool(armed) and not (armed.has_struck and time.monotonic() > armed.ends)

    def strikes(self, name):
        with self._lock:
            if not self.is_armed(name):
                return False
            if not (armed := self._armed[name]).has_struck:
                armed.has_struck, armed.ends = True, time.monotonic() + armed.ends
                self.struck[name] += 1
            return True

    def disarm_all(self):
        with self._lock:
            self._armed.clear()
