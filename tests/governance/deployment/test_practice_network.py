import time

import pytest

from governance.chain.network import current_network
from governance.chain.reverts import Revert
from tests.support.market import BRAIN, DAY, USDG


@pytest.mark.slow
def test_a_worker_is_paid_after_a_dispute_and_an_appeal(market):
    worker = market.enrol(market.new_account())
    before = market.balance(worker)
    task = market.delivered(model=worker)
    market.grade(task, yes=False)
    market.dispute(task)
    market.rule(task, yes=False)
    market.appeal(task)
    market.rule(task, yes=True)
    market.finalize(task)
    assert market.balance(worker) - before == 9_700_000


def test_a_proposal_becomes_a_change_and_its_bond_returns(market):
    call = market.board.call("setFee", 100, market.executor.address)
    proposal = market.propose(call)
    decision = market.decide_change(call)
    market.settle(proposal, decision)
    market.execute(market.queue(call, decision))
    assert market.read(market.board.call("feeBps")) == 100
    assert market.balance(market.proposer, market.brain_token) == 10_000 * BRAIN


def test_a_veto_is_refused_by_name_when_the_change_is_run(market):
    change = market.queue(market.executor.call("transfer", market.poster, USDG))
    market.veto(change)
    with pytest.raises(Revert) as refusal:
        market.execute(change)
    assert refusal.value.name == "Closed"


def test_a_reorg_drops_a_task_and_keeps_the_height_and_the_clock(market):
    market.post_house_task()
    market.skip(DAY)
    head, now = market.head(), market.now()
    market.reorg(2)
    assert (market.read(market.board.call("count")), market.head()) == (0, head)
    assert market.now() >= now


def test_an_idle_skip_moves_the_clock_and_makes_no_block(market):
    head = market.head()
    assert market.now() == pytest.approx(time.time(), abs=600)
    market.skip(DAY, mine=False)
    assert market.now() == pytest.approx(time.time() + DAY, abs=600)
    assert market.head() == head


def test_a_successor_set_becomes_the_active_one(market):
    old = market.board.address
    market.add_set()
    market.finalize(market.post())
    assert [each.board.address for each in current_network().sets] == [market.board.address, old]
