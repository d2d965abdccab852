"""The operator's way, by the real commands: from `deploy` to a payout, through an outage, to a successor."""

import shutil

import httpx
import pytest

from governance.models.tasks import Status
from tests.simulation import stack
from tests.support.market import DAY, HOUR
from tests.support.operating import Operator, await_status
from tests.support.product import wait_for
from tests.support.routes import every_url
from tests.support.safe import Safe

pytestmark = [pytest.mark.whole, pytest.mark.timeout(600)]


def pages_of(product):
    """Every route that takes no parameter, and each with the number 1."""
    urls = [url for url in every_url(["1"]) if not url.startswith("/static")]
    with httpx.Client(base_url=product.url, timeout=60, trust_env=False) as client:
        return {url: client.get(url) for url in urls}


def test_from_deploy_to_a_first_payout_and_on_to_a_successor(
    market, jev, alert_receiver, make_product, tmp_path, request
):
    secrets = {"JEV_API_KEY": "planted-jev-key", "RPC_URL": f"{market.network.rpc}/?key=planted-node-key"}
    env = {"JEV_URL": jev.url, "ALERT_URLS": alert_receiver.url, **secrets}
    product = make_product(network=tmp_path / "ours.json", env=env)
    operator = Operator(market, product)
    request.addfinalizer(operator.stop_work)
    # House tasks are counted by the day, so the test keeps clear of midnight.
    market.skip(DAY - market.now() % DAY + HOUR)
    first = operator.deploy(
        *("--usdg", market.usdg.address, "--brain-token", market.brain_token.address),
        *("--brain", operator.brain, "--guardian", Safe(market).address, "--watcher", operator.watcher),
        *("--portal-url", f"http://127.0.0.1:{product.port}", "--set", "house-tasks-per-day=1"),
    )
    product.start()
    for worker in operator.workers:
        first.stake(worker)
        operator.work(worker)
    await_status(first, 1, Status.GRADED)
    payee = first.task(1)["payee"]
    before = market.balance(payee)
    market.skip(DAY)
    await_status(first, 1, Status.PAID)
    assert market.balance(payee) - before == 1_940_000

    await_status(first, 2, Status.GRADED)
    product.stop()
    log, second = product.log, operator.deploy("--succeeds", operator.file)
    product.start()
    for worker in operator.workers:
        second.stake(worker)
    await_status(second, 1, Status.GRADED)
    market.skip(7 * HOUR)
    await_status(first, 2, Status.PAID)
    await_status(second, 1, Status.PAID)

    def accepted():
        listed = product.get("/api/v1/workers/").json()["results"]
        return sum(each["trackRecord"]["accepted"] for each in listed)

    wait_for(lambda: accepted() == 3, every=0.2)
    doctor = product.run("doctor")
    assert doctor.returncode == 0, doctor.stdout
    shown = [log, product.log, operator.printed, doctor.stdout, doctor.stderr, str(alert_receiver.alerts)]
    shown += [page.text for page in pages_of(product).values()]
    hidden = ["planted", alert_receiver.SECRET, market.keys[operator.brain][2:]]
    assert not [(secret, text) for secret in hidden for text in shown if secret in text]
    assert "Traceback" not in log + product.log


@pytest.mark.embedded
@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
def test_without_redis_decisions_wait_with_an_alert_and_then_resume(
    market, jev, alert_receiver, make_product, tmp_path, request
):
    redis = stack.redis(tmp_path, port := stack.free_port())
    redis.keep_running()
    request.addfinalizer(redis.crash)
    env = dict.fromkeys(("CACHE_URL", "BROKER_URL"), f"redis://127.0.0.1:{port}/0")
    env |= {"JEV_URL": jev.url, "ALERT_URLS": alert_receiver.url}
    product = make_product(network=market.network_file, env=env, embedded=True).start()

    redis.crash()
    market.propose(market.board.call("setFee", 100, market.admin))
    alert_receiver.wait_for("Decisions are waiting for Redis", timeout=120)
    assert [url for url, page in pages_of(product).items() if page.status_code >= 500] == []
    assert jev.requests == []

    redis.keep_running()
    wait_for(lambda: market.read(market.executor.call("changeCount")), 120, every=0.2)
    assert len(jev.requests) == 1
