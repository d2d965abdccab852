"""An operator and a watcher, each by the real commands, with nothing but a public node."""

import json

import pytest

from governance.models.tasks import Status
from tests.support.market import DAY, HOUR
from tests.support.operating import Operator, await_status
from tests.support.product import wait_for
from tests.support.public_node import Limits, PublicNode
from tests.support.receiver import Receiver
from tests.support.safe import Safe

pytestmark = [pytest.mark.whole, pytest.mark.embedded, pytest.mark.timeout(900)]

# True here, since the test moves the chain's clock on.
SKIPPED_CLOCK = "Warning: The portal's clock disagrees with the chain's"


@pytest.mark.parametrize("limits", [Limits(), Limits(batch=3)], ids=["100 calls in 6 s", "batches of three"])
def test_a_network_is_deployed_run_and_watched_through_a_public_node(
    limits, market, jev, alert_receiver, make_product, tmp_path, request
):
    node = PublicNode(market.network.rpc, limits)
    request.addfinalizer(node.close)
    env = {"JEV_URL": jev.url, "ALERT_URLS": alert_receiver.url, "RPC_URL": node.url}
    product = make_product(network=tmp_path / "ours.json", env=env, embedded=True)
    operator = Operator(market, product)
    request.addfinalizer(operator.stop_work)
    # House tasks are counted by the day, so the test keeps clear of midnight.
    market.skip(DAY - market.now() % DAY + HOUR)
    ours = operator.deploy(
        *("--usdg", market.usdg.address, "--brain-token", market.brain_token.address),
        *("--brain", operator.brain, "--guardian", Safe(market).address, "--watcher", operator.watcher),
        *("--portal-url", f"http://127.0.0.1:{product.port}", "--set", "house-tasks-per-day=1"),
    )
    product.start()

    # A task is hired, delivered by `work` and graded. A proposal is decided, queued and vetoed.
    for worker in operator.workers:
        ours.stake(worker)
        operator.work(worker)
    ours.propose(ours.board.call("setFee", 100, ours.executor.address))
    alert_receiver.wait_for("Change 1 is queued", timeout=200)
    veto = product.run("veto", 1, "--reason", "No.", "--keystore", operator.keystore(operator.watcher))
    assert veto.returncode == 0, veto.stdout + veto.stderr
    assert ours.read(ours.executor.call("getChange", 1))["vetoed"]
    await_status(ours, 1, Status.GRADED)
    operator.stop_work()
    payee = ours.task(1)["payee"]
    before = market.balance(payee)
    market.skip(7 * HOUR)
    await_status(ours, 1, Status.PAID)
    assert market.balance(payee) - before == 1_940_000

    # The watcher is another client of the node, so it has an allowance of its own.
    published = product.get("/api/v1/network/").json()["network"] | {"trustedOrigins": [product.url]}
    (file := tmp_path / "theirs.json").write_text(json.dumps(published))
    with PublicNode(market.network.rpc, limits) as their_node, Receiver() as their_alerts:
        their_node.chain = node.chain
        env = {"RPC_URL": their_node.url, "ALERT_URLS": their_alerts.url}
        watcher = make_product(network=file, env=env, embedded=True).start()

        def verdicts(portal):
            return [each["verdict"] for each in portal.get("/api/v1/decisions/").json()["results"]]

        wait_for(lambda: verdicts(watcher) == verdicts(product) == ["match"] * 3, 200, every=0.5)
        for command in (("verify", 1), ("verify", "--all")):
            assert watcher.run(*command).stdout.splitlines()[-1] == "verdict: match"
        wait_for(lambda: watcher.get("/api/v1/status/").json()["audit"]["finishedAt"], 200, every=0.5)
        watcher.stop()
        assert set(their_alerts.titles) <= {SKIPPED_CLOCK}
    assert {title for title in alert_receiver.titles if "Change 1" not in title} == {SKIPPED_CLOCK}
    assert wait_for(lambda: list(product.data.glob("backups/portal-*.zip")))
    assert "Traceback" not in product.log + watcher.log
