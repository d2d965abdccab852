"""An operator's order for a contract set: checked and priced, then carried out and written down."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from governance.chain import abi, units
from governance.chain.blocks import Receipt
from governance.chain.calls import Contract
from governance.chain.network import Network
from governance.chain.rpc import Node
from governance.chain.signing import Signer
from governance.constitution.floors import Floors
from governance.deployment import vetting
from governance.deployment.inspection import wiring_faults
from governance.deployment.plan import USDG, Invoke, Step, Transaction, plan
from governance.deployment.progress import Cost, DeploymentError, ResumingSender
from governance.deployment.rollout import roll_out
from governance.deployment.terms import Blueprint


@dataclass(frozen=True)
class Quote:
    steps: list[Step]
    remaining: list[Step]
    cost: Cost
    shortfalls: list[str]


class Order:
    """`network` is the file to be written, less the new set. A successor's holds the earlier sets."""

    def __init__(self, node: Node, signer: Signer, blueprint: Blueprint, network: Network, out: Path) -> None:
        self.node, self.blueprint, self.network, self.out = node, blueprint, network, out
        self.deployer = signer.address
        progress_file = out.with_name(f"{out.name}.progress")
        self.sender = ResumingSender(node, network.chain_id, signer, blueprint, progress_file)

    def problems(self, known_keys: Collection[str], *, needs_safes: bool) -> Iterator[str]:
        yield from vetting.role_problems(self.blueprint, self.deployer, known_keys)
        yield from vetting.term_problems(self.blueprint, Floors.of(self.network))
        yield from vetting.chain_problems(self.node, self.blueprint)
        if needs_safes:
            yield from vetting.safe_problems(self.node, self.blueprint, self.deployer, known_keys)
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

    def _shortfalls(self, remaining: list[Step], cost: Cost) -> Iterator[str]:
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
        def send(step: Step, transaction: Transaction) -> Receipt:
            receipt = self.sender.send(step, transaction)
            on_done(step)
            return receipt

        made = roll_out(self.blueprint, self.network.chain_id, send)
        if faults := list(wiring_faults(self.node, made, self.blueprint, self.deployer)):
            raise DeploymentError(" ".join(["The wiring is wrong, so no network file was written.", *faults]))
        # A run that was cut off just after writing the file finds its own set there.
        earlier = (each for each in self.network.sets if each.board != made.active.board)
        network = replace(self.network, usdg=made.usdg, sets=(made.active, *earlier))
        network.save(self.out)
        self.sender.file.unlink()
        return network
