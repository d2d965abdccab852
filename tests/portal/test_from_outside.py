"""A change's whole life, as a program that imports nothing of the product sees it."""

import json
from contextlib import closing

import httpx
import pytest
import rfc8785
from web3 import Web3

from tests.support.outsider import Outsider
from tests.support.product import wait_for
from tests.support.reading import Shown
from tests.support.shared import shared_path
from tests.support.system_one import ScriptedSystemOne

pytestmark = pytest.mark.whole

RECORDED = "Recorded(uint256,uint8,bytes32,bytes32,bytes32,uint16,bytes32,string)"
TEXT = {"title": "Cheaper é 😀", "rationale": "Posters pay less.", "current": "3%", "proposed": "2%"}


@pytest.fixture
def jev():
    with closing(ScriptedSystemOne()) as server:
        server.answer({"adopt": 0.87, "keep": 0.13})
        yield server


def question_on_a_change():
    spec = shared_path("spec/how-jev-is-asked.txt").read_text()
    section = spec[spec.index("\nChange#") :]
    return json.JSONDecoder().raw_decode(section[section.index('{\n  "type"') :])[0]


def queue(outsider, call, number):
    outsider.propose(call, TEXT)
    wait_for(lambda: outsider.word(0, "DecisionExecutor", "changeCount()") == number)


def test_a_proposal_is_decided_published_queued_and_then_vetoed_or_run(jev, start_product):
    question = question_on_a_change()
    product = start_product(env={"JEV_URL": jev.url, "JEV_API_KEY": "theirs", "TYPESAFE_API_KEY": "unsent"})
    outsider = Outsider(product)
    board, router = outsider.at["TaskBoard"], outsider.at["DecisionExecutor"]
    queue(outsider, outsider.message("TaskBoard", "setFee(uint16,address)", [200, router]), 1)

    (request,), (state,) = jev.requests, jev.states
    assert request == {"model": "jev-latest", "state": request["state"], "questions": {"decision": question}}
    assert request["state"].encode() == rfc8785.dumps(state)
    assert state["call"] == {"target": board, "function": "setFee", "args": [200, router]}
    assert (state["live"]["feeBps"], state["proposer"]) == (300, TEXT)
    assert "unsent" not in str(jev.headers)

    (event,) = outsider.events("DecisionLog", RECORDED)
    fields = ["bytes32", "bytes32", "uint16", "bytes32", "string"]
    input_hash, answer, bps, payload_hash, uri = outsider.w3.codec.decode(fields, event.data)
    served = httpx.get(uri, timeout=60, trust_env=False)
    record = served.json()
    assert record["request"] == {"questions": request["questions"], "state": request["state"]}
    assert Web3.keccak(served.content) == payload_hash
    assert Web3.keccak(rfc8785.dumps(record["request"])) == input_hash
    assert (record["answer"], record["confidence"], int.from_bytes(answer), bps) == ("adopt", 0.87, 1, 8_700)

    page = product.get("/decisions/1/").text
    told = "Adopted", "87%", question["instructions"], record["model"], *state["constitution"]["rules"]
    assert [each for each in told if each not in Shown(page).text] == []
    assert all(each.hex() in page for each in (payload_hash, input_hash, event.transactionHash))

    appeal_bond = outsider.word(1, "TaskBoard", "appealConfig()")
    queue(outsider, outsider.message("TaskBoard", "setAppealConfig((uint64,uint16))", [9_000, 2_000]), 2)
    outsider.send("guardian", "GuardianGate", "veto(uint256,string)", 2, "No need.")
    queue(outsider, outsider.message("TaskBoard", "setFee(uint16,address)", [100, router]), 3)
    assert outsider.word(0, "TaskBoard", "feeBps()") == 300
    outsider.skip(outsider.word(0, "DecisionExecutor", "timelock()") + 1)

    def ran():
        return [
            int.from_bytes(each.topics[1])
            for each in outsider.events("DecisionExecutor", "Executed(uint256)")
        ]

    wait_for(lambda: len(ran()) >= 2)
    assert ran() == [1, 3]
    assert outsider.word(0, "TaskBoard", "feeBps()") == 100
    assert outsider.word(1, "TaskBoard", "appealConfig()") == appeal_bond != 2_000
    assert len(jev.requests) == 3
    assert "Traceback" not in product.log
