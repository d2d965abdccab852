"""Another program: it knows the contracts' signatures and `/api/v1/network/`, and uses plain web3."""

import base64
import json

from web3 import Web3

from tests.support.product import wait_for

DAY = 86_400


def data_uri(text):
    return "data:application/json;base64," + base64.b64encode(text.encode()).decode()


class Outsider:
    def __init__(self, product):
        self.network = product.get("/api/v1/network/").json()
        self.w3 = Web3(Web3.HTTPProvider(self.network["rpc"]))
        self.at = self.network["contracts"]

    def message(self, contract, signature, arguments):
        types = [each for each in signature[signature.index("(") :].strip("()").split(",") if each]
        data = Web3.keccak(text=signature)[:4] + self.w3.codec.encode(types, arguments)
        return {"to": self.at[contract], "data": data}

    def send(self, sender, contract, signature, *arguments):
        sender = self.network["accounts"].get(sender, sender)
        sent = self.w3.eth.send_transaction({"from": sender, **self.message(contract, signature, arguments)})
        assert self.w3.eth.wait_for_transaction_receipt(sent).status

    def word(self, index, contract, signature, *arguments):
        returned = self.w3.eth.call(self.message(contract, signature, arguments))
        return int.from_bytes(returned[32 * index : 32 * index + 32])

    def events(self, contract, signature):
        topic = Web3.keccak(text=signature).to_0x_hex()
        return self.w3.eth.get_logs({"address": self.at[contract], "topics": [topic], "fromBlock": 0})

    def skip(self, seconds):
        self.w3.provider.make_request("evm_increaseTime", [seconds])
        self.w3.provider.make_request("evm_mine", [])

    def propose(self, call, text):
        self.send("proposer", "BRAIN", "approve(address,uint256)", self.at["ProposalBonds"], 100 * 10**18)
        arguments = call["to"], call["data"], data_uri(json.dumps(text))
        self.send("proposer", "ProposalBonds", "propose(address,bytes,string)", *arguments)

    def now(self):
        return self.w3.eth.get_block("pending").timestamp

    def post(self, check):
        text = f"Write `f(n)`.\n\n```python checks\nassert {check}\n```"
        brief = json.dumps(
            {"title": "One function", "brief": text, "levels": ["Right", "Wrong"], "passIndex": 0}
        )
        self.send("poster", "USDG", "approve(address,uint256)", self.at["TaskBoard"], 4 * 10**6)
        arguments = 4 * 10**6, self.now() + DAY, Web3.keccak(text=brief), data_uri(brief)
        self.send("poster", "TaskBoard", "post(uint128,uint64,bytes32,string)", *arguments)
        return self.word(0, "TaskBoard", "count()")

    def await_status(self, task, status):
        wait_for(lambda: self.word(3, "TaskBoard", "get(uint256)", task) == status, 120)

    def balance(self, role):
        return self.word(0, "USDG", "balanceOf(address)", self.network["accounts"][role])
