"""The client against the real portal, honest and then lying."""

import subprocess
import sys
from dataclasses import replace

import pytest

from decisions.documents.data_uri import encode
from decisions.documents.seals import seal_key
from decisions.keccak import keccak_hex
from governance.chain.calls import Call, decode_values
from governance.chain.signing import Signer
from governance.client.checking import check_plan
from governance.client.pins import Pin
from governance.client.portal import OfferedMessage, OfferedPlan, OfferedStep, UnsafePlan
from governance.client.rules import RULES, Asked
from portal.actions.registry import ACTIONS
from portal.checkout import ROOT
from tests.support.market import BRAIN, DAY, USDG
from tests.support.sealing import QUESTION

THIEF = "0x" + "ba" * 20
POST = {"title": "A prime", "brief": "Name one.\r\n", "levels": "Right\nWrong", "paidLevels": 1}
POST |= {"bounty": "2 USDG", "duration": "1 day"}
JOIN = {"name": "Bot", "about": "Writes Python.", "stake": "500 BRAIN", "price": "0.2 USDG"}


def test_every_action_of_this_portal_has_a_rule():
    assert ACTIONS.keys() - RULES.keys() == set()


@pytest.mark.slow
def test_a_new_key_starts_from_nothing_and_a_task_goes_its_whole_way(market, client_of, served):
    new = Signer(key := "0x" + "5e" * 32).address
    market.keys[new] = key
    worker, poster = client_of(new), client_of(market.poster)
    assert "has not staked" in worker.standing(new)["reason"]
    worker.send("faucet")
    assert worker.plan("join", JOIN).costs == {"BRAIN": 600 * BRAIN}
    assert worker.send("join", JOIN).created == {"proposal": 1}
    assert "Its application" in worker.standing(new)["reason"]
    market.allow(new)
    for action, fields in [
        ("add-stake", {"amount": "2 BRAIN"}),
        ("set-price", {"price": "1 USDG"}),
        ("unstake", {"amount": "1 BRAIN"}),
    ]:
        worker.send(action, fields)
    assert worker.account(new)["stakes"][0]["staked"] == str(501 * BRAIN)

    sent = poster.send("post", POST)
    assert (sent.created, len(sent.transactions), sent.mirrored) == ({"task": 1}, 2, True)
    poster.send("raise-bar", {"task": 1, "bar": "80%"})
    market.hire(1, new)
    worker.send("deliver", {"task": 1, "text": "13\r\n"})
    assert market.task(1)["resultHash"] == keccak_hex(b"13\n")
    market.grade(1)
    poster.send("dispute", {"task": 1})
    market.rule(1)
    assert poster.plan("appeal", {"task": 1}).costs == {"USDG": USDG // 2}
    market.skip(2 * DAY)
    poster.send("finalize", {"task": 1})
    assert int(worker.account(new)["balances"]["USDG"]) > 1_001 * USDG


def test_a_key_is_sealed_with_the_post_or_uploaded_after_it(market, client_of):
    poster, sealed = client_of(market.poster), seal_key("13")
    poster.send("post", POST | {"answerKey": "```json\n13\n```", "bar": "80%"})
    later = market.post(QUESTION.with_seal(sealed).encode())
    assert poster.send("upload-sealed", {"task": later, "text": sealed.text + "\n"}).transactions == []
    assert [poster.portal.get(f"tasks/{task}/")["seal"]["held"] for task in (1, later)] == [True, True]
    assert market.task(1)["gradeThresholdBps"] == 8_000


def test_proposals_and_the_guardians_actions_pass_their_rules(market, client_of):
    proposer, guardian = client_of(market.proposer), client_of(market.guardian)
    fee = {"setting": "setFee", "feeBps": "1%", "feeRouter": market.executor.address, "rationale": "Cheaper."}
    proposer.send("propose", fee)
    call = market.board.call("setFee", 100, market.executor.address)
    change = market.queue(call, market.decide_change(call))
    market.skip(3 * 3600)
    proposer.plan("settle", {"proposal": 1})
    proposer.plan("execute", {"change": change})
    guardian.send("veto", {"change": change, "reason": "Not\n this."})
    client_of(market.admin).plan("clear-veto", {"change": change})
    guardian.send("pause", {"reason": "Wait."})
    guardian.plan("unpause", {"reason": "Go."})


def step(call, asked, **changes):
    fields = {"chainId": hex(asked.network.chain_id), "from": asked.sender, "to": call.to, "value": "0x0"}
    return OfferedStep(fields | {"data": "0x" + call.data.hex()} | changes)


def with_argument(call, position, value):
    return replace(call, args=(*call.args[:position], value, *call.args[position + 1 :]))


def test_a_plan_that_differs_from_what_was_asked_is_refused(market, client_of):
    plan = client_of(market.poster).plan("post", POST)
    asked, (approve, post) = plan.asked, (each.call for each in plan.steps)
    other = b'{"title":"Mine","brief":"Pay me.","levels":["A","B"],"passIndex":1}'
    lies = {
        "another bounty": [with_argument(post, 0, 200 * USDG)],
        "another deadline": [with_argument(post, 1, post.args[1] + DAY)],
        "another briefHash": [with_argument(post, 2, keccak_hex(other))],
        "another briefURI": [with_argument(post, 3, encode(other))],
        "amount: 2000001": [with_argument(approve, 1, 2 * USDG + 1), post],
        "spender: 0xBa": [with_argument(approve, 0, THIEF), post],
        "Token.approve": [replace(approve, to=market.brain_token.address), post],
        "Token.transfer": [approve, post, market.usdg.call("transfer", THIEF, 1)],
        r"calls TaskBoard.post\(": [approve, post, post],
        "leaves out": [approve],
        "not one of the pinned": [replace(post, to=THIEF)],
    }
    plans = {why: [step(call, asked) for call in calls] for why, calls in lies.items()} | {
        "sends gas money": [step(post, asked, value="0x1")],
        "another chain": [step(post, asked, chainId="0x1")],
        "decoded exactly": [step(post, asked, data=f"0x{post.data.hex()}00")],
    }
    for why, steps in plans.items():
        with pytest.raises(UnsafePlan, match=f"(?i){why}"):
            check_plan(asked, OfferedPlan("Posts your task.", steps))
    with pytest.raises(UnsafePlan, match="signature"):
        check_plan(asked, OfferedPlan("", [], sign_first=OfferedMessage("Sign in to another site")))


def test_an_action_with_no_rule_may_make_only_the_call_of_its_name_with_the_values_given(market):
    def check(action, fields, *calls):
        asked = Asked(action, fields, market.poster, market.network, market.node)
        return check_plan(asked, OfferedPlan("", [step(call, asked) for call in calls]))

    watch = market.gate.call("setWatcher", market.worker)
    assert check("set-watcher", {"account": market.worker.upper()}, watch).steps[0].call == watch
    for action, fields, *calls in [
        ("set-watcher", {"account": THIEF}, watch),
        (
            "set-watcher",
            {"account": market.worker},
            market.usdg.call("approve", market.gate.address, 1),
            watch,
        ),
        ("boost", {"task": 7}, market.board.call("dispute", 7)),
        ("transfer", {"to": THIEF, "amount": 5}, market.usdg.call("transfer", THIEF, 5)),
        ("stake", {"amount": 5}, market.staking.call("stake", 5, 5)),
    ]:
        with pytest.raises(UnsafePlan):
            check(action, fields, *calls)


@pytest.mark.slow
def test_nothing_is_signed_for_a_portal_that_lies(market, client_of, served):
    market.hire(task := market.post(), market.enrol())
    nonce, delivery = market.node.nonce(market.worker), {"task": task, "text": "13"}

    def another_message(path, reply):
        if reply.get("signFirst"):
            reply["signFirst"]["message"] = reply["signFirst"]["message"].replace(f"task {task}", "task 9")

    def another_result(path, reply):
        for each in reply.get("steps", ()):
            submit = market.board.call("submit").function
            args = decode_values(submit.inputs, bytes.fromhex(each["transaction"]["data"][10:]))
            forged = with_argument(Call(market.board.address, submit, args), 1, keccak_hex(b"12"))
            each["transaction"]["data"] = "0x" + forged.data.hex()

    def another_board(path, reply):
        if "network" in reply:
            reply["network"]["sets"][0]["contracts"]["TaskBoard"] = THIEF

    for served.lie, why in [
        (another_message, "signature on a message"),
        (another_result, "another resultHash"),
        (another_board, "changed the address of TaskBoard"),
    ]:
        with pytest.raises(UnsafePlan, match=why):
            client_of(market.worker).send("deliver", delivery)
    assert market.node.nonce(market.worker) == nonce


def test_a_pin_holds_the_chain_the_token_the_node_and_the_sets(practice_network, tmp_path):
    network = replace(practice_network, rpc="https://node.example")
    Pin(tmp_path, "https://portal.example").hold(network)
    pin = Pin(tmp_path, "https://portal.example")
    successor = replace(network.active, addresses=dict.fromkeys(network.active.addresses, THIEF))
    for change in [
        {"chain_id": 1},
        {"usdg": THIEF},
        {"rpc": "https://other.example"},
        {"sets": (successor,)},
    ]:
        with pytest.raises(UnsafePlan):
            pin.hold(replace(network, **change), successors=True)
    succeeded = replace(network, sets=(successor, *network.sets))
    assert pin.hold(succeeded, successors=True) is succeeded
    with pytest.raises(UnsafePlan, match="added a contract set"):
        pin.hold(succeeded)


@pytest.mark.whole
def test_a_program_uses_it_without_django(market, served, tmp_path):
    program = f"""
from pathlib import Path
from governance.chain.signing import Signer
from governance.client.session import Client
import governance.client.batches, governance.client.results
client = Client("{served.url}", Signer("{market.keys[market.poster]}"), folder=Path("{tmp_path}"))
print(client.send("post", {POST!r}).created["task"])
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env={}, text=True) == "1\n"
