"""A second portal watching a first, both started as a user would start them."""

import json
import socket

import httpx
import pytest

from governance.chain.network import load_network
from tests.support.dishonest import OtherBrain, Site
from tests.support.market import Market
from tests.support.outsider import Outsider
from tests.support.product import wait_for
from tests.support.reading import Shown

pytestmark = pytest.mark.whole


def listed(product, name):
    return product.get(f"/api/v1/{name}/?limit=200").json()["results"]


def facts(product, name, *fields):
    return [[item[field] for field in fields] for item in listed(product, name)]


def act(portal, outsider, action, role, **fields):
    """Have the portal prepare an action, and sign it as a wallet would."""
    sender = outsider.network["accounts"][role]
    plan = (
        httpx.post(f"{portal.url}/api/v1/transactions/{action}/", json={"from": sender, **fields}, timeout=60)
        .raise_for_status()
        .json()
    )
    if plan["signFirst"]:
        signature = outsider.w3.eth.sign(sender, text=plan["signFirst"]["message"]).to_0x_hex()
        act(portal, outsider, action, role, **fields, signature=signature)
    for step in plan["steps"]:
        sent = outsider.w3.manager.request_blocking("eth_sendTransaction", [step["transaction"]])
        assert outsider.w3.eth.wait_for_transaction_receipt(sent).status


def work_through(watcher, operator):
    """A task is delivered, rejected and disputed with the watcher's help alone."""
    outsider = Outsider(operator)
    task = outsider.post("f(3) == 9")

    def status():
        return watcher.get(f"/api/v1/tasks/{task}/").json().get("status")

    wait_for(lambda: status() == "hired", every=0.5)
    act(watcher, outsider, "deliver", "worker", task=task, text="zebrawork")
    wait_for(lambda: status() == "graded", every=0.5)
    page = Shown(watcher.get(f"/tasks/{task}/").text).text
    assert "withheld work is not held here" in page
    assert "zebrawork" not in page
    act(watcher, outsider, "dispute", "worker", task=task)
    wait_for(lambda: status() == "ruled", every=0.5)


@pytest.mark.timeout(600)
def test_a_watcher_shows_what_the_operator_does_and_catches_four_kinds_of_lie(start_product, tmp_path):
    operator = start_product(empty=False, env={"HOUSE_TASKS": "false"})
    file = tmp_path / "theirs.json"
    published = operator.get("/api/v1/network/").json()["network"]

    with Site() as site:
        file.write_text(json.dumps(published | {"trustedOrigins": [*published["trustedOrigins"], site.url]}))
        watcher = start_product(network=file)

        def both_agree():
            views = [
                (
                    facts(each, "tasks", "id", "title", "status", "bounty"),
                    listed(each, "workers") and facts(each, "workers", "id", "price"),
                    facts(each, "decisions", "id", "outcome", "payloadHash", "verdict"),
                )
                for each in (operator, watcher)
            ]
            verdicts = {verdict for *_, verdict in views[0][2]}
            return views[0] == views[1] and verdicts == {"match", "withheld"}

        wait_for(lambda: watcher.get("/health").status_code == 200, every=0.5)
        work_through(watcher, operator)
        wait_for(both_agree, 120, every=1)
        wait_for(lambda: "Agrees" in Shown(watcher.get("/status/").text).text, every=1)
        assert "only watches" in Shown(watcher.get("/status/").text).text
        assert json.loads(watcher.run("verify", "--all", "--json").stdout)["verdict"] == "withheld"

        # A thief takes the seat, so that the honest brain no longer decides.
        market = Market(load_network(str(operator.data / "network.json")), tmp_path / "market.json")
        market.brain = market.new_account()
        market.send(market.log.call("setBrain", market.brain), market.admin)
        site.open.clear()
        lies = OtherBrain(market, site).lie_in_four_ways()
        site.open.set()
        wait_for(
            lambda: len(watcher.get("/api/v1/decisions/?verdict=mismatch").json()["results"]) == 4, every=1
        )

        for number, check in lies.items():
            assert f"{check.capitalize()}: failed" in Shown(watcher.get(f"/decisions/{number}/").text).text
            wait_for(lambda number=number: f"Decision {number} failed verification" in watcher.log)


@pytest.mark.embedded
def test_an_unreachable_node_gets_a_plain_message_and_pages_that_say_so(start_product):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        watcher = start_product(
            network="mainnet", env={"RPC_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        )
        wait_for(lambda: "The node did not answer" in watcher.get("/status/").text, every=0.5)
        verified = watcher.run("verify", 1)
    assert "set RPC_URL" in watcher.log
    assert "Traceback" not in watcher.log
    assert [watcher.get(path).status_code for path in ("/", "/tasks/", "/health")] == [200, 200, 503]
    assert (verified.returncode, verified.stdout.splitlines()[-1]) == (1, "verdict: unverified")
