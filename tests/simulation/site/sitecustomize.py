"""Python runs this first in each of the product's processes. It shows them the simulation's `Machine`."""

import mmap
import os
import resource
import shutil
import struct
import time
from datetime import datetime

import django.utils.timezone

with open(os.environ["SIMULATION_CLOCK"], "rb") as file:  # noqa: PTH123
    shared = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
right_time, right_usage, set_up = time.time, shutil.disk_usage, django.setup


class WrongDatetime(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.fromtimestamp(time.time(), tz)


def disk_usage(path):
    usage = right_usage(path)
    is_full = resource.getrlimit(resource.RLIMIT_FSIZE)[0] == 0
    return usage._replace(used=usage.total, free=0) if is_full else usage


def set_up_with_bug(*args, **options):
    set_up(*args, **options)
    from tests.simulation.bugs import BUGS

    BUGS[os.environ["SIMULATION_BUG"]]()


time.time = lambda: right_time() + struct.unpack_from("q", shared)[0]
django.utils.timezone.datetime = WrongDatetime
shutil.disk_usage = disk_usage
if os.environ["SIMULATION_BUG"]:
    django.setup = set_up_with_bug
