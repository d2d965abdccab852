import time

import pytest

from governance.chain.rpc import Node
from portal.practice import accounts, anvil


@pytest.fixture
def fake_deno(tmp_path, settings, monkeypatch):
    settings.TOOLS_DIR = tmp_path / "tools"

    def install(script):
        deno = tmp_path / "deno"
        deno.write_text(f"#!/bin/sh\n{script}\n")
        deno.chmod(0o755)
        monkeypatch.setattr(anvil, "find_deno_bin", lambda: str(deno))

    return install


def test_a_download_with_another_hash_is_discarded(fake_deno, settings):
    fake_deno('mkdir -p "$DENO_DIR/npm/bin" && echo other > "$DENO_DIR/npm/bin/anvil"')
    with pytest.raises(anvil.AnvilError, match="pinned hash"):
        anvil.executable()
    assert not (settings.TOOLS_DIR / f"anvil-{anvil.VERSION}").exists()


def test_a_failed_download_gives_its_cause(fake_deno):
    fake_deno("echo no route >&2; exit 1")
    with pytest.raises(anvil.AnvilError, match="no route"):
        anvil.executable()


def test_a_test_chain_can_be_reorganised_200_blocks_deep():
    with anvil.running() as url:
        node = Node(url)
        payment = {"from": accounts.POSTER.address, "to": accounts.WORKER.address}
        node.request("anvil_mine", 1)
        node.wait_for(node.request("eth_sendTransaction", payment))
        node.request("anvil_mine", 199)
        node.request("anvil_reorg", 200, [])
        assert node.nonce(accounts.POSTER.address) == 0


def test_the_pending_block_follows_a_skip_with_no_block_mined():
    with anvil.running() as url:
        node = Node(url, skips=True)
        before = int(time.time())
        node.request("evm_increaseTime", 3_600)
        assert before + 3_598 <= node.now() <= time.time() + 3_602
        assert node.block().number == 0
