import pytest
from eth_account import Account
from eth_account.messages import encode_defunct

from governance.chain.signing import RawCall
from governance.models import Proposal, Task
from portal.actions.registry import ACTIONS
from portal.api.policies import document
from tests.support.api import post
from tests.support.market import USDG
from tests.support.uploads import hired

TASK = {
    "title": "Name a prime",
    "brief": "Between 10 and 20.",
    "levels": "Right\nWrong",
    "paidLevels": 1,
    "bounty": "2.5 USDG",
    "duration": "1 day",
}


def send(market, step):
    sent = step["transaction"]
    return market.send(RawCall(sent["to"].lower(), bytes.fromhex(sent["data"][2:])), sent["from"].lower())


def test_every_action_has_an_endpoint():
    assert {f"/api/v1/transactions/{name}/" for name in ACTIONS} <= document()["paths"].keys()


def test_a_task_is_posted_after_an_approval_of_exactly_its_bounty(market, sync, client):
    approval, posting = post(client, "transactions/post/", TASK | {"from": market.poster})["steps"]
    assert "exactly 2.50 USDG" in approval["title"]
    send(market, approval)
    assert market.read(market.usdg.call("allowance", market.poster, market.board.address)) == 5 * USDG // 2
    (posting,) = post(client, "transactions/post/", TASK | {"from": market.poster})["steps"]
    assert int(posting["transaction"]["chainId"], 16) == market.network.chain_id
    send(market, posting)
    sync()
    assert (Task.objects.get().title, Task.objects.get().bounty) == ("Name a prime", 5 * USDG // 2)


@pytest.mark.parametrize("bounty", ["2,5 usdg", " 2.50USDG "])
def test_a_unit_is_taken_however_it_is_typed(market, sync, client, bounty):
    plan = post(client, "transactions/post/", TASK | {"from": market.poster, "bounty": bounty})
    assert "exactly 2.50 USDG" in plan["steps"][0]["title"]


def test_a_proposal_takes_the_fields_of_its_setting(market, sync, client):
    body = {"from": market.proposer, "setting": "setFee", "rationale": "Posters pay less.", "feeBps": "1%"}
    assert post(client, "transactions/propose/", body, 409)["fields"].keys() == {"feeRouter"}
    for step in post(client, "transactions/propose/", body | {"feeRouter": market.admin})["steps"]:
        send(market, step)
    sync()
    assert bytes(Proposal.objects.get().data) == market.board.call("setFee", 100, market.admin).data


def test_a_delivery_gives_no_transaction_until_its_upload_is_signed(market, sync, client):
    body = {"from": market.worker, "task": hired(market), "text": "13"}
    sync()
    plan = post(client, "transactions/deliver/", body)
    assert plan["steps"] == []
    signed = Account.sign_message(
        encode_defunct(text=plan["signFirst"]["message"]), market.keys[market.worker]
    )
    (step,) = post(client, "transactions/deliver/", body | {"signature": signed.signature.to_0x_hex()})[
        "steps"
    ]
    assert market.event(send(market, step), "WorkSubmitted")["id"] == body["task"]


def test_a_revert_becomes_a_sentence_and_an_older_set_can_be_named(market, sync, client):
    body = {"from": market.poster, "task": market.post(), "set": market.board.address}
    market.add_set()
    sync()
    assert post(client, "transactions/finalize/", body, 409)["code"] == "refused"
    post(client, "transactions/finalize/", {"from": market.poster, "task": body["task"]}, 404)
    market.skip(2 * 86_400, mine=False)
    (step,) = post(client, "transactions/finalize/", body)["steps"]
    assert market.event(send(market, step), "BountyRefunded")["id"] == body["task"]


@pytest.mark.parametrize(
    ("change", "status", "field"),
    [
        ({"bounty": "2500000"}, 400, "bounty"),
        ({"paidLevels": "1"}, 400, "paidLevels"),
        ({"from": "me"}, 400, "from"),
        ({"bounty": "1,000 USDG"}, 409, "bounty"),
        ({"paidLevels": 0}, 409, "paidLevels"),
        ({"bounti": "1 USDG"}, 400, "bounti"),
    ],
)
def test_a_refusal_names_its_field(market, sync, client, change, status, field):
    refusal = post(client, "transactions/post/", TASK | {"from": market.poster} | change, status)
    assert refusal["fields"].keys() == {field}


def test_an_outage_is_not_a_refusal(market, sync, client, proxy):
    proxy.__exit__(None, None, None)
    assert post(client, "transactions/post/", TASK | {"from": market.poster}, 503)["code"] == "unavailable"
