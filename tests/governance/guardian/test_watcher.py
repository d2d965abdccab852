import pytest
from eth_account import Account

from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.pacing import Priority, priority
from governance.chain.rpc import Node, NodeError
from governance.chain.units import checksum
from governance.models import Change, WatcherTransaction
from tests.support.deciding import alert_titles
from tests.support.guarding import BREACH, dropped_by_a_reorg, fee, is_vetoed
from tests.support.proxy import Hangup


def test_only_a_breach_is_vetoed_and_only_once(market, sync, watcher):
    fine, breach = market.queue(market.board.call("setPaused", False)), market.queue(fee(market, 900))
    sync()
    nonce, ours = market.node.nonce(market.watcher), watcher()
    ours.step()
    market.mine()
    ours.step()
    sync()
    ours.step()
    assert (is_vetoed(market, fine), is_vetoed(market, breach)) == (False, True)
    assert Change.find(1, breach).veto_reason == f"Automatic veto. {BREACH}"
    assert market.node.nonce(market.watcher) == nonce + 1
    assert not WatcherTransaction.objects.exists()
    assert alert_titles() == []


def test_two_processes_with_one_key_send_one_transaction(market, sync, watcher):
    market.queue(fee(market, 900))
    sync()
    nonce = market.node.nonce(market.watcher)
    market.node.request("evm_setAutomine", False)
    for each in (watcher(), watcher(), watcher()):
        each.step()
    market.mine()
    assert is_vetoed(market, 1)
    assert market.node.nonce(market.watcher, "pending") == nonce + 1
    assert alert_titles() == []


def test_a_veto_that_an_earlier_release_stored_is_sent_as_it_was_signed(market, sync, watcher):
    market.queue(fee(market, 900))
    sync()
    change, veto = Change.find(1, 1), market.gate.call("veto", 1, "Signed before the upgrade.")
    nonce, _, price = market.node.account(market.watcher)
    fields = {"chainId": market.network.chain_id, "nonce": nonce, "gas": 300_000, "gasPrice": price}
    signed = Account.sign_transaction(
        fields | {"to": checksum(veto.to), "data": veto.data}, market.keys[market.watcher]
    )
    WatcherTransaction.objects.create(
        sender=market.watcher,
        nonce=nonce,
        fingerprint=f"{change.subject}:1:{change.eta}",
        gas_price=price,
        raw=bytes(signed.raw_transaction),
    )
    watcher().step()
    market.mine()
    sync()
    assert Change.find(1, 1).veto_reason == "Signed before the upgrade."


def test_a_harmless_change_that_a_reorg_gave_the_number_is_not_vetoed(market, sync, watcher):
    with dropped_by_a_reorg(market):
        market.queue(fee(market, 900))
        sync()
    market.queue(fee(market, 200))
    watcher().step()
    market.mine()
    assert not is_vetoed(market, 1)


def test_a_veto_that_never_arrived_is_reported_and_replaced_once_it_is_not_wanted(
    market, sync, watcher, proxy
):
    def lose(params, forward):
        raise Hangup

    with dropped_by_a_reorg(market):
        market.queue(fee(market, 900))
        sync()
        ours = watcher(node=Node(proxy.url))
        proxy.on("eth_sendRawTransaction", lose)
        with pytest.raises(NodeError), priority(Priority.NORMAL, patience=0):
            ours.step()
        assert alert_titles() == ["The watcher could not veto change 1"]
        proxy.off("eth_sendRawTransaction")
        nonce = market.node.nonce(market.watcher)
    market.queue(fee(market, 200))
    sync()
    ours.step()
    market.mine()
    assert market.node.nonce(market.watcher) == nonce + 1
    assert not is_vetoed(market, 1)


def test_a_key_that_is_no_longer_the_watcher_tells_the_guardian_and_vetoes_once_it_is_again(
    market, sync, watcher
):
    market.send(market.gate.call("setWatcher", ZERO_ADDRESS), market.guardian)
    market.queue(fee(market, 900))
    sync()
    ours = watcher()
    ours.step()
    assert alert_titles() == ["The watcher could not veto change 1"]
    market.send(market.gate.call("setWatcher", market.watcher), market.guardian)
    sync()
    ours.step()
    market.mine()
    assert is_vetoed(market, 1)


@pytest.mark.parametrize("fault", ["password", "key"])
def test_a_wrong_password_or_the_brains_key_turns_it_off_aloud(market, watcher, fault):
    watcher(**{fault: {"password": "wrong", "key": market.brain}[fault]}).step()
    assert alert_titles() == ["The automatic veto is off"]
