import threading
import time
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import connection

from governance.brain import sender, tasks, transactions, worker
from governance.models import Broadcast, Change, Cursor, Decision, Job, Task, Transaction
from governance.models.tasks import Status
from governance.problems.watching import ProblemAnnouncer
from governance.scheduling.jobs import Wait, finish
from governance.scheduling.leases import acquire
from governance.scheduling.turns import rotation_of
from governance.scheduling.waking import Waker, wake_lost_senders
from portal.practice import accounts
from tests.support.deciding import age_transactions, alert_titles
from tests.support.market import HOUR
from tests.support.proxy import Fault, Hangup


def statuses():
    return list(Task.objects.order_by("id").values_list("status", flat=True))


def grades():
    return Decision.objects.filter(stage="grade").count()


def run_until(done):
    while not done():
        assert worker.run_next_job()


@pytest.fixture
def short_runs(monkeypatch):
    """The sender gives up at once on a transaction that is not mined."""
    monkeypatch.setattr(sender, "LONGEST_RUN", 0)


@pytest.mark.django_db(transaction=True)
def test_many_workers_at_once_ask_once_and_share_no_nonce(market, sync, brain, jev):
    def work():
        worker.run_due_jobs()
        connection.close()

    for _ in range(6):
        market.delivered()
    first_nonce = market.node.nonce(market.brain)
    jev.delay = 0.05
    sync()
    threads = [threading.Thread(target=work) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    brain()
    assert (len(jev.requests), grades(), statuses()) == (6, 6, [Status.GRADED] * 6)
    assert sorted(Broadcast.objects.values_list("nonce", flat=True)) == list(
        range(first_nonce, first_nonce + 12)
    )


@pytest.mark.django_db(transaction=True)
def test_a_run_that_outlived_its_lease_adds_no_second_transaction(market, sync, brain):
    def overtake(execute, sql, *arguments):
        if sql.startswith('INSERT INTO "governance_transaction"') and not overtaken:
            overtaken.append(True)
            Job.objects.update(leased_until=1)
            # As in another process, which does not know that the job is running.
            rotation_of.cache_clear()
            assert worker.run_next_job()
        return execute(sql, *arguments)

    overtaken = []
    market.delivered()
    sync()
    with connection.execute_wrapper(overtake):
        worker.run_next_job()
    assert (overtaken, Transaction.objects.count()) == ([True], 1)
    brain()
    assert (grades(), statuses()) == (1, [Status.GRADED])


def test_transactions_stored_before_tries_were_numbered_carry_on(market, proxy, brain, jev, short_runs):
    market.delivered()
    proxy.on("eth_sendRawTransaction", lambda params, forward: "0x")
    brain()
    Transaction.objects.update(attempt=None)
    proxy.off("eth_sendRawTransaction")
    age_transactions()
    brain(impatient=True)
    assert (len(jev.requests), Transaction.objects.count(), statuses()) == (1, 2, [Status.GRADED])


@pytest.mark.slow
def test_a_call_that_reverts_among_many_that_succeed_is_told_apart(market, proxy, sync, brain, short_runs):
    for _ in range(4):
        market.post(duration=HOUR)
    market.skip(2 * HOUR)
    proxy.on("eth_sendRawTransaction", lambda params, forward: "0x")
    brain()
    brain(impatient=True)
    market.send(market.board.call("finalize", 2), market.poster)
    for each in Broadcast.objects.order_by("nonce"):
        market.node.wait_for(market.node.request("eth_sendRawTransaction", "0x" + each.raw.hex()))
    brain(impatient=True)
    ended = dict(Transaction.objects.values_list("about", "progress"))
    assert [ended[task.about] for task in Task.objects.order_by("id")] == [
        "mined",
        "obsolete",
        "mined",
        "mined",
    ]
    assert len(proxy.params_of("eth_getTransactionReceipt")) == 1


def test_a_lost_message_is_sent_again_and_a_fresh_one_is_not(market, sync, monkeypatch):
    market.delivered()
    sync()
    waker = Waker()
    assert waker.due()["brain"] >= 1
    assert not waker.due()
    monkeypatch.setattr("governance.scheduling.waking.REPEAT_AFTER", 0)
    assert waker.due()["brain"] >= 1


def test_a_transaction_whose_sender_was_never_woken_is_still_sent(market, brain, monkeypatch):
    market.delivered()
    with monkeypatch.context() as crashing:
        crashing.setattr(transactions, "wake_sender", Mock(side_effect=RuntimeError))
        brain()
    Job.objects.update(due_at=2**40)
    assert Transaction.objects.get().progress == "wanted"
    wake_lost_senders()
    brain()
    assert statuses() == [Status.GRADED]


def test_a_graded_task_rests_until_its_window_ends_even_if_it_was_running(market, sync):
    number = market.delivered()
    sync()
    running = acquire(Job.objects.all())
    market.grade(number)
    sync()
    finish(running, Wait("Sending the call to grade.", until=0), 0)
    assert Job.objects.values_list("due_at", "note").get() == (Task.objects.get().step_ends_at + 1, "")


def test_a_dead_workers_job_is_taken_over_when_its_lease_ends(market, sync, brain):
    market.delivered()
    sync()
    Job.objects.update(lease_owner="dead", leased_until=time.time() + 60)
    brain()
    assert statuses() == [Status.SUBMITTED]
    Job.objects.update(leased_until=time.time() - 1)
    brain()
    assert statuses() == [Status.GRADED]


def test_a_job_that_keeps_failing_blocks_no_other(market, sync, brain, monkeypatch):
    market.delivered()
    market.propose(market.board.call("setPaused", False))
    monkeypatch.setattr(tasks, "judge", Mock(side_effect=RuntimeError))
    brain()
    assert Change.objects.exists()
    assert "met an error" in Job.objects.note_on(Task.objects.get().about)


def test_nothing_is_done_while_the_mirror_is_behind(market, sync, jev):
    market.delivered()
    sync()
    Cursor.objects.update(current_at=0)
    assert (worker.run_due_jobs(), jev.requests) == (0, [])


@pytest.mark.parametrize("reaches_the_node", [True, False])
def test_a_lost_reply_gives_one_decision_and_one_ask(market, proxy, brain, jev, reaches_the_node):
    def lose(params, forward):
        proxy.off("eth_sendRawTransaction")
        if reaches_the_node:
            forward()
        raise Hangup

    market.delivered()
    proxy.on("eth_sendRawTransaction", lose)
    brain()
    assert proxy.params_of("eth_sendRawTransaction")
    brain(impatient=True)
    assert (len(jev.requests), grades(), statuses()) == (1, 1, [Status.GRADED])


def test_a_node_that_hides_a_receipt_gets_no_second_record(market, proxy, sync, brain, short_runs):
    market.delivered()
    sync()
    proxy.on("eth_getTransactionReceipt", lambda params, forward: None)
    for _ in range(3):
        worker.run_due_jobs()
        age_transactions()
        Job.objects.wake()
    proxy.off("eth_getTransactionReceipt")
    brain()
    assert (grades(), statuses()) == (1, [Status.GRADED])


def test_a_node_that_lags_in_all_but_the_nonce_gets_no_second_record(market, proxy, sync, brain, short_runs):
    def at_an_earlier_block(params, forward):
        params[1] = before
        return forward()

    market.delivered()
    sync()
    before = hex(market.head())
    proxy.on("eth_getTransactionReceipt", lambda params, forward: None)
    proxy.on("eth_call", at_an_earlier_block)
    for _ in range(4):
        worker.run_due_jobs()
        age_transactions(3)
        Job.objects.wake()
    proxy.off("eth_getTransactionReceipt")
    proxy.off("eth_call")
    brain(impatient=True)
    assert (grades(), statuses()) == (1, [Status.GRADED])


def test_an_obsolete_transaction_behind_a_gap_is_replaced_before_the_gap_closes(
    market, proxy, brain, short_runs
):
    market.delivered()
    second = market.post()
    market.hire(second)
    proxy.on("eth_sendRawTransaction", lambda params, forward: "0x")
    brain()
    proxy.off("eth_sendRawTransaction")
    market.submit(second, "first work")
    brain(impatient=True)
    waiting = Broadcast.objects.latest("nonce")
    market.reorg(1)
    market.submit(second, "other work")
    age_transactions()
    brain(impatient=True)
    assert market.node.nonce(market.brain) > waiting.nonce
    assert market.node.receipts([waiting.hash]) == [None]


def test_many_transactions_are_in_flight_before_any_is_mined(market, sync, brain, short_runs):
    for _ in range(3):
        market.delivered()
    market.node.request("evm_setAutomine", False)
    brain()
    brain(impatient=True)
    assert market.node.nonce(market.brain, "pending") - market.node.nonce(market.brain) == 3


@pytest.mark.slow
def test_an_obsolete_transactions_nonce_is_filled_with_a_self_transfer(market, proxy, sync, brain, jev):
    worker = market.enrol()
    number = market.post()
    market.hire(number, worker)
    hired_at = market.head()
    market.submit(number, "first work")
    proxy.on("eth_sendRawTransaction", Mock(side_effect=Hangup))
    brain()
    market.reorg(market.head() - hired_at)
    market.submit(number, "other work")
    proxy.off("eth_sendRawTransaction")
    brain(impatient=True)
    original, filler = Broadcast.objects.filter(nonce=Broadcast.objects.first().nonce).order_by("replaces")
    sent = market.node.request("eth_getTransactionByHash", filler.hash)
    assert (sent["to"], sent["input"], market.node.receipts([original.hash])) == (market.brain, "0x", [None])
    assert (jev.states[-1]["result"], grades(), statuses()) == ("other work", 1, [Status.GRADED])


@pytest.mark.slow
def test_a_nonce_that_the_key_used_elsewhere_and_a_reorg_freed_is_filled(
    market, brain, jev, short_runs, monkeypatch
):
    market.delivered()
    delivered_in = market.head()
    market.send(market.usdg.call("approve", market.admin, 1), market.brain)
    brain()
    market.reorg(market.head() - delivered_in)
    monkeypatch.setattr(sender, "FILL_GAP_AFTER", timedelta(0))
    for _ in range(5):
        age_transactions()
        brain(impatient=True)
    assert (len(jev.requests), grades(), statuses()) == (1, 1, [Status.GRADED])


def test_a_transaction_that_is_stuck_below_the_price_is_replaced(market, proxy, brain, short_runs):
    market.delivered()
    proxy.on("eth_sendRawTransaction", lambda params, forward: "0x")
    brain()
    proxy.off("eth_sendRawTransaction")
    proxy.on("eth_gasPrice", lambda params, forward: hex(50 * 10**9))
    for _ in range(4):
        age_transactions()
        brain(impatient=True)
    assert Broadcast.objects.get(replaces=1).gas_price == 50 * 10**9
    assert (grades(), statuses()) == (1, [Status.GRADED])


@pytest.mark.slow
def test_the_price_of_gas_does_not_feed_on_our_own_transactions(market, brain):
    for _ in range(8):
        market.delivered()
        brain()
    prices = list(Broadcast.objects.order_by("nonce").values_list("gas_price", flat=True))
    assert prices[-1] <= prices[0] * 2


@pytest.mark.slow
def test_a_settlement_that_reverts_shows_its_cause_slows_down_and_blocks_nothing(market, proxy, brain):
    def frozen(params, forward):
        if params[0]["data"] == "0x" + market.board.call("finalize", 1).data.hex():
            raise Fault(3, "execution reverted", data="0x")
        return forward()

    for _ in range(2):
        market.grade(market.delivered())
    market.skip(7 * HOUR)
    for method in ("eth_estimateGas", "eth_call"):
        proxy.on(method, frozen)
    for _ in range(4):
        age_transactions()
        brain(impatient=True)
    tries = Transaction.objects.filter(progress="failed").count()
    age_transactions(2)
    brain(impatient=True)
    assert statuses() == [Status.GRADED, Status.PAID]
    assert Transaction.objects.filter(progress="failed").count() == tries >= 4
    assert "frozen" in Job.objects.note_on(Task.objects.first().about)
    assert alert_titles() == ["The brain's call to finalize was refused"]


@pytest.mark.parametrize("function", ["finalize", "settle", "execute"])
def test_someone_else_getting_there_first_is_no_error(market, sync, brain, function):
    pause = market.board.call("setPaused", False)
    if function == "finalize":
        market.post(duration=HOUR)
        call = market.board.call("finalize", 1)
    elif function == "settle":
        call = market.bonds.call("settle", market.propose(pause), market.decide_change(pause, False))
    else:
        call = market.executor.call("execute", market.queue(pause))
    market.skip(3 * HOUR)
    sync()
    run_until(Transaction.objects.exists)
    market.send(call, market.poster)
    brain()
    assert (Transaction.objects.get().progress, Broadcast.objects.count(), alert_titles()) == (
        "obsolete",
        0,
        [],
    )


def test_a_key_with_no_gas_money_tells_the_operator_and_loses_nothing(market, brain, jev):
    market.delivered()
    market.node.request("anvil_setBalance", market.brain, "0x1")
    brain()
    assert (alert_titles(), grades()) == (["A key has run out of gas money"], 0)
    market.node.request("anvil_setBalance", market.brain, hex(10**20))
    brain(impatient=True)
    assert (len(jev.requests), statuses()) == (1, [Status.GRADED])


def test_a_replaced_key_tells_the_operator_and_its_successor_records_the_stored_answer(
    market, sync, brain, jev, settings, monkeypatch
):
    market.delivered()
    sync()
    run_until(lambda: jev.requests)
    market.send(market.log.call("setBrain", market.deployer), market.admin)
    brain()
    ProblemAnnouncer().step()
    assert "This portal's key is not the brain, so it cannot decide" in alert_titles()
    monkeypatch.setattr(settings.PRACTICE_KEYS, [accounts.DEPLOYER.key])
    brain(impatient=True)
    assert (len(jev.requests), statuses()) == (1, [Status.GRADED])
