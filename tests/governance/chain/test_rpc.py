import subprocess
import sys

import pytest

from governance.chain.calls import Call, Contract, Undecodable
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, Refused
from tests.support.proxy import Fault, fails
from tests.support.public_node import UNPACED


def comparable(values):
    return [
        (type(each), getattr(each, "name", "")) if isinstance(each, Exception) else each for each in values
    ]


@pytest.fixture
def mixed_calls(market):
    """Values of every shape, a revert with a reason and one without, and an address with no code."""
    task = market.post()
    return [
        market.board.call("get", task),
        market.log.call("get", 99),
        market.registry.call("ids"),
        Call(market.usdg.address, market.board.call("count").function),
        Contract("TaskBoard", market.poster).call("count"),
        market.usdg.call("symbol"),
        market.executor.call("changeSubject", market.board.address, b"\xff" * 70),
    ]


def test_views_read_together_answer_as_they_do_alone(market, proxy, mixed_calls):
    together = Node(proxy.url).try_all(mixed_calls)
    assert len(proxy.calls) == 1
    assert comparable(together) == comparable([market.node.try_all([call])[0] for call in mixed_calls])
    assert comparable(together)[1:5:2] == [(Revert, "UnknownDecision"), (Revert, "")]
    assert isinstance(together[4], Undecodable)


def test_hundreds_of_tasks_cost_one_call_through_a_public_node(market, public_node):
    task = market.post()
    public = public_node(UNPACED)
    assert Node(public.url).read_all([market.board.call("get", task)] * 400) == [market.task(task)] * 400
    assert len(public.calls) == 1


def test_more_views_than_fit_in_one_call_take_two(market, proxy):
    calls = [market.board.call("subjectOf", number) for number in range(1_000)]
    assert Node(proxy.url).read_all(calls) == [market.contracts.task_subject(n) for n in range(1_000)]
    assert len(proxy.calls) == 2


def test_a_view_that_the_nodes_gas_cap_cut_short_is_read_again_and_not_taken_for_a_revert(market, proxy):
    tasks = [market.board.call("get", number) for number in range(market.post(), 30)]

    def with_little_gas(params, forward):
        params[0]["gas"] = hex(400_000)
        return forward()

    proxy.on("eth_call", with_little_gas)
    assert Node(proxy.url).read_all(tasks) == market.node.read_all(tasks)
    assert 1 < len(proxy.calls) < len(tasks) / 2


@pytest.mark.parametrize("fault", [Fault(3, "execution reverted"), Fault(-32602, "missing `to`")], ids=str)
def test_a_node_that_drops_revert_data_or_needs_an_address_is_still_read(market, proxy, mixed_calls, fault):
    def refuse_the_program(params, forward):
        if "to" not in params[0]:
            raise fault
        return forward()

    proxy.on("eth_call", refuse_the_program)
    assert comparable(Node(proxy.url).try_all(mixed_calls)) == comparable(market.node.try_all(mixed_calls))


def test_a_node_that_refuses_every_call_is_not_asked_for_each_view(market, proxy):
    proxy.on("eth_call", fails())
    with pytest.raises(Refused):
        Node(proxy.url).read_all([market.board.call("count")] * 50)
    assert len(proxy.calls) == 2


def test_views_are_read_at_the_block_that_is_asked_for(market):
    before = market.head()
    market.post()
    counts = [market.board.call("count")] * 2
    assert (market.node.read_all(counts, before), market.node.read_all(counts)) == ([0, 0], [1, 1])


def test_reading_blocks_and_logs_does_not_import_web3(market, tmp_path):
    program = f"""
import sys
from django.conf import settings
from pathlib import Path
settings.configure(CACHE_URL="", DATA_DIR=Path({str(tmp_path)!r}))
from governance.chain.rpc import Node
node = Node({market.network.rpc!r})
assert node.chain_id() and node.logs([{market.board.address!r}], 0, node.block().number)
assert not {{"web3", "eth_abi", "eth_account"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert not list(tmp_path.iterdir()), "an unlimited node needs no shared state"
