import math
from dataclasses import replace

import pytest

from governance.chain.pacing import Priority, priority
from governance.chain.rpc import LogPager, Node, RateLimited, Refused
from tests.support.market import DAY, HOUR
from tests.support.proxy import Fault, fails
from tests.support.public_node import UNPACED


def hashes(logs):
    return [(log.transaction_hash, log.topics) for log in logs]


@pytest.fixture
def addresses(market):
    """Of two contracts, with logs spread over three hours."""
    for _ in range(3):
        market.hire(market.post(), "claude")
        market.skip(HOUR)
    return [market.board.address, market.log.address]


def everything(public):
    return public.network.active.from_block, Node(public.url).block().number


@pytest.mark.parametrize(
    ("limits", "most_calls"),
    [({}, 3), ({"provider": "drpc"}, 12), ({"logs": 4}, 60), ({"blocks_with_a_list": 30_000}, 5)],
    ids=["robinhood", "drpc", "log count", "lower cap"],
)
def test_every_log_arrives_within_the_nodes_caps(market, addresses, public_node, limits, most_calls):
    public = public_node(replace(UNPACED, **limits))
    first, last = everything(public)
    logs = Node(public.url).logs(addresses, first, last)
    assert hashes(logs) == hashes(market.node.logs(addresses, 0, market.head()))
    # At ten blocks a second. The chain has also grown for as long as the tests have been running.
    assert len(public.params_of("eth_getLogs")) <= math.ceil(most_calls * (last - first) / (10 * 3 * HOUR))


@pytest.mark.parametrize("cap", [5, 10])
@pytest.mark.parametrize(("code", "status"), [(-32005, 200), (-32600, 400), (22, 500)])
def test_a_range_halves_on_any_error_and_grows_again(market, proxy, cap, code, status):
    def capped(params, forward):
        if int(params[0]["toBlock"], 16) - int(params[0]["fromBlock"], 16) >= cap:
            raise Fault(code, "no", status)
        return []

    proxy.on("eth_getLogs", capped)
    pager = LogPager(Node(proxy.url), [market.board.address])
    assert [end for _, end in pager.pages(0, 40)][-1] == 40
    proxy.on("eth_getLogs", lambda params, forward: [])
    list(pager.pages(41, 500))
    assert pager.span > 10 * cap


def test_a_rate_limit_does_not_narrow_the_range(market, proxy):
    proxy.on("eth_getLogs", fails(status=429))
    pager = LogPager(Node(proxy.url), [market.board.address], span=16)
    with priority(Priority.NORMAL, patience=0), pytest.raises(RateLimited):
        pager.read(0, 100)
    assert pager.span == 16


def test_a_reply_of_exactly_the_usual_cap_is_taken_to_be_cut_off(market, addresses, proxy, monkeypatch):
    expected = market.node.logs(addresses, 0, market.head())
    monkeypatch.setattr("governance.chain.logs.MOST_LOGS", 6)
    proxy.on("eth_getLogs", lambda params, forward: forward()[:6])
    assert hashes(Node(proxy.url).logs(addresses, 0, market.head())) == hashes(expected)


def test_recent_logs_are_found_backwards_on_a_node_that_refuses_old_ones(market, public_node):
    market.skip(DAY)
    market.post()
    public = public_node(replace(UNPACED, provider="publicnode"))
    pages = LogPager(Node(public.url), [market.board.address]).pages_backwards(*everything(public))
    assert len(next(pages)[0]) == 1
    with pytest.raises(Refused, match="Archive requests"):
        list(pages)


@pytest.mark.parametrize("form", ["hex", "number", "zero"])
def test_a_logs_time_is_read_in_any_form(market, public_node, form):
    posted_at = market.task(market.post())["postedAt"]
    public = public_node(replace(UNPACED, log_times=form))
    log = Node(public.url).logs([market.board.address], *everything(public))[-1]
    assert log.timestamp == (0 if form == "zero" else posted_at)
