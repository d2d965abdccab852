"""What a decision costs in node calls and database queries, through a public node."""

from dataclasses import replace

import pytest
from django.db import connection

from governance.brain import worker
from governance.chain.network import current_network
from governance.chain.pacing import Priority, current_priority
from governance.chain.rpc import node_for
from governance.chain.sending import Transactor
from governance.mirror.follower import Follower
from governance.models import Alert, Cursor, Job, Task, Transaction
from governance.models.tasks import Status
from governance.models.transactions import Progress
from governance.scheduling.leases import claim
from governance.scheduling.waking import wake_sender
from tests.support.public_node import DRPC, Limits

AT_ONCE = 10


@pytest.fixture
def behind(market, public_node, jev, transactional_db):
    """Call it with a node's limits. Returns that node, and a function that brings the mirror level."""

    def behind(limits):
        node = public_node(limits)
        follower = Follower(current_network(), node_for(current_network()))
        follower.catch_up()
        return node, follower.catch_up

    return behind


def decide_together(market, sync):
    """As busy workers do: jobs run while the sender is occupied, and the mirror reads after it."""
    for _ in range(10):
        if not Task.objects.filter(status=Status.SUBMITTED).exists():
            return
        wake_sender(market.brain)
        with claim(Job.objects.filter(about__startswith="sender:")):
            worker.run_due_jobs()
        worker.run_next_job()
        sync()
    raise AssertionError("not every task was graded")


@pytest.mark.slow
def test_a_decision_under_load_costs_at_most_eight_node_calls_with_the_mirrors_share(market, behind):
    def count(execute, sql, *arguments):
        queries.append(sql)
        return execute(sql, *arguments)

    queries = []
    node, sync = behind(replace(DRPC, calls=None))
    for _ in range(2):
        # The first time, the node's cap on batches is learnt.
        for _ in range(AT_ONCE):
            market.delivered()
        sync()
        node.calls.clear()
        queries.clear()
        with connection.execute_wrapper(count):
            decide_together(market, sync)
    assert Task.objects.filter(status=Status.GRADED).count() == 2 * AT_ONCE
    assert len(node.calls) <= 8 * AT_ONCE
    assert len(queries) <= 35 * AT_ONCE


def test_the_sender_applies_a_grade_that_it_has_recorded_with_no_second_run_of_the_job(market, behind):
    task = market.delivered()
    behind(Limits(calls=None))
    while not Job.objects.filter(about__startswith="sender:").exists():
        worker.run_next_job()
    with claim(Job.objects.filter(about__startswith="task:")):
        worker.run_due_jobs()
    assert market.task(task)["gradedAt"]


def test_a_job_rests_while_its_transactions_queue_and_looks_again_once_they_are_mined(market, behind):
    market.delivered()
    behind(Limits(calls=None))
    job = Job.objects.filter(about__startswith="task:")
    while not Job.objects.filter(about__startswith="sender:").exists():
        worker.run_next_job()
    assert job.get().due_at > Cursor.load().now + 30
    worker.run_due_jobs()
    # The mirror has not read the grade, and a reorg may drop it before it does.
    assert Transaction.objects.get(function="grade").progress == Progress.MINED
    assert job.get().due_at <= Cursor.load().now + 4


def test_a_grade_is_applied_before_a_later_tasks_answer_is_recorded(market, behind, monkeypatch):
    monkeypatch.setattr("governance.brain.sender.MOST_IN_FLIGHT", 1)
    for _ in range(2):
        market.delivered()
    behind(Limits(calls=None))
    wake_sender(market.brain)
    with claim(Job.objects.filter(about__startswith="sender:")):
        worker.run_due_jobs()
    Transaction.objects.update(not_after=market.now() + 600)
    worker.run_due_jobs()
    sent = Transaction.objects.order_by("broadcasts__nonce").values_list("function", flat=True)
    assert list(sent) == ["record", "grade"] * 2


def test_a_pause_between_a_record_and_its_use_holds_the_grade_and_raises_no_alarm(market, behind):
    task = market.delivered()
    _, sync = behind(Limits(calls=None))
    while not Job.objects.filter(about__startswith="sender:").exists():
        worker.run_next_job()
    market.pause()
    with claim(Job.objects.filter(about__startswith="task:")):
        worker.run_due_jobs()
    assert Transaction.objects.get(function="grade").progress == Progress.OBSOLETE
    assert not Alert.objects.filter(key__startswith="refused:").exists()

    market.pause(False)
    sync()
    worker.run_due_jobs()
    assert market.task(task)["gradedAt"]


def test_an_idle_brain_calls_no_node(market, behind):
    node, sync = behind(Limits(calls=None))
    market.delivered()
    sync()
    decide_together(market, sync)
    node.calls.clear()
    Job.objects.wake()
    assert worker.run_due_jobs() == 1
    assert node.calls == []


@pytest.mark.slow
def test_decisions_are_sent_through_a_rate_limit_on_pruned_state(market, behind, jev):
    for _ in range(4):
        market.delivered()
    market.skip(1_800)
    _, sync = behind(Limits(calls=20, seconds=0.3, batch=3))
    decide_together(market, sync)
    assert (len(jev.requests), Task.objects.filter(status=Status.GRADED).count()) == (4, 4)


@pytest.mark.parametrize(("seconds_left", "level"), [(3_000, Priority.NORMAL), (600, Priority.URGENT)])
def test_a_transaction_near_its_deadline_goes_first(market, sync, brain, monkeypatch, seconds_left, level):
    def noting(transactor, transactions, broadcast=Transactor.broadcast):
        levels.add(current_priority()[0])
        return broadcast(transactor, transactions)

    levels = set()
    monkeypatch.setattr(Transactor, "broadcast", noting)
    market.delivered()
    sync()
    market.skip(Task.objects.get().step_ends_at - market.node.now() - seconds_left)
    brain()
    assert (levels, Task.objects.get().status) == ({level}, Status.GRADED)
