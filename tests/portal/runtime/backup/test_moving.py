"""A running practice network on SQLite moves to another folder and, where there is one, to PostgreSQL."""

import json
from zipfile import ZipFile

import pytest

from governance.chain.network import load_network
from tests.support.market import Market
from tests.support.product import wait_for

pytestmark = pytest.mark.whole

DURABLE = ("record", "ask", "attempt", "result", "answerkey")


def kept(product, file):
    assert (done := product.run("backup", file)).returncode == 0, done.stderr
    with ZipFile(file) as archive:
        return {name: archive.read(f"tables/governance.{name}.jsonl") for name in DURABLE}


@pytest.mark.timeout(600)
def test_a_running_portal_moves_with_its_chain_and_carries_on(start_product, make_product, tmp_path):
    quiet = {"HOUSE_TASKS": "false"}
    old = start_product(embedded=True, empty=False, env=quiet)
    before = kept(old, tmp_path / "before.zip")
    old.stop()

    new = make_product(env=quiet)
    new.port = old.port
    assert (restored := new.run("restore", tmp_path / "before.zip")).returncode == 0, restored.stderr
    assert all(before.values())
    assert kept(new, tmp_path / "after.zip") == before
    assert (new.data / "secret-key").read_text() == (old.data / "secret-key").read_text()

    new.start()
    market = Market(load_network(str(new.data / "network.json")), tmp_path / "market.json")
    queued = market.read(market.executor.call("changeCount"))
    market.propose(market.board.call("setFee", 123, market.admin))
    wait_for(lambda: market.read(market.executor.call("changeCount")) > queued, 120)
    assert kept(new, tmp_path / "later.zip")["attempt"].startswith(before["attempt"])
    wait_for(
        lambda: json.loads(new.run("verify", "--all", "--json").stdout)["verdict"] in ("match", "withheld")
    )
    assert "Traceback" not in new.log
