import time

import pytest

from governance.brain.sender import KeySender
from governance.chain.units import DAY
from governance.models import Cursor, Job, Task, Transaction
from governance.models.tasks import Status
from governance.scheduling.jobs import BRAIN, SANDBOX, Done, run_next
from governance.scheduling.waking import Waker
from tests.support.deciding import workers

FLOODER, OTHER = "0x" + "a" * 40, "0x" + "b" * 40


@pytest.fixture
def add_jobs(db):
    """Call it with an account and a number of jobs, which are due at once."""
    Cursor(pk=1, current_at=int(time.time())).save()

    def add_jobs(account, count, deadline=DAY, queue=BRAIN):
        abouts = [f"task:{account[-1:]}{deadline}-{number}" for number in range(count)]
        Job.objects.schedule(
            dict.fromkeys(abouts, int(time.time()) + deadline), accounts=dict.fromkeys(abouts, account)
        )
        Job.objects.filter(about__in=abouts).update(queue=queue)

    return add_jobs


def run_all():
    ran = []
    while run_next(BRAIN, lambda job, cursor: ran.append(job) or Done()):
        pass
    return ran


def test_accounts_alternate_after_the_brains_own_jobs_whatever_their_deadlines(add_jobs):
    add_jobs(FLOODER, 20, deadline=60)
    add_jobs(OTHER, 2)
    add_jobs("", 1)
    accounts = [job.account for job in run_all()]
    assert (accounts[0], accounts[1:5].count(OTHER), len(accounts)) == ("", 2, 23)


def test_an_accounts_expired_tasks_wait_for_those_that_can_still_be_decided(add_jobs):
    add_jobs(FLOODER, 5, deadline=-60)
    add_jobs(FLOODER, 1)
    assert run_all()[0].deadline > time.time()


def test_one_account_never_holds_a_queues_last_thread(add_jobs, settings):
    add_jobs(FLOODER, 8, queue=SANDBOX)
    running = []

    def while_others_run(job, cursor):
        running.append(job.account)
        if job.account == FLOODER and not run_next(SANDBOX, while_others_run):
            add_jobs(OTHER, 1, queue=SANDBOX)
            run_next(SANDBOX, while_others_run)
        return Done()

    run_next(SANDBOX, while_others_run)
    assert running == [FLOODER] * (settings.QUEUE_THREADS[SANDBOX] - 1) + [OTHER]


def test_a_job_that_is_running_is_not_begun_again_though_its_lease_ran_out(add_jobs):
    add_jobs(OTHER, 1)
    begun_again = []

    def outlives_its_lease(job, cursor):
        Job.objects.update(leased_until=1)
        begun_again.append(run_next(BRAIN, lambda job, cursor: Done()))
        return Done()

    run_next(BRAIN, outlives_its_lease)
    assert begun_again == [False]


def test_a_worker_is_woken_for_a_newcomer_behind_a_flood(add_jobs):
    add_jobs(FLOODER, 300)
    waker = Waker()
    assert (waker.due(), waker.due()) == ({BRAIN: 32}, {})
    add_jobs(OTHER, 1)
    assert waker.due() == {BRAIN: 1}


def test_a_key_sends_each_accounts_transactions_in_turn(market, sync, brain, monkeypatch):
    monkeypatch.setattr("governance.brain.sender.MOST_A_ROUND", 2)
    rounds, send_round = [], KeySender.send_round
    monkeypatch.setattr(
        KeySender, "send_round", lambda sender: rounds.append(send_round(sender)) or rounds[-1]
    )
    for _ in range(5):
        market.post()
    late = market.post(poster=market.new_account())
    market.skip(2 * DAY)
    sync()
    # The sender would otherwise go first, and find one transaction at a time.
    Job.objects.create(about=f"sender:{market.brain}", leased_until=time.time() + 60)
    brain()
    Job.objects.update(leased_until=0)
    brain()
    sent = Transaction.objects.order_by("broadcasts__nonce").values_list("about", flat=True)
    assert (len(sent), Task.objects.last().number) == (6, late)
    assert Task.objects.last().about in sent[:2]
    assert max(rounds) == 2


def test_a_change_of_settings_wakes_few_of_the_tasks_that_wait(market, sync, brain):
    for _ in range(12):
        market.post()
    brain()
    Job.objects.update(due_at=2**40)
    market.force(market.board.call("setFee", 100, market.admin))
    sync()
    assert 0 < Job.objects.filter(about__startswith="task:", due_at=0).count() <= 6


@pytest.mark.slow
def test_a_place_that_comes_free_goes_at_once_to_a_task_that_waits(market, sync, brain):
    workers(market, sync, (5, 0), (5, 0))
    for _ in range(4):
        market.post()
    brain()
    hired, waiting = Task.objects.filter(status=Status.HIRED), Task.objects.filter(status=Status.OPEN).count()
    assert waiting
    Job.objects.filter(cause="workers").update(due_at=2**40)
    for task in list(hired):
        market.submit(task.number)
    brain()
    assert Task.objects.filter(status=Status.OPEN).count() < waiting
