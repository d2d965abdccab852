import threading

import pytest

from governance.audit import auditor as auditing
from governance.audit.auditor import Auditor
from governance.chain.abi import INTERFACES
from governance.chain.network import current_network
from governance.chain.rpc import Node
from governance.mirror.follower import Follower
from governance.models import Alert, Change, Task, Worker
from governance.models.tasks import Status
from tests.support.proxy import fails


@pytest.fixture
def auditor(proxy, db):
    # With receipts, the follower itself would miss the newest logs.
    proxy.on("eth_getBlockReceipts", fails())
    follower = Follower(current_network(), Node(proxy.url, skips=True))
    follower.catch_up()
    return Auditor(follower)


def hide(proxy, contract, event):
    topic = INTERFACES[contract].event(event).topic
    proxy.on("eth_getLogs", lambda params, forward: [log for log in forward() if log["topics"][0] != topic])


def test_a_mirror_of_a_varied_history_agrees_with_the_contracts(market, auditor):
    worker = market.enrol()
    lost = market.delivered(model=worker)
    market.grade(lost, yes=False)
    market.dispute(lost)
    market.rule(lost, yes=False)
    market.send(market.staking.call("requestUnstake", 10**18), worker)
    market.finalize(lost)
    market.grade(market.delivered())
    pause = market.board.call("setPaused", True)
    market.propose(pause)
    market.veto(market.queue(pause))
    market.send(market.executor.call("clearVeto", pause.to, pause.data[:4]), market.admin)
    auditor.follower.catch_up()

    audit = auditor.run()
    assert (audit.differences, audit.problem, audit.repair, audit.block) == ([], "", "", market.head())
    assert audit.compared > 30
    assert audit.brain_balance == market.node.balance(market.brain)


def test_a_delivery_hidden_for_twenty_blocks_is_filled(market, proxy, auditor):
    task = market.post()
    market.hire(task)
    auditor.follower.catch_up()
    market.submit(task)
    market.mine(19)
    proxy.on("eth_getLogs", lambda params, forward: [])
    auditor.follower.catch_up()
    proxy.off("eth_getLogs")
    assert Task.objects.get().status == Status.HIRED

    auditor.step()
    assert Task.objects.get().status == Status.SUBMITTED
    assert not Alert.objects.exists()


def test_a_veto_that_stays_hidden_alerts_once_and_is_filled_when_it_shows(
    market, proxy, auditor, monkeypatch
):
    monkeypatch.setattr(auditing, "backoff", lambda retries, **limits: 0)
    monkeypatch.setattr(auditing, "REST", 0)
    market.veto(market.queue(market.board.call("setPaused", True)))
    hide(proxy, "DecisionExecutor", "Vetoed")
    auditor.follower.catch_up()

    auditor.run()
    assert auditor.run().differences == ["Change 1, vetoed: the mirror has False, and the contract True."]
    assert Alert.objects.get().title == "The mirror differs from the contracts"

    proxy.off("eth_getLogs")
    audit = auditor.run()
    assert (audit.differences, Change.objects.get().vetoed_at is not None) == ([], True)
    assert "left out" in audit.repair


def test_a_difference_that_lasts_hides_no_new_one(market, proxy, auditor, monkeypatch):
    monkeypatch.setattr(auditing, "backoff", lambda retries, **limits: 3_600)
    hide(proxy, "DecisionExecutor", "Vetoed")
    for fee in (1, 2):
        market.veto(market.queue(call := market.board.call("setFee", fee, market.admin)))
        market.send(market.executor.call("clearVeto", call.to, call.data[:4]), market.admin)
        auditor.follower.catch_up()
        auditor.run()
    assert [alert.body[:8] for alert in Alert.objects.order_by("id")] == ["Change 1", "Change 2"]


def test_an_old_range_that_came_back_empty_once_is_filled(market, proxy, auditor):
    market.stake(price=1)
    auditor.follower.catch_up()
    market.send(market.staking.call("setPrice", 7), market.worker)
    proxy.on("eth_getLogs", lambda params, forward: [])
    auditor.follower.catch_up()
    proxy.off("eth_getLogs")
    market.post()
    auditor.follower.catch_up()

    assert auditor.run().differences == []
    assert Worker.objects.get(house=False).price == 7


def test_a_damaged_settled_row_is_reached_by_the_slices_and_rebuilt(market, auditor, monkeypatch):
    monkeypatch.setattr(auditing, "SLICE", 2)
    for task in [market.post(bounty=10**6) for _ in range(3)]:
        market.finalize(task)
    auditor.follower.catch_up()
    Task.objects.filter(id=Task.objects.earliest("id").id).update(bounty=5)

    assert auditor.run().repair == ""
    assert "rebuilt" in auditor.run().repair
    assert {task.bounty for task in Task.objects.all()} == {10**6}


@pytest.mark.parametrize("old_state", [fails(message="missing trie node"), lambda params, forward: "0x"])
def test_a_node_that_has_dropped_the_state_causes_no_alarm(market, proxy, auditor, old_state):
    proxy.on("eth_call", old_state)
    audit = auditor.run()
    assert (audit.differences, audit.finished_at, bool(audit.problem)) == ([], None, True)
    assert not Alert.objects.exists()


def test_a_mirror_that_is_only_behind_or_on_a_dropped_branch_causes_no_alarm(market, auditor):
    task = market.post()
    auditor.follower.catch_up()
    market.hire(task)
    assert (auditor.run().differences, auditor.run().problem) == ([], "")

    auditor.follower.catch_up()
    market.reorg(2)
    assert "reorganised" in auditor.run().problem
    assert not Alert.objects.exists()


def test_the_mirror_is_not_held_up_while_a_repair_reads_the_history_again(market, proxy, auditor):
    task, mirroring, was_held = market.post(), threading.Lock(), []
    auditor.follower.catch_up()
    Task.objects.filter(id=Task.find(1, task).id).update(bounty=5)
    proxy.on("eth_getLogs", lambda params, forward: was_held.append(mirroring.locked()) or forward())

    assert "rebuilt" in Auditor(auditor.follower, mirroring).run().repair
    assert set(was_held) == {False}
