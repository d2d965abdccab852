"""Sets this process's clock wrong. The node's clock, and the monotonic one, stay right."""

import time
from contextlib import contextmanager
from datetime import datetime
from unittest.mock import patch


@contextmanager
def clock_off_by(seconds):
    right = time.time

    class WrongDatetime(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromtimestamp(right() + seconds, tz)

    with (
        patch("time.time", lambda: right() + seconds),
        patch("django.utils.timezone.datetime", WrongDatetime),
    ):
        yield
