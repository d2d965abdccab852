"""Finds what is wrong with a blueprint before any money is spent."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from web3 import Web3
from web3.exceptions import BadFunctionCallOutput

from decisions.questions.hire import PROVEN_FROM
from governance.chain import abi, units
from governance.chain.calls import Contract
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, Refused
from governance.chain.units import checksum
from governance.constitution import catalogue
from governance.constitution.checks import market_stoppers
from governance.constitution.text import parse
from governance.deployment.inspection import answer_to
from governance.deployment.terms import Blueprint

# PUSH0 TLOAD PUSH0 PUSH0 PUSH0 MCOPY: the Cancun opcodes that the contracts use.
CANCUN_PROBE = bytes.fromhex("5f5c5f5f5f5e")
SAFE_ABI = [
    {"type": "function", "name": name, "inputs": [], "outputs": [{"name": "", "type": returns}]}
    for name, returns in (("getThreshold", "uint256"), ("getOwners", "address[]"))
]


def term_problems(blueprint: Blueprint) -> Iterator[str]:
    """A set starts within the bounds that a later change would be held to."""
    terms, floors = blueprint.terms, parse(blueprint.constitution).floors
    facts = {"lowestHouseBounty": terms.max_house_bounty}
    settings: Sequence[tuple[catalogue.Setter, Sequence[Any]]] = (
        (catalogue.SET_CONFIG, terms.config),
        (catalogue.SET_APPEAL_CONFIG, terms.appeal_config),
        (catalogue.SET_FEE, (terms.fee_bps, blueprint.fee_recipient)),
        (catalogue.SET_PARAMETERS, terms.parameters),
    )
    for setter, numbers in settings:
        values = {field.name: number for field, number in zip(setter.fields, numbers, strict=True)}
        yield from setter.refusals(values)
        for floor in floors.on(setter):
            if not floor.holds(values[floor.field.name]):
                yield f"The constitution needs the {floor.field.noun} to be {floor.bound}. Use --set."
        yield from (check.sentence for check in market_stoppers(setter, values, facts))
    for floor in floors.on(catalogue.SET_MODEL):
        for name in blueprint.house_models:
            if not floor.holds(price := blueprint.house_prices[name]):
                yield f"The constitution needs {name}'s price of {units.usdg(price)} to be {floor.bound}."


def hiring_warnings(blueprint: Blueprint, connected: Collection[str], brain_balance: int) -> Iterator[str]:
    """Why the set could not hire as it is planned. `connected` names the house models with a provider."""
    terms, workers = blueprint.terms, len(blueprint.workers)
    models = sum(name in connected for name in blueprint.house_models)
    if (options := models + workers) < 2:
        yield (
            f"This network cannot hire: a hire needs two options, and it starts with {options}. Name "
            f"founding workers with --worker. Others must apply, and wait {units.duration(terms.timelock)}."
        )
    if idle := [name for name in blueprint.house_models if name not in connected]:
        yield f"No provider is set up here for {', '.join(idle)}. A house model without one is never offered."
    to_prove = max(2 - models, 0) * PROVEN_FROM
    if to_prove and not terms.house_tasks_per_day:
        yield "These terms allow no house task, so no new worker can be proven and hired for paid work."
    elif blueprint.treasury < (least := to_prove * terms.house_bounty):
        yield (
            f"The treasury starts with {units.usdg(blueprint.treasury)}. New workers take paid work only "
            f"once house tasks have proven them, which costs at least {units.usdg(least)}. Give --treasury."
        )
    if not brain_balance + blueprint.gas_money.get(blueprint.brain, 0):
        yield "The brain's key has no gas money, so it cannot record a hire. Give --gas-money."


def role_problems(blueprint: Blueprint, deployer: str, known_keys: Collection[str]) -> Iterator[str]:
    """`known_keys` are the addresses of keys that the whole world has."""
    seats = {"brain": blueprint.brain, "admin": blueprint.admin, "guardian": blueprint.guardian}
    if blueprint.watcher != ZERO_ADDRESS:
        seats["watcher"] = blueprint.watcher
    models = {f"account of {name}": account for name, account in blueprint.house_models.items()}
    payees = [("fee recipient", blueprint.fee_recipient), *(("worker", each) for each in blueprint.workers)]
    for role, address in [("deploying key", deployer), *seats.items(), *models.items(), *payees]:
        if address in known_keys:
            yield f"The {role}, {checksum(str(address))}, is a well-known development key. Anyone can use it."
        if address == ZERO_ADDRESS:
            yield f"The {role} cannot be the zero address."
    for role, address in seats.items():
        if address == deployer:
            yield f"The deploying key cannot be the {role}: it must be left with no power."
    for role, address in (seats | models).items():
        if role != "brain" and address == blueprint.brain:
            yield f"The brain's key cannot also be the {role}."


def chain_problems(node: Node, blueprint: Blueprint) -> Iterator[str]:
    try:
        node.web3.eth.call({"data": CANCUN_PROBE})
    except (Refused, Revert):
        yield "This chain does not run the opcodes of the Cancun upgrade, which the contracts need."
    for name, address, decimals in (
        ("USDG", blueprint.usdg, units.USDG_DECIMALS),
        ("BRAIN", blueprint.brain_token, units.BRAIN_DECIMALS),
    ):
        found = answer_to(node, Contract(abi.TOKEN, address).call("decimals")) if address else decimals
        if found is None:
            yield f"The {name} address, {checksum(str(address))}, is not a token on this chain."
        elif found != decimals:
            yield f"{name} must have {decimals} decimals, and {checksum(str(address))} has {found}."


def safe_problems(
    node: Node, blueprint: Blueprint, deployer: str, known_keys: Collection[str]
) -> Iterator[str]:
    """The admin and guardian must be contracts. Those that are Safes must not be in the wrong hands."""
    unsafe = {deployer, blueprint.brain, *known_keys}
    for role, safe in (("admin", blueprint.admin), ("guardian", blueprint.guardian)):
        if not node.has_code(safe):
            yield f"The {role}, {checksum(safe)}, is not a contract on this chain. Make its Safe first."
        elif _can_sign_for(node, safe, unsafe):
            yield f"The deploying key, the brain's or development keys are enough to sign for the {role}."


def _can_sign_for(node: Node, safe: str, keys: Collection[str]) -> bool:
    """False for a contract that is not a Safe."""
    functions = node.web3.eth.contract(Web3.to_checksum_address(safe), abi=SAFE_ABI).functions
    try:
        threshold: int = functions.getThreshold().call()
    except (BadFunctionCallOutput, Refused, Revert):
        return False
    return 0 < threshold <= sum(owner.lower() in keys for owner in functions.getOwners().call())
