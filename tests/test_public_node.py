"""The stand-in public node is as awkward as it claims, since many tests rest on that."""

import httpx
import pytest

from tests.support.market import DAY
from tests.support.public_node import DRPC, GETH, UNPACED, Limits


def post(node, *calls):
    body = [{"jsonrpc": "2.0", "id": n, "method": m, "params": p} for n, (m, *p) in enumerate(calls, 1)]
    return httpx.post(node.url, json=body, trust_env=False)


def ask(node, method, *params):
    reply = post(node, (method, *params)).json()[0]
    return reply.get("result", reply.get("error"))


def board_logs(node, market, **query):
    first = hex(node.network.active.from_block)
    return ask(node, "eth_getLogs", {"address": market.board.address, "fromBlock": first} | query)


def test_a_day_adds_ten_linked_blocks_a_second_and_logs_have_no_time(market, public_node):
    node = public_node(UNPACED)
    before = int(ask(node, "eth_blockNumber"), 16)
    market.skip(DAY, mine=False)
    task = market.post()

    log = board_logs(node, market)[-1]
    height = int(log["blockNumber"], 16)
    assert before > 10_000_000
    assert height - before >= 10 * DAY - 20
    assert log["blockTimestamp"] == "0x0"
    blocks = [ask(node, "eth_getBlockByNumber", hex(height - n), False) for n in (2, 1, 0)]
    assert [each["parentHash"] for each in blocks[1:]] == [each["hash"] for each in blocks[:2]]
    assert (blocks[2]["hash"], int(blocks[2]["timestamp"], 16)) == (
        log["blockHash"],
        market.task(task)["postedAt"],
    )
    assert ask(node, "eth_getBlockByHash", blocks[0]["hash"], False) == blocks[0]


def test_a_reorg_shows_through(market, public_node):
    node = public_node(UNPACED)
    market.post()
    log = board_logs(node, market)[-1]
    market.reorg(1)
    assert log not in board_logs(node, market)
    assert ask(node, "eth_getBlockByNumber", log["blockNumber"], False)["hash"] != log["blockHash"]


def test_old_state_is_pruned_and_wide_ranges_are_refused(market, public_node):
    node = public_node(UNPACED)
    old = ask(node, "eth_blockNumber")
    count = {"to": market.board.address, "data": "0x" + market.board.call("count").data.hex()}
    assert int(ask(node, "eth_call", count, old), 16) == 0
    market.skip(DAY, mine=False)
    assert ask(node, "eth_call", count, old)["code"] == -32000
    assert int(ask(node, "eth_call", count, "latest"), 16) == 0
    assert int(ask(node, "eth_estimateGas", count), 16) > 21_000
    assert "only 30000 are allowed" in board_logs(node, market, address=None)["message"]
    both = [market.board.address, market.log.address]
    assert "only 100000 are allowed" in board_logs(node, market, address=both)["message"]


@pytest.mark.parametrize(
    ("limits", "status", "codes"), [(DRPC, 500, [31] * 11), (GETH, 200, [-32600])], ids=["drpc", "geth"]
)
def test_a_large_batch_is_refused(public_node, limits, status, codes):
    reply = post(public_node(limits), *[("eth_chainId",)] * 11)
    assert (reply.status_code, [each["error"]["code"] for each in reply.json()]) == (status, codes)


def test_each_call_of_a_batch_counts_towards_the_rate(public_node):
    node = public_node(Limits(calls=5, seconds=600))
    statuses = [post(node, *[("eth_chainId",)] * size).status_code for size in (3, 3, 2, 1)]
    assert (statuses, node.refusals) == ([200, 429, 200, 429], 2)
