import pytest

from governance.chain import sending
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, Refused, Unreachable
from governance.chain.sending import Transactor
from governance.chain.signing import RawCall, Signer
from tests.support.proxy import Hangup, fails


@pytest.fixture
def transactor(market, proxy):
    signer = Signer(market.keys[market.new_account()])
    return Transactor(Node(proxy.url, skips=True), signer, market.network.chain_id)


@pytest.fixture
def call(market):
    return market.usdg.call("transfer", market.admin, 1)


@pytest.fixture
def unmined(market, monkeypatch):
    """Nothing is mined until the test says so, and a sender looks again at once."""
    market.node.request("evm_setAutomine", False)
    monkeypatch.setattr(sending, "RESEND_AFTER", 0)


def signed_now(transactor, call, gas=100_000):
    nonce, _, price = transactor.node.account(transactor.address)
    return transactor.sign(call, nonce=nonce, gas=gas, gas_price=price)


def test_a_call_that_would_revert_is_not_sent(market, transactor, proxy):
    with pytest.raises(Revert) as revert:
        transactor.transact(market.board.call("setPaused", True))
    assert (revert.value.name, proxy.params_of("eth_sendRawTransaction")) == ("NotGuardian", [])


def test_a_broadcast_says_whether_the_node_has_each_transaction(market, transactor, call):
    sent = signed_now(transactor, call)
    assert transactor.broadcast([sent.raw]) == [None]
    market.node.wait_for(sent.hash)
    too_late = transactor.replace(sent, transactor.filler, gas=sent.gas, gas_price=sent.gas_price)
    again, refusal = transactor.broadcast([sent.raw, too_late.raw])
    assert (again, "nonce too low" in str(refusal)) == (None, True)


def test_a_transaction_that_never_reached_the_node_is_sent_again(
    market, transactor, proxy, call, monkeypatch
):
    def drop_at_first(params, forward):
        if not proxy.params_of("eth_getTransactionByHash"):
            raise Hangup
        return forward()

    monkeypatch.setattr(sending, "RESEND_AFTER", 0)
    proxy.on("eth_sendRawTransaction", drop_at_first)
    assert transactor.transact(call).succeeded
    assert market.node.nonce(transactor.address) == 1


def test_a_refusal_is_raised_at_once(transactor, proxy, call):
    proxy.on("eth_sendRawTransaction", fails(message="insufficient funds"))
    with pytest.raises(Refused, match="insufficient funds"):
        transactor.transact(call)


def test_a_waiting_transaction_is_repriced_when_gas_becomes_dearer(market, transactor, proxy, call, unmined):
    stored, dear = [], 100 * market.node.gas_price()

    def raise_the_price_then_mine(params, forward):
        proxy.on("eth_gasPrice", lambda params, forward: hex(dear))
        if len(stored) == 2:
            market.mine()
        return forward()

    proxy.on("eth_getTransactionReceipt", raise_the_price_then_mine)
    receipt = transactor.transact(call, store=stored.append)
    assert (receipt.transaction_hash, stored[1].gas_price) == (stored[1].hash, dear)
    assert stored[0].nonce == stored[1].nonce


def test_an_earlier_attempt_that_was_mined_is_not_repeated(market, transactor, call):
    stored = []
    first = transactor.transact(call, store=stored.append)
    assert transactor.transact(call, earlier=stored).transaction_hash == first.transaction_hash
    assert market.node.nonce(transactor.address) == 1


@pytest.mark.slow
def test_what_the_key_sent_elsewhere_is_left_to_be_mined_first(market, transactor, proxy, call):
    market.node.request("evm_setAutomine", False)
    other = signed_now(transactor, RawCall(market.admin))
    market.node.request("eth_sendRawTransaction", f"0x{other.raw.hex()}")

    def mine_once_it_is_seen(params, forward):
        count = forward()
        if params[1] == "pending":
            market.mine()
            market.node.request("evm_setAutomine", True)
        return count

    proxy.on("eth_getTransactionCount", mine_once_it_is_seen)
    assert transactor.transact(call).succeeded
    assert market.node.receipts([other.hash])[0].succeeded


def test_a_stuck_transaction_from_an_earlier_run_is_displaced(market, transactor, proxy, call, unmined):
    stuck = signed_now(transactor, RawCall(market.admin))
    market.node.request("eth_sendRawTransaction", f"0x{stuck.raw.hex()}")

    def mine_what_is_taken(params, forward):
        taken = forward()
        market.mine()
        return taken

    proxy.on("eth_sendRawTransaction", mine_what_is_taken)
    assert transactor.transact(call).succeeded
    assert market.node.receipts([stuck.hash]) == [None]


def test_it_stops_waiting_when_another_transaction_takes_the_nonce(market, transactor, proxy, call, unmined):
    stored = []

    def overtake(params, forward):
        proxy.off("eth_getTransactionReceipt")
        other = transactor.replace(stored[0], transactor.filler, gas=21_000, gas_price=0)
        market.node.request("eth_sendRawTransaction", f"0x{other.raw.hex()}")
        market.mine()

    proxy.on("eth_getTransactionReceipt", overtake)
    with pytest.raises(Unreachable, match="took its place"):
        transactor.transact(call, store=stored.append)
