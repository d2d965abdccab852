import subprocess
import time
from contextlib import closing, contextmanager

import pytest
from eth_account import Account

from portal.practice import accounts, anvil
from portal.practice.clock import skip_to
from portal.practice.node import BlockJournal, DurableNode
from tests.support.product import wait_for

DAY = 86_400


def head(node):
    return node.rpc.block().hash


def clock(node):
    return int(node.rpc.request("eth_getBlockByNumber", "pending", False)["timestamp"], 16)


def submit(node, sender=accounts.POSTER.address, **fields):
    return node.rpc.request("eth_sendTransaction", {"from": sender, "to": accounts.WORKER.address, **fields})


def pay(node, **fields):
    node.rpc.wait_for(submit(node, **fields))


@pytest.fixture
def start(tmp_path):
    """Each start opens the same journal on a new anvil, which ends by kill -9."""
    with closing(BlockJournal(tmp_path / "chain")) as journal:
        journal.note(genesis_time=int(time.time()) - 10 * DAY)

    @contextmanager
    def started():
        with closing(BlockJournal(tmp_path / "chain")) as journal:
            node = DurableNode(journal, anvil.free_port())
            with subprocess.Popen(node.command()) as process:
                try:
                    wait_for(lambda: anvil.is_listening(node.port), every=0.005)
                    node.was_exact = node.restore()
                    yield node
                finally:
                    process.kill()

    return started


def test_the_node_holds_every_practice_account_unlocked_with_its_key(start):
    with start() as node:
        assert node.rpc.request("eth_accounts") == [account.address for account in accounts.ALL]
    assert all(Account.from_key(each.key).address.lower() == each.address for each in accounts.ALL)


def test_history_comes_back_with_the_same_hashes_and_goes_on(start):
    with start() as node:
        pay(node)
        node.rpc.request("evm_increaseTime", DAY)
        node.rpc.request("evm_mine")
        pay(node, to=None, data="0x5f5ffd", gas="0x20000")
        node.save()
        before = head(node)
    with start() as node:
        assert (node.was_exact, head(node)) == (True, before)
        pay(node)
        node.save()
        after = head(node)
    with start() as node:
        assert head(node) == after != before


def test_a_block_of_many_transactions_keeps_their_order(start):
    with start() as node:
        node.rpc.request("evm_setAutomine", False)
        for tip, sender in enumerate(accounts.ROLES * 3, start=1):
            submit(node, sender.address, maxPriorityFeePerGas=hex(tip), maxFeePerGas=hex(10**10))
        node.rpc.request("evm_mine")
        node.save()
        before = node.rpc.request("eth_getBlockByNumber", "latest", False)
    with start() as node:
        assert len(before["transactions"]) == 15
        assert head(node) == before["hash"]


def test_a_skip_with_no_block_after_it_is_kept(start):
    with start() as node:
        pay(node)
        skip_to(node.rpc, int(time.time()) + 3 * DAY)
        before = clock(node)
        node.save()
    with start() as node:
        assert before <= clock(node) < before + 300


def test_the_chain_clock_holds_when_the_machine_clock_has_gone_back(start):
    with start() as node:
        seen = clock(node) + DAY
        node.journal.note(clock_ahead=-10 * DAY, clock_seen=seen)
    with start() as node:
        assert clock(node) >= seen


@pytest.mark.parametrize("blocks_after", [0, 5])
def test_reverted_blocks_stay_gone(start, blocks_after):
    with start() as node:
        pay(node)
        snapshot = node.rpc.request("evm_snapshot")
        for _ in range(3):
            pay(node)
        node.save()
        node.rpc.request("evm_revert", snapshot)
        for _ in range(blocks_after):
            pay(node, value="0x7")
        node.save()
        before = head(node)
    with start() as node:
        assert head(node) == before


def test_a_reorg_is_journalled(start):
    with start() as node:
        for _ in range(5):
            pay(node)
        node.save()
        node.rpc.request("anvil_reorg", 3, [])
        pay(node)
        node.save()
        before = head(node)
    with start() as node:
        assert head(node) == before


def test_state_set_by_a_cheat_code_is_reported_and_the_transactions_are_kept(start):
    with start() as node:
        node.rpc.request("anvil_setBalance", "0x" + "11" * 20, "0x1")
        pay(node)
        node.save()
    with start() as node:
        assert not node.was_exact
        assert node.rpc.request("eth_getTransactionCount", accounts.POSTER.address, "latest") == "0x1"


def test_blocks_are_saved_as_they_come_and_on_the_way_out(start, tmp_path):
    with start() as node, closing(BlockJournal(tmp_path / "chain")) as reader:
        with node.saving():
            pay(node)
            wait_for(lambda: reader.height() == 1)
            pay(node)
        assert reader.hash_at(2) == head(node)
