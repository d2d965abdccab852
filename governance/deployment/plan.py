"""The ordered transactions that make a contract set, and the network that they leave.

No constructor calls another contract, so each can be priced before anything exists. The deployer owns the
parts only while it wires them, and the last steps hand them all over.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from governance.chain import abi
from governance.chain.blocks import Receipt
from governance.chain.calls import Contract, encode_values
from governance.chain.features import OUR_RELEASE
from governance.chain.identifiers import house_model_id
from governance.chain.network import Contracts, Network
from governance.chain.units import checksum, decimal_text, usdg
from governance.contracts import compiled
from governance.deployment.terms import Blueprint

PRACTICE_SUPPLY = 1_000_000_000
FAUCET_DRAW = 1_000


@dataclass(frozen=True)
class At:
    """The address of a contract, which may not exist until an earlier step has run."""

    name: str


USDG, BRAIN = At("USDG"), At("BRAIN")
LOG, REGISTRY, STAKING, EXECUTOR = At(abi.LOG), At(abi.REGISTRY), At(abi.STAKING), At(abi.EXECUTOR)
BOARD, BONDS, GATE = At(abi.BOARD), At(abi.BONDS), At(abi.GATE)


@dataclass(frozen=True)
class StepCall:
    """What one step sends. With no `to`, it deploys a contract."""

    to: str | None
    data: bytes = b""
    value: int = 0


def _resolved(args: tuple[Any, ...], addresses: Mapping[str, str]) -> list[Any]:
    return [addresses[arg.name] if isinstance(arg, At) else arg for arg in args]


@dataclass(frozen=True)
class Create:
    """A step that deploys a contract."""

    contract: At
    args: tuple[Any, ...] = ()

    @property
    def is_token(self) -> bool:
        return self.contract in (USDG, BRAIN)

    @property
    def label(self) -> str:
        return f"Deploy {'a practice ' * self.is_token}{self.contract.name}"

    def transaction(self, addresses: Mapping[str, str]) -> StepCall:
        built = compiled()["PracticeToken" if self.is_token else self.contract.name]
        params = [abi.Param("", kind) for kind in built["constructor"]]
        arguments = encode_values(params, _resolved(self.args, addresses))
        return StepCall(None, bytes.fromhex(built["bytecode"][2:]) + arguments)


@dataclass(frozen=True)
class Invoke:
    """A step that calls a contract."""

    label: str
    contract: At
    function: str
    args: tuple[Any, ...]

    def transaction(self, addresses: Mapping[str, str]) -> StepCall:
        interface = abi.TOKEN if self.contract in (USDG, BRAIN) else self.contract.name
        contract = Contract(interface, addresses[self.contract.name])
        return StepCall(contract.address, contract.call(self.function, *_resolved(self.args, addresses)).data)


@dataclass(frozen=True)
class Fund:
    """A step that sends gas money."""

    account: str
    wei: int

    @property
    def label(self) -> str:
        return f"Send {decimal_text(self.wei, 18)} in gas money to {checksum(self.account)}"

    def transaction(self, addresses: Mapping[str, str]) -> StepCall:
        return StepCall(self.account, value=self.wei)


Step = Create | Invoke | Fund


def existing_tokens(blueprint: Blueprint) -> dict[str, str]:
    given = {USDG.name: blueprint.usdg, BRAIN.name: blueprint.brain_token}
    return {name: address for name, address in given.items() if address}


def plan(blueprint: Blueprint) -> list[Step]:
    # Money moves last, so a deployment that is abandoned strands none.
    return [*_creations(blueprint), *_wiring(blueprint), *_handover(blueprint), *_funding(blueprint)]


def _creations(blueprint: Blueprint) -> Iterator[Step]:
    for token, decimals in ((USDG, 6), (BRAIN, 18)):
        if token.name not in existing_tokens(blueprint):
            amounts = (PRACTICE_SUPPLY * 10**decimals, FAUCET_DRAW * 10**decimals)
            yield Create(token, (f"Practice {token.name}", token.name, decimals, *amounts))
    terms = blueprint.terms
    fee = (terms.fee_bps, blueprint.fee_recipient or EXECUTOR)
    yield Create(LOG, (blueprint.brain, blueprint.admin))
    yield Create(REGISTRY)
    yield Create(STAKING, (BRAIN, terms.min_stake, terms.cooldown, terms.slash_bps))
    yield Create(EXECUTOR, (USDG, LOG, *terms.parameters, blueprint.constitution))
    yield Create(BOARD, (USDG, LOG, REGISTRY, STAKING, terms.config, terms.appeal_config, *fee))
    yield Create(BONDS, (BRAIN, LOG, EXECUTOR, terms.bond, terms.decide_within))
    yield Create(GATE, (blueprint.guardian, blueprint.watcher, EXECUTOR, BOARD))


def _wiring(blueprint: Blueprint) -> Iterator[Step]:
    for name, price in blueprint.house_prices.items():
        if account := blueprint.house_models.get(name):
            label = f"Register {name} at {usdg(price)}, paid to {checksum(account)}"
            yield Invoke(label, REGISTRY, "setModel", (house_model_id(name), account, price, True))
    for worker in blueprint.workers:
        yield Invoke(f"Allow the worker {checksum(worker)}", BOARD, "setWorkerAllowed", (worker, True))
    yield Invoke("Let the board hold and slash stakes", STAKING, "setSlasher", (BOARD, True))
    yield Invoke("Seat the gate as the board's guardian", BOARD, "setGuardian", (GATE,))


def _handover(blueprint: Blueprint) -> Iterator[Step]:
    yield Invoke("Give the staking contract to the admin", STAKING, "setOwner", (blueprint.admin,))
    yield Invoke("Give the registry to the executor", REGISTRY, "setOwner", (EXECUTOR,))
    yield Invoke("Give the board to the executor", BOARD, "setOwner", (EXECUTOR,))
    yield Invoke("Bind the board, which seats the gate on the executor", EXECUTOR, "bindBoard", (BOARD,))


def _funding(blueprint: Blueprint) -> Iterator[Step]:
    if blueprint.treasury:
        label = f"Send {usdg(blueprint.treasury)} to the treasury"
        yield Invoke(label, USDG, "transfer", (EXECUTOR, blueprint.treasury))
    for account, wei in blueprint.gas_money.items():
        yield Fund(account, wei)


Send = Callable[[Step, StepCall], Receipt]
"""Sends one step as the deployer, and returns once it has succeeded."""


def roll_out(blueprint: Blueprint, chain_id: int, send: Send) -> Network:
    """The network has only what the chain says. The caller adds its name, URLs and floors."""
    addresses = existing_tokens(blueprint)
    blocks = {}
    for step in plan(blueprint):
        receipt = send(step, step.transaction(addresses))
        if isinstance(step, Create):
            addresses[step.contract.name] = str(receipt.contract_address).lower()
            blocks[step.contract.name] = receipt.block
    usdg = addresses.pop(USDG.name)
    contracts = Contracts(chain_id, OUR_RELEASE, blocks[abi.LOG], addresses)
    return Network(name="", chain_id=chain_id, rpc="", brain="", usdg=usdg, sets=(contracts,), operated=True)
