import time

import pytest

from governance.models import Cursor, Job
from governance.scheduling.jobs import BRAIN, SANDBOX, Done, Move, Retry, Wait, finish, run_next
from governance.scheduling.leases import acquire

FAR = 10**6


@pytest.fixture
def end_run(db):
    """Call it to end one run of a job whose deadline is `FAR`. Returns the seconds until the next."""
    Job.objects.schedule({"task:1": FAR})

    def end_run(following, now=0):
        finish(acquire(Job.objects.all()), following, now)
        return Job.objects.get().due_at - now

    return end_run


def test_the_nearest_deadline_runs_first(db):
    Cursor(pk=1, current_at=int(time.time())).save()
    Job.objects.schedule({"task:1": 300, "task:2": 100, "task:3": 200})
    ran = []
    while run_next(BRAIN, lambda job, cursor: ran.append(job.about) or Done()):
        pass
    assert (ran, Job.objects.count()) == (["task:2", "task:3", "task:1"], 0)


def test_the_wait_grows_by_cause_and_not_by_wording(end_run):
    notes = ["It answered 503.", "It timed out."] * 3
    assert [end_run(Retry("judge", note, longest=20)) for note in notes] == [1, 2, 4, 8, 16, 20]
    assert end_run(Retry("node", "It timed out.")) == 1


def test_the_wait_starts_again_after_progress_but_not_after_a_change_of_queue(end_run):
    failure = Retry("error", "")
    end_run(failure)
    end_run(Move(SANDBOX))
    assert end_run(failure) == 2
    end_run(Wait(until=5))
    assert end_run(failure) == 1


@pytest.mark.parametrize("own_deadline", [None, FAR - 600])
def test_tries_grow_closer_as_a_deadline_nears(end_run, own_deadline):
    deadline = own_deadline or FAR
    now, seconds_left = deadline - 3_600, []
    while now <= deadline:
        seconds_left.append(deadline - now)
        now += end_run(Retry("judge", "", longest=300, deadline=own_deadline), now)
    for judge_returns_at in (188, 60, 10):
        assert max(left for left in seconds_left if left <= judge_returns_at) >= judge_returns_at * 0.7
    assert len(seconds_left) < 50


def test_no_wait_outlasts_the_deadline(end_run):
    assert end_run(Wait(until=2 * FAR)) == FAR + 1


@pytest.mark.parametrize("following", [Done(), Wait(until=500), Retry("judge", "")])
def test_a_job_that_is_woken_while_it_runs_is_due_again(end_run, following):
    running = acquire(Job.objects.all())
    Job.objects.wake()
    finish(running, following, 0)
    assert Job.objects.due(0).exists()
