"""A deployment from a real key: checked and priced, then sent, verified and written to a network file.

Each transaction is noted in a progress file before it is broadcast, and the chain says which took effect.
So an interrupted deployment carries on, and repeats nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
from web3 import Web3
from web3.types import TxParams

from governance.chain import abi, units
from governance.chain.blocks import Receipt
from governance.chain.calls import Contract
from governance.chain.files import write_whole
from governance.chain.identifiers import BURN_ADDRESS
from governance.chain.network import Network
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError
from governance.chain.sending import Signed, Transactor
from governance.chain.signing import Signer
from governance.deployment import checks
from governance.deployment.inspection import wiring_faults
from governance.deployment.plan import USDG, Create, Fund, Invoke, Step, StepCall, plan, roll_out
from governance.deployment.terms import Blueprint

# A call to a contract that does not exist yet cannot be estimated. None takes as much as this.
CALL_GAS = 150_000


class DeploymentError(Exception):
    """The message is for the operator."""


class _Attempt(msgspec.Struct):
    hash: str
    nonce: int
    gas_price: int


class _Progress(msgspec.Struct):
    order: dict[str, Any]
    attempts: dict[str, list[_Attempt]] = {}
    """By the step's label."""


@dataclass(frozen=True)
class DeployCost:
    """What the remaining steps will take from the deploying key."""

    gas: int
    gas_price: int
    gas_money: int

    @property
    def wei(self) -> int:
        return self.gas * self.gas_price + self.gas_money


class ResumingSender:
    """Sends steps, and keeps the progress file."""

    def __init__(self, node: Node, chain_id: int, signer: Signer, blueprint: Blueprint, file: Path) -> None:
        self._node, self._transactor, self.file = node, Transactor(node, signer, chain_id), file
        # Compared as text, because JSON's numbers end at 64 bits and a stake does not.
        order = {name: str(value) for name, value in asdict(blueprint).items()}
        self._progress = _Progress(order | {"chain": chain_id, "deploying key": signer.address})
        if file.exists():
            self._resume()

    def _resume(self) -> None:
        try:
            saved = msgspec.json.decode(self.file.read_bytes(), type=_Progress)
        except msgspec.DecodeError:
            raise DeploymentError(
                f"{self.file} is not a progress file. Move it away to start afresh."
            ) from None
        for name, value in self._progress.order.items():
            if saved.order.get(name) != value:
                raise DeploymentError(
                    f"{self.file} is from an unfinished deployment "
                    f"that differs in its {name.replace('_', ' ')}. "
                    "Repeat the first command to finish that one, or delete the file to abandon it."
                )
        self._progress = saved

    def success(self, step: Step) -> Receipt | None:
        return self._transactor.success_among(self._progress.attempts.get(step.label, []))

    def _estimate(self, step: Step, transaction: StepCall) -> int:
        message: TxParams = {
            "from": Web3.to_checksum_address(self._transactor.address),
            "data": transaction.data,
        }
        try:
            return self._node.web3.eth.estimate_gas(message)
        except Revert as revert:
            raise DeploymentError(f"{step.label}: {revert}") from None

    def cost(self, steps: Sequence[Step]) -> DeployCost:
        """Also tries every constructor, and so the contracts' own bounds."""
        stand_ins: defaultdict[str, str] = defaultdict(lambda: BURN_ADDRESS)
        gas = sum(
            self._estimate(step, step.transaction(stand_ins)) if isinstance(step, Create) else CALL_GAS
            for step in steps
        )
        gas_money = sum(step.wei for step in steps if isinstance(step, Fund))
        return DeployCost(gas, self._node.gas_price(), gas_money)

    def send(self, step: Step, transaction: StepCall) -> Receipt:
        attempts = self._progress.attempts.setdefault(step.label, [])

        def store(signed: Signed) -> None:
            attempts.append(_Attempt(signed.hash, signed.nonce, signed.gas_price))
            write_whole(self.file, msgspec.json.encode(self._progress))

        try:
            return self._transactor.transact(
                transaction, value=transaction.value, earlier=tuple(attempts), store=store
            )
        except (Revert, NodeError) as error:
            raise DeploymentError(f"{step.label}: {error}") from None


@dataclass(frozen=True)
class Quote:
    """What is shown before anything is sent."""

    steps: list[Step]
    remaining: list[Step]
    cost: DeployCost
    shortfalls: list[str]


class Deployment:
    """`network` is the file to be written, less the new set. A successor's holds the earlier sets."""

    def __init__(self, node: Node, signer: Signer, blueprint: Blueprint, network: Network, out: Path) -> None:
        self.node, self.blueprint, self.network, self.out = node, blueprint, network, out
        self.deployer = signer.address
        progress_file = out.with_name(f"{out.name}.progress")
        self.sender = ResumingSender(node, network.chain_id, signer, blueprint, progress_file)

    def problems(self, known_keys: Collection[str], *, needs_safes: bool) -> Iterator[str]:
        yield from checks.role_problems(self.blueprint, self.deployer, known_keys)
        yield from checks.term_problems(self.blueprint)
        yield from checks.chain_problems(self.node, self.blueprint)
        if needs_safes:
            yield from checks.safe_problems(self.node, self.blueprint, self.deployer, known_keys)
        if self.network.sets:
            if self.blueprint.usdg != self.network.usdg:
                yield "A successor must pay in the same USDG as the set before it."
            if self.node.read(self.network.active.log.call("brain")) != self.blueprint.brain:
                yield (
                    "One brain key serves every set, or tasks in flight would not finish. "
                    "To change it, have the admin call setBrain on the old set first."
                )

    def quote(self) -> Quote:
        steps = plan(self.blueprint)
        remaining = [step for step in steps if not self.sender.success(step)]
        cost = self.sender.cost(remaining)
        return Quote(steps, remaining, cost, list(self._shortfalls(remaining, cost)))

    def _shortfalls(self, remaining: list[Step], cost: DeployCost) -> Iterator[str]:
        if (wei := self.node.balance(self.deployer)) < cost.wei:
            has, needs = units.decimal_text(wei, 18), units.decimal_text(cost.wei, 18)
            yield f"The deploying key has {has} of the chain's coin, and needs about {needs}."
        owes_treasury = any(isinstance(step, Invoke) and step.contract == USDG for step in remaining)
        if owes_treasury and self.blueprint.usdg:
            held = self.node.read(Contract(abi.TOKEN, self.blueprint.usdg).call("balanceOf", self.deployer))
            if held < self.blueprint.treasury:
                owed = units.usdg(self.blueprint.treasury)
                yield f"The deploying key has {units.usdg(held)}, and the treasury is to get {owed}."

    def carry_out(self, on_done: Callable[[Step], None]) -> Network:
        def send(step: Step, transaction: StepCall) -> Receipt:
            receipt = self.sender.send(step, transaction)
            on_done(step)
            return receipt

        made = roll_out(self.blueprint, self.network.chain_id, send)
        if faults := list(wiring_faults(self.node, made, self.blueprint, self.deployer)):
            raise DeploymentError(" ".join(["The wiring is wrong, so no network file was written.", *faults]))
        # A run that was cut off just after writing the file finds its own set there.
        earlier = (each for each in self.network.sets if each.board != made.active.board)
        network = replace(self.network, usdg=made.usdg, sets=(made.active, *earlier))
        network = replace(network, constitution=self.blueprint.constitution)
        network.save(self.out)
        self.sender.file.unlink()
        return network
