"""The market driver, with what only tests need: defaults, anvil's cheat codes, and a brain worked by hand.

    task = market.post()                          # open
    market.hire(task, "claude")                   # or a worker's address
    market.submit(task, "the work")
    market.grade(task, yes=False)
    market.skip(7 * HOUR)
    market.send(market.board.call("finalize", task), market.poster)

Accounts are lower-case addresses. A refused call raises `Revert`, whose `name` is the contract's error.
"""

import itertools
import json
import secrets
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from decisions.documents.data_uri import encode
from decisions.keccak import keccak_hex
from governance.chain.calls import Call
from governance.chain.features import OUR_RELEASE
from governance.chain.identifiers import NO, YES, model_id
from governance.chain.rpc import Node
from governance.chain.signing import RawCall
from governance.chain.units import BRAIN, DAY, HOUR, USDG
from governance.contracts import compiled
from governance.deployment.plan import Create, roll_out
from portal.practice import accounts
from portal.practice.deploying import BLUEPRINT, PURSE
from portal.practice.market import MarketDriver

__all__ = ["BRAIN", "BRIEF", "CHANGE", "DAY", "GRADE", "HIRE", "HOUR", "RULING", "USDG", "Market", "data_uri"]

HIRE, GRADE, RULING, CHANGE = 1, 2, 3, 4
BRIEF = {
    "title": "Name a prime",
    "brief": "Name a prime number between 10 and 20.",
    "levels": ["A prime in the range", "A number in the range", "Anything else"],
    "passIndex": 0,
}
PROPOSAL = {"title": "A change", "rationale": "It serves the market."}
APPLICATION = {"name": "Worker", "about": "Writes Python."}

OLD_RELEASE = "3.6.0"
OLD_BYTECODE = Path(__file__).with_name("releases") / "d7bd0eb.json"
# Each runs a test with `market`, and all that is built on it, on those releases of our contracts.
on_both_releases = pytest.mark.parametrize("market", [OUR_RELEASE, OLD_RELEASE], indirect=True)
on_the_old_release = pytest.mark.parametrize("market", [OLD_RELEASE], indirect=True)

SENT_FOR_THE_BRAIN = set()
"""The hashes of the transactions that tests have sent by hand. See tests/fixtures/mirror.py."""

_private_keys = (f"0x{n:064x}" for n in itertools.count(0xACC0))


def _bytes(content):
    if isinstance(content, dict):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


def data_uri(content, media_type="application/json"):
    """From a dict, text or bytes."""
    return encode(_bytes(content), media_type)


def as_first_released(step, call):
    """The step with d7bd0eb's bytecode. Its executor ignores the one argument that was added since."""
    if not isinstance(step, Create) or step.is_token:
        return call
    builds = compiled(), json.loads(OLD_BYTECODE.read_text())
    new, old = (bytes.fromhex(each[step.contract.name]["bytecode"][2:]) for each in builds)
    return replace(call, data=old + call.data.removeprefix(new))


