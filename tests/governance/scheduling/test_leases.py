import threading
import time

import pytest
from django.db import connection

from governance.models import Job
from governance.scheduling.leases import acquire, claim, holding, release


@pytest.fixture
def jobs(db):
    Job.objects.schedule({"task:1": 0})
    return Job.objects.order_by("about")


def test_a_claimed_row_is_nobody_elses_until_its_block_ends(jobs):
    with claim(jobs) as first, claim(jobs) as second:
        assert (first.about, second) == ("task:1", None)
    assert acquire(jobs)


def test_a_block_that_fails_releases_its_lease(jobs):
    with pytest.raises(ZeroDivisionError), claim(jobs):
        raise ZeroDivisionError
    assert jobs.free().exists()


def test_a_worker_that_outlived_its_lease_neither_writes_nor_releases_its_successors(jobs):
    with claim(jobs) as slow:
        jobs.update(leased_until=time.time() - 1)
        successor = acquire(jobs)
        assert not slow.if_leased().update(note="late")
    assert (jobs.leased().get().lease_owner, jobs.get().note) == (successor.lease_owner, "")


def test_nothing_is_written_through_a_released_lease(jobs):
    job = acquire(jobs)
    assert release(job, note="first")
    assert not release(job, note="second")
    assert jobs.get().note == "first"


def test_a_row_that_another_worker_finished_with_meanwhile_is_read_again(jobs):
    def overtake(execute, sql, *arguments):
        if sql.startswith("UPDATE") and not overtaken:
            overtaken.append(True)
            release(acquire(jobs), retries=7)
        return execute(sql, *arguments)

    overtaken = []
    with connection.execute_wrapper(overtake):
        assert acquire(jobs).retries == 7


@pytest.mark.django_db(transaction=True)
def test_workers_at_once_take_every_row_once():
    def work():
        while job := acquire(Job.objects.filter(due_at=0).order_by("about")):
            with holding(job):
                taken.append(job.about)
                release(job, due_at=1)
        connection.close()

    abouts, taken = [f"task:{number:02}" for number in range(60)], []
    Job.objects.schedule(dict.fromkeys(abouts, 0))
    threads = [threading.Thread(target=work) for _ in range(12)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(taken) == abouts
