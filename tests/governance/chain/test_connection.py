from dataclasses import replace

import pytest

from governance.chain.pacing import Priority, page_priority, priority
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, Pruned, RateLimited, Refused, Unreachable
from tests.support.market import DAY
from tests.support.proxy import Fault, Hangup, Proxy, fails
from tests.support.public_node import DRPC, GETH, UNPACED, Limits, PublicNode

KEY = "0123456789abcdef"


@pytest.mark.parametrize(
    "url",
    [
        "http://{host}/v2/{key}",
        "http://{host}/v2/{key}?chain=1",
        "http://{host}/?apikey={key}&chain=1",
        "http://me:{key}@{host}/",
    ],
)
def test_a_key_that_the_provider_repeats_is_left_out_of_the_error(url):
    with Proxy("") as provider:
        provider.on("*", fails(message=f"the key {KEY} is over its quota"))
        with pytest.raises(Refused) as refusal:
            Node(url.format(host=provider.url.removeprefix("http://"), key=KEY)).chain_id()
    assert str(refusal.value) == "The node refused: the key [hidden] is over its quota"


def newest(node, count):
    head = node.chain.head
    return list(range(head - count + 1, head + 1))


def numbers_of(blocks):
    return [block.number for block in blocks]


@pytest.mark.parametrize("limits", [replace(DRPC, calls=None), GETH], ids=["drpc", "geth"])
def test_a_batch_cap_is_found_once_and_kept_to_by_every_process(market, public_node, monkeypatch, limits):
    public, lengths, handle = public_node(limits), [], PublicNode.handle

    def counting(self, exchange):
        lengths.append(len(exchange.json) if isinstance(exchange.json, list) else 1)
        handle(self, exchange)

    monkeypatch.setattr(PublicNode, "handle", counting)
    wanted = newest(public, 40)
    assert numbers_of(Node(public.url).blocks(wanted)) == wanted
    lengths.clear()
    another = Node(public.url)
    assert numbers_of(another.blocks(wanted)) == wanted
    assert another.account(market.brain).nonce == market.node.nonce(market.brain)
    assert max(lengths) == limits.batch


def test_a_node_that_takes_no_batches_is_asked_one_call_at_a_time(market):
    class NoBatches(Proxy):
        def handle(self, exchange):
            if isinstance(exchange.json, list):
                exchange.reply(200, {"id": None, "error": {"code": -32600, "message": "invalid request"}})
            else:
                super().handle(exchange)

    with NoBatches(market.network.rpc) as proxy:
        assert numbers_of(Node(proxy.url).blocks([0, 1, 2, 3, 4])) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("fault", [{"response_bytes": 3_000}, {"timeout_every": 4}], ids=str)
def test_calls_that_the_node_did_not_get_to_are_asked_again(public_node, fault):
    public = public_node(replace(UNPACED, **fault))
    wanted = newest(public, 20)
    assert numbers_of(Node(public.url).blocks(wanted)) == wanted


@pytest.mark.parametrize("reply", ["429", "200", "text"])
def test_a_rate_limit_is_waited_out_and_nothing_is_fetched_twice(public_node, reply):
    public = public_node(Limits(calls=10, seconds=0.2, rate_reply=reply))
    node, wanted = Node(public.url), newest(public, 20)
    assert numbers_of([*node.blocks(wanted[:9]), *node.blocks(wanted[9:])]) == wanted
    assert (len(public.calls), public.refusals > 0, node.is_rate_limited) == (20, True, True)


def test_what_was_fetched_is_kept_when_patience_runs_out(public_node):
    public = public_node(Limits(calls=6, seconds=3600, batch=3))
    with priority(Priority.BACKGROUND, patience=0):
        results = Node(public.url).batch([("eth_chainId", ())] * 9)
    assert [type(result) for result in results] == [str] * 6 + [RateLimited] * 3


def test_a_page_gives_up_on_a_node_that_goes_on_refusing(proxy, monkeypatch):
    monkeypatch.setattr("governance.chain.pacing.PAGE_PATIENCE", 0)
    proxy.on("*", fails(status=429))
    node = Node(proxy.url)

    @page_priority
    def view(request):
        with priority(Priority.BACKGROUND):
            node.chain_id()

    with pytest.raises(RateLimited):
        view(None)
    assert len(proxy.calls) == 1


def test_a_dropped_connection_is_retried_unless_the_call_would_act_twice(market, proxy):
    def drop_the_first(params, forward):
        if len(proxy.calls) == 1:
            raise Hangup
        return forward()

    proxy.on("*", drop_the_first)
    assert Node(proxy.url).chain_id() == market.network.chain_id
    proxy.calls.clear()
    with pytest.raises(Unreachable):
        Node(proxy.url).request("eth_sendTransaction", {"from": market.poster, "to": market.poster})
    assert len(proxy.calls) == 1


@pytest.mark.parametrize(
    "data", ["0x0", "0x", "0xzz", "Reverted", {"message": "no"}, "0x4e487b71" + "ff" * 32]
)
def test_odd_revert_data_is_a_revert_with_no_reason(market, proxy, data):
    proxy.on("eth_call", fails(code=3, message="execution reverted", data=data))
    with pytest.raises(Revert) as revert:
        Node(proxy.url).read(market.board.call("count"))
    assert revert.value.name == ""


def test_an_error_with_null_data_is_no_revert(market, proxy):
    def refuse(params, forward):
        fault = Fault(message="header not found")
        fault.error["data"] = None
        raise fault

    proxy.on("eth_call", refuse)
    with pytest.raises(Refused, match="header not found"):
        Node(proxy.url).read(market.board.call("count"))


@pytest.mark.parametrize("method", ["eth_getBalance", "eth_getTransactionCount", "eth_getBlockByNumber"])
@pytest.mark.parametrize("result", [None, "many", {}], ids=str)
def test_an_answer_of_the_wrong_form_is_a_refusal(market, proxy, method, result):
    proxy.on(method, lambda params, forward: result)
    with pytest.raises(Refused, match="wrong form"):
        Node(proxy.url).account(market.brain)


@pytest.mark.parametrize("back", [7_000, 7_001], ids=["one wording", "the other"])
def test_pruned_state_is_told_from_other_refusals(market, public_node, back):
    public = public_node(UNPACED)
    market.skip(DAY)
    node = Node(public.url)
    with pytest.raises(Pruned):
        node.read_all([market.board.call("count")] * 2, node.block().number // 2 * 2 - back)