class Market(MarketDriver):
    brain = accounts.BRAIN.address
    admin = accounts.ADMIN.address
    guardian = accounts.GUARDIAN.address
    watcher = accounts.WATCHER.address
    poster = accounts.POSTER.address
    worker = accounts.WORKER.address
    proposer = accounts.PROPOSER.address
    deployer = accounts.DEPLOYER.address
    is_stolen = False

    def __init__(self, network, network_file):
        self.network_file = network_file
        self.keys = {account.address: account.key for account in accounts.ALL}
        super().__init__(network, Node(network.rpc, skips=True))

    def use(self, network):
        super().use(network)
        self._save()

    def _save(self):
        self.network.save(self.network_file)

    def configure(self, **fields):
        """Change the network file, as in `configure(confirmations=2, operated=False)`."""
        self.use(replace(self.network, **fields))

    def add_set(self, release=OUR_RELEASE, **blueprint):
        """Deploy a successor set on the same tokens. It becomes the one that this object drives."""
        blueprint = replace(
            BLUEPRINT, usdg=self.usdg.address, brain_token=self.brain_token.address, **blueprint
        )

        def send(step, call):
            return self.send(call if release == OUR_RELEASE else as_first_released(step, call), self.deployer)

        made = roll_out(blueprint, self.network.chain_id, send)
        self.configure(sets=(replace(made.active, release=release), *self.network.sets))

    def use_old_release(self):
        """Make the network's only set one that has d7bd0eb's contracts."""
        self.add_set(OLD_RELEASE)
        self.configure(sets=self.network.sets[:1])

    # The chain

    @contextmanager
    def undone_afterwards(self):
        snapshot = self.node.request("evm_snapshot")
        # A revert winds the clock back to the snapshot's last block.
        self.node.request("evm_setTime", max(int(time.time()), self.node.block().timestamp))
        # anvil queues old states for eviction by block hash, so a hash that is queued twice loses its state
        # early, and a reorg to it fails. Every test would queue the snapshot's, so each mines its own.
        self.node.request("anvil_setCoinbase", f"0x{secrets.token_hex(20)}")
        self.mine()
        try:
            yield
        finally:
            self.node.request("anvil_dropAllTransactions")
            self.node.request("evm_setAutomine", True)
            assert self.node.request("evm_revert", snapshot), "the test reverted past its own snapshot"

    def send(self, call, sender):
        """Mine a `Call` or `RawCall` from any address, even a contract's, and return its receipt."""
        if sender not in accounts.BY_ADDRESS:
            self.node.request("anvil_impersonateAccount", sender)
            if self.node.balance(sender) == 0:
                self.node.request("anvil_setBalance", sender, hex(10**20))
        receipt = super().send(call, sender)
        # Another test may have sent the very same bytes.
        note = SENT_FOR_THE_BRAIN.difference_update if self.is_stolen else SENT_FOR_THE_BRAIN.update
        note(log.transaction_hash for log in receipt.logs)
        return receipt

    @contextmanager
    def stolen_key(self):
        """Inside, decisions by hand are a thief's. Otherwise this process takes them for its brain's."""
        self.is_stolen = True
        try:
            yield
        finally:
            self.is_stolen = False

    def head(self):
        return self.node.block().number

    def mine(self, blocks=1):
        self.node.request("anvil_mine", hex(blocks), "0x0")

    def skip(self, seconds, *, mine=True):
        """Move the clock on. Without `mine` the chain stays idle, and its last block old."""
        self.node.request("evm_increaseTime", seconds)
        if mine:
            self.mine()

    def skip_to(self, moment, *, mine=True):
        self.skip(max(0, moment - self.now()), mine=mine)

    def is_mining(self):
        """anvil accepts a transaction a moment before it mines it."""
        automine, pool = self.node.request_all([("anvil_getAutomine", ()), ("txpool_status", ())])
        return automine and int(pool["pending"], 16) > 0

    def reorg(self, depth):
        """Replace the last `depth` blocks, at most 255, with empty ones. The clock keeps its place."""
        now, nothing = self.now(), []
        self.node.request("anvil_reorg", depth, nothing)
        self.skip_to(now, mine=False)

    # Money

    def new_account(self):
        """A funded account. Its private key is `market.keys[address]`."""
        from governance.chain.signing import Signer

        key = next(_private_keys)
        address = Signer(key).address
        self.keys[address] = key
        self.node.request("anvil_setBalance", address, hex(10**20))
        self.node.request("anvil_impersonateAccount", address)
        self.send(self.usdg.call("transfer", address, PURSE * USDG), self.deployer)
        self.send(self.brain_token.call("transfer", address, PURSE * BRAIN), self.deployer)
        return address

    def balance(self, account, token=None):
        return self.read((token or self.usdg).call("balanceOf", account))

    # Posters and workers

    def post(
        self, brief=BRIEF, *, bounty=10 * USDG, duration=DAY, poster=poster, uri=None, brief_hash=None, bar=0
    ):
        """The brief is a dict, text or bytes. Returns the task's id."""
        deadline, brief_hash = self.now() + duration, brief_hash or keccak_hex(_bytes(brief))
        terms = bounty, deadline, brief_hash, data_uri(brief) if uri is None else uri
        call = self.board.call("postWithBar", *terms, bar) if bar else self.board.call("post", *terms)
        return self.send_post(call, poster)

    def stake(self, worker=worker, *, amount=500 * BRAIN, price=USDG // 5):
        return super().stake(worker, amount=amount, price=price)

    def submit(self, task, text="13", *, uri=None, result_hash=None):
        uri = data_uri(text, "text/plain") if uri is None else uri
        return self.deliver(task, result_hash or keccak_hex(_bytes(text)), uri)

    def finalize(self, task):
        """Skip past the current step's time, and finalize."""
        self.skip_to(self.step_ends_at(task) + 2)
        return self.send(self.board.call("finalize", task), self.deployer)

    def step_ends_at(self, task):
        if self.contracts.features.pause_stops_clocks:
            return self.read(self.board.call("stepEndsAt", task))
        state, appeal = self.task(task), self.read(self.board.call("appealOf", task))
        ends = {
            3: state["submittedAt"] + state["gradeWindow"],
            4: state["gradedAt"] + state["disputeWindow"],
            5: state["disputedAt"] + state["ruleWindow"],
            8: appeal["ruledAt"] + appeal["window"],
            9: appeal["appealedAt"] + state["ruleWindow"],
        }
        return ends.get(state["status"], state["deadline"])

    def cancel(self, task):
        return self.send(self.board.call("cancel", task), self.task(task)["poster"])

    def decline(self, task):
        return self.send(self.board.call("decline", task), self.hired_account(task))

    def reopen(self, task):
        return self.send(self.board.call("reopen", task), self.deployer)

    # Proposers and the guardian

    def propose(self, call, text=PROPOSAL, *, proposer=proposer, uri=None):
        """Propose a `Call` or `RawCall`. Returns the proposal's id."""
        return self.send_proposal(call, data_uri(text) if uri is None else uri, proposer)

    def apply_to_work(self, worker=worker, text=APPLICATION):
        return self.propose(self.board.call("setWorkerAllowed", worker, True), text, proposer=worker)

    def veto(self, change, reason="Not this."):
        return super().veto(change, reason)

    def veto_alone(self, change, reason="Not this one."):
        return self.send(self.gate.call("vetoChange", change, reason), self.guardian)

    def pause(self, paused=True, reason="Wait.", *, by=guardian):
        return self.send(self.gate.call("setPaused", paused, reason), by)

    def void(self, first):
        """Replace the brain, void its decisions from `first` on, and seat the usual key again."""
        self.send(self.log.call("setBrain", self.deployer), self.admin)
        self.send(self.log.call("voidDecisions", first), self.admin)
        self.send(self.log.call("setBrain", self.brain), self.admin)

    # The brain, by hand. `confidence` is in basis points, and other keywords go to `record`.

    def record(self, kind, subject, answer, confidence=9_000, *, input_hash=NO, payload_hash=NO, uri=""):
        """Returns the decision's id."""
        call = self.log.call("record", kind, subject, input_hash, answer, confidence, payload_hash, uri)
        return self.event(self.send(call, self.brain), "Recorded")["id"]

    def _decide(self, function, kind, task, answer, confidence, record):
        decision = self.record(kind, self.contracts.task_subject(task), answer, confidence, **record)
        self.send(self.board.call(function, task, decision), self.brain)
        return decision

    def hire(self, task, model="claude", confidence=9_000, **record):
        """A house model's name, a worker's address, or None for nobody. Returns the decision's id."""
        return self._decide("hire", HIRE, task, model_id(model) if model else NO, confidence, record)

    def grade(self, task, yes=True, confidence=9_000, **record):
        return self._decide("grade", GRADE, task, YES if yes else NO, confidence, record)

    def grade_sealed(self, task, yes=False):
        return self._decide("gradeSealed", GRADE, task, YES if yes else NO, 9_000, {})

    def rule(self, task, yes=True, confidence=9_000, **record):
        """Rule on the dispute or, when the task is appealed, on the appeal."""
        function = "ruleAppeal" if self.task(task)["status"] == 9 else "rule"
        return self._decide(function, RULING, task, YES if yes else NO, confidence, record)

    def post_house_task(self, brief=BRIEF, *, bounty=2 * USDG, duration=DAY):
        arguments = (bounty, self.now() + duration, keccak_hex(_bytes(brief)), data_uri(brief))
        return self.event(self.send(self.executor.call("postHouseTask", *arguments), self.brain), "Posted")[
            "id"
        ]

    def decide_change(self, call, yes=True, confidence=9_000, **record):
        """Record a decision on the call, and apply it nowhere. Returns the decision's id."""
        subject = self.contracts.change_subject(call.to, call.data)
        return self.record(CHANGE, subject, YES if yes else NO, confidence, **record)

    def settle(self, proposal, decision):
        """Skip past the time that must follow the decision, and settle."""
        if delay := self.contracts.features.settlement_delay:
            self.skip_to(self.read(self.log.call("get", decision))["recordedAt"] + delay + 2)
        return self.send(self.bonds.call("settle", proposal, decision), self.brain)

    def queue(self, call: Call | RawCall, decision=None):
        """Queue the call, adopting it first unless a decision is given. Returns the change's id."""
        queue = self.executor.call("queue", decision or self.decide_change(call), call.to, call.data)
        return self.event(self.send(queue, self.brain), "Queued")["changeId"]

    def execute(self, change):
        """Skip to the end of the timelock, and run the change."""
        self.skip_to(self.read(self.executor.call("getChange", change))["eta"] + 1)
        return self.send(self.executor.call("execute", change), self.deployer)

    def change(self, call):
        """Adopt, queue and run a change, which moves the clock on by the timelock. Returns its id."""
        change = self.queue(call)
        self.execute(change)
        return change

    def force(self, call):
        """Make an owner's call at once, as the executor, with no decision, change or wait."""
        return self.send(call, self.executor.address)

    def allow(self, worker=worker, allowed=True):
        return self.force(self.board.call("setWorkerAllowed", worker, allowed))

    def enrol(self, worker=worker, **stake):
        """Stake and allow, so that the worker can be hired. Returns its address."""
        self.stake(worker, **stake)
        self.allow(worker)
        return worker

    def delivered(self, text="13", *, model="claude", **post):
        """A new task, hired and submitted. Returns its id."""
        task = self.post(**post)
        self.hire(task, model)
        self.submit(task, text)
        return task
