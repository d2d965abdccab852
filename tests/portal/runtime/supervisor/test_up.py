import signal
import socket
import stat
import time
from contextlib import closing
from dataclasses import replace

import pytest

from governance.chain.network import load_network
from governance.chain.rpc import Node
from portal.practice import accounts
from portal.practice.node import BlockJournal
from tests.support.product import is_alive, wait_for

pytestmark = pytest.mark.whole
DAY = 86_400


def network_of(product):
    return load_network(str(product.data / "network.json"))


def node_of(product):
    return Node(network_of(product).rpc, skips=True)


def test_a_first_start_serves_a_deployed_chain_and_keeps_its_secret_private(product):
    network = network_of(product)
    assert product.get("/health").status_code == 200
    assert (network.practice, network.brain) == (True, product.url)
    assert node_of(product).has_code(network.active.board.address)
    assert abs(node_of(product).now() - time.time()) < 60
    assert stat.S_IMODE((product.data / "secret-key").stat().st_mode) == 0o600
    assert "Traceback" not in product.log
    assert "ERROR" not in product.log


@pytest.mark.embedded
def test_a_data_folder_in_use_is_refused(product):
    second = product.run("up", "--port", 0)
    assert second.returncode == 2
    assert "Another portal is running" in second.stderr
    assert product.get("/health").status_code == 200


@pytest.mark.embedded
def test_a_taken_port_is_refused_in_plain_words(make_product):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = make_product().run("up", "--port", port)
    assert refusal.returncode == 2
    assert f"Port {port} is taken" in refusal.stderr
    assert "Traceback" not in refusal.stderr


def test_after_kill_9_the_chain_comes_back_with_its_history_and_its_clock(start_product):
    product = start_product()
    node, secret = node_of(product), (product.data / "secret-key").read_text()
    node.request("evm_increaseTime", 3 * DAY)
    payment = network_of(product).usdg_token.call("transfer", accounts.WORKER.address, 1)
    receipt = node.wait_for(node.send_unlocked(payment, accounts.POSTER.address))
    with closing(BlockJournal(product.data / "chain.sqlite3")) as journal:
        wait_for(lambda: journal.hash_at(receipt.block) == receipt.block_hash)
    before = node.now()

    product.kill()
    product.start()

    assert node_of(product).block(receipt.block).hash == receipt.block_hash
    assert before - 1 <= node_of(product).now() < before + DAY
    assert (product.data / "secret-key").read_text() == secret
    assert "Deploying" not in product.log
    assert product.stop(signal.SIGINT) == 0


@pytest.mark.embedded
def test_an_interrupted_first_start_recovers_beside_another_portal(product, make_product):
    second = make_product().launch()
    wait_for(lambda: "Deploying" in second.log, seconds=120, every=0.005)
    second.kill()
    second.start()
    assert node_of(second).has_code(network_of(second).active.gate.address)
    assert network_of(second).rpc != network_of(product).rpc
    assert second.get("/health").status_code == product.get("/health").status_code == 200
    assert second.stop() == 0


@pytest.mark.embedded
def test_a_dead_child_is_named_and_stops_everything(start_product):
    product = start_product()
    family = product.descendants()
    product.child("follow").kill()
    assert product.process.wait(60) == 1
    assert "The chain follower was killed by signal 9" in product.log
    assert wait_for(lambda: not any(map(is_alive, family)))


@pytest.mark.embedded
def test_another_network_gets_no_chain_and_no_judge(product, start_product, tmp_path):
    theirs = replace(network_of(product), name="theirs", operated=False, practice=False, accounts={})
    theirs.save(tmp_path / "theirs.json")
    watcher = start_product(network=tmp_path / "theirs.json", env={"PRACTICE_JUDGE_URL": product.url})
    assert not any("anvil" in child.name() for child in watcher.descendants())
    assert "PRACTICE_JUDGE_URL" not in watcher.child("services workers").environ()
    assert "PRACTICE_JUDGE_URL" in product.child("services workers").environ()


@pytest.mark.embedded
def test_a_node_of_another_chain_is_refused_at_start(product, make_product, tmp_path):
    other = replace(network_of(product), chain_id=5, operated=False, practice=False, accounts={})
    other.save(tmp_path / "other.json")
    refusal = make_product(network=tmp_path / "other.json").run("up", "--port", 0)
    assert refusal.returncode == 2
    assert "serves chain 31337" in refusal.stderr
