"""Drives the market as any account that an anvil holds unlocked.

The sample history, the practice controls, the tests and the benchmarks all act through it.
"""

from typing import Any

from decisions.documents import data_uri
from decisions.keccak import keccak_hex
from governance.chain.blocks import Receipt
from governance.chain.calls import Call, Contract
from governance.chain.identifiers import worker_address
from governance.chain.logs import Args, decode_event
from governance.chain.network import Network
from governance.chain.rpc import Node, Sendable
from governance.constitution.decoding import decode_call
from portal.practice import accounts


class MarketDriver:
    """Acts on the market as its users would. Each method waits to be mined, or raises `Revert`."""

    def __init__(self, network: Network, node: Node) -> None:
        self.node = node
        self.use(network)

    def use(self, network: Network) -> None:
        """Drive this network's active set."""
        self.network, self.contracts = network, network.active
        active = network.active
        self.board, self.log, self.registry = active.board, active.log, active.registry
        self.executor, self.staking, self.bonds = active.executor, active.staking, active.bonds
        self.gate, self.usdg, self.brain_token = active.gate, network.usdg_token, active.brain_token

    # The chain

    def read(self, call: Call) -> Any:
        return self.node.read(call)

    def send(self, call: Sendable, sender: str) -> Receipt:
        return self.node.transact_unlocked(call, sender)

    def pay_for(self, call: Call, token: Contract, amount: int, sender: str) -> Receipt:
        """Approve the amount that the call will take, and then make it."""
        self.send(token.call("approve", call.to, amount), sender)
        return self.send(call, sender)

    def event(self, receipt: Receipt, name: str) -> Args:
        """The arguments of the receipt's first event of that name."""
        for log in receipt.logs:
            if contracts := self.network.set_of(log.address):
                found, args = decode_event(contracts.names[log.address], log.topics, log.data)
                if found == name:
                    return args
        raise LookupError(f"The transaction emitted no {name}.")

    def now(self) -> int:
        return self.node.now()

    # Posters and workers

    def task(self, task: int) -> Any:
        """The task as the board holds it."""
        return self.read(self.board.call("get", task))

    def post_brief(self, brief: bytes, bounty: int, deadline: int, poster: str) -> int:
        call = self.board.call("post", bounty, deadline, keccak_hex(brief), data_uri.encode(brief))
        return self.send_post(call, poster)

    def send_post(self, call: Call, poster: str) -> int:
        """Returns the task's id."""
        return int(self.event(self.pay_for(call, self.usdg, call.args[0], poster), "Posted")["id"])

    def stake(self, worker: str, *, amount: int, price: int) -> Receipt:
        return self.pay_for(self.staking.call("stake", amount, price), self.brain_token, amount, worker)

    def deliver(self, task: int, result_hash: str, uri: str) -> Receipt:
        """As whoever was hired."""
        return self.send(self.board.call("submit", task, result_hash, uri), self.hired_account(task))

    def hired_account(self, task: int) -> str:
        model = self.task(task)["model"]
        return worker_address(model) or str(self.read(self.registry.call("get", model))["account"])

    def dispute(self, task: int, sender: str | None = None) -> Receipt:
        """By default as the side that the grade went against."""
        state = self.task(task)
        sender = sender or state["poster" if state["accepted"] else "payee"]
        call = self.board.call("dispute", task)
        if self.contracts.features.dispute_bonds and state["accepted"] and sender != state["payee"]:
            return self._pay_bond(call, self.read(self.board.call("disputeBond", task)), sender)
        return self.send(call, sender)

    def appeal(self, task: int) -> Receipt:
        """As the side that the ruling went against."""
        loser = self.task(task)["poster" if self.read(self.board.call("appealOf", task))["pays"] else "payee"]
        bond = self.read(self.board.call("appealBond", task))
        return self._pay_bond(self.board.call("appeal", task), bond, loser)

    def _pay_bond(self, call: Call, bond: int, sender: str) -> Receipt:
        """The sender is lent the bond if it lacks it."""
        if self.read(self.usdg.call("balanceOf", sender)) < bond:
            self.send(self.usdg.call("transfer", sender, bond), accounts.DEPLOYER.address)
        return self.pay_for(call, self.usdg, bond, sender)

    # Proposers, the guardian and the admin

    def send_proposal(self, call: Sendable, uri: str, proposer: str) -> int:
        return self._send_bonded(self.bonds.call("propose", call.to, call.data, uri), proposer)

    def send_amendment(self, text: str, uri: str, proposer: str) -> int:
        return self._send_bonded(self.bonds.call("proposeAmendment", text, uri), proposer)

    def _send_bonded(self, proposal: Call, proposer: str) -> int:
        """Returns the proposal's id."""
        bond = self.read(self.bonds.call("bond"))
        return int(self.event(self.pay_for(proposal, self.brain_token, bond, proposer), "Proposed")["id"])

    def approve_amendment(self, change: int) -> Receipt:
        queued = self.read(self.executor.call("getChange", change))
        hashes = decode_call(self.contracts, queued["target"], queued["data"]).args
        return self.send(self.gate.call("approveAmendment", change, *hashes), accounts.GUARDIAN.address)

    def veto(self, change: int, reason: str) -> Receipt:
        return self.send(self.gate.call("veto", change, reason), accounts.GUARDIAN.address)

    def clear_veto(self, call: Call) -> Receipt:
        return self.send(
            self.executor.call("clearVeto", call.to, call.function.selector), accounts.ADMIN.address
        )
