from datetime import timedelta

from portal.celery import app
from portal.runtime.beat import Scheduler


def test_ticks_go_on_after_the_clock_is_set_back():
    scheduler = Scheduler(app, max_interval=3_600)
    for entry in scheduler.schedule.values():
        entry.last_run_at += timedelta(hours=7)
    assert scheduler.tick() < 5
