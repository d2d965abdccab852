"""Reads a deployed set back from the chain: to check it, or to carry its terms over to a successor."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from governance.chain import abi
from governance.chain.calls import Call, Contract
from governance.chain.identifiers import HOUSE_MODEL_NAMES, ZERO_ADDRESS
from governance.chain.network import Network
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, Refused
from governance.chain.units import HOUR, USDG
from governance.constitution.text import hash_of_text
from governance.deployment.terms import Blueprint, Terms

_PARAMETERS = ("changeThresholdBps", "timelock", "houseTasksPerDay", "maxHouseBounty", "houseSpendPerDay")
_FIRST_DEFAULTS = {
    "grade_window": 6 * HOUR,
    "rule_window": 6 * HOUR,
    "house_tasks_per_day": 5,
    "house_spend_per_day": 10 * USDG,
}


def answer_to(node: Node, call: Call) -> Any:
    """None when the address is not a contract that has this getter."""
    try:
        return node.read(call)
    except (Refused, Revert):
        return None


def _terms(node: Node, network: Network) -> Terms:
    contracts = network.active
    config, appeal, *rest = node.read_all(
        [
            *(contracts.board.call(getter) for getter in ("config", "appealConfig", "feeBps")),
            *(contracts.executor.call(getter) for getter in _PARAMETERS),
            *(contracts.staking.call(getter) for getter in ("minStake", "cooldown", "slashBps")),
            *(contracts.bonds.call(getter) for getter in ("bond", "decideWithin")),
        ]
    )
    return Terms(*config.values(), *appeal.values(), *rest)


def _with_new_defaults(terms: Terms) -> Terms:
    """A term that is still at our first release's default moves to today's. One that was chosen stays."""
    old = {name for name, value in _FIRST_DEFAULTS.items() if getattr(terms, name) == value}
    return replace(terms, **{name: getattr(Terms(), name) for name in old})


def as_it_stands(node: Node, network: Network) -> Blueprint:
    """The active set's tokens, roles, active house models and terms."""
    contracts = network.active
    brain, admin, seat, usdg, brain_token, fee_recipient, ids = node.read_all(
        [
            *(contracts.log.call("brain"), contracts.log.call("owner")),
            contracts.executor.call("guardian"),
            *(contracts.board.call("token"), contracts.staking.call("token")),
            *(contracts.board.call("feeRouter"), contracts.registry.call("ids")),
        ]
    )
    models = zip(ids, node.read_all([contracts.registry.call("get", each) for each in ids]), strict=True)
    house = {
        HOUSE_MODEL_NAMES[id]: model for id, model in models if id in HOUSE_MODEL_NAMES and model["active"]
    }
    # The admin may since have seated another gate, or an address with no gate.
    gate = Contract(abi.GATE, seat)
    blueprint = Blueprint(
        brain=brain,
        admin=admin,
        guardian=answer_to(node, gate.call("safe")) or seat,
        watcher=answer_to(node, gate.call("watcher")) or ZERO_ADDRESS,
        usdg=usdg,
        brain_token=brain_token,
        fee_recipient=None if fee_recipient in (contracts.executor.address, ZERO_ADDRESS) else fee_recipient,
        house_models={name: model["account"] for name, model in house.items()},
        terms=_terms(node, network),
    )
    if not contracts.features.pause_stops_clocks:
        blueprint = replace(blueprint, terms=_with_new_defaults(blueprint.terms))
    prices = {name: model["price"] for name, model in house.items()}
    return replace(blueprint, house_prices={**blueprint.house_prices, **prices})


def wiring_faults(node: Node, network: Network, blueprint: Blueprint, deployer: str) -> Iterator[str]:
    """Each way in which the active set is not what the blueprint asked for."""
    c = network.active
    wanted = replace(blueprint, usdg=network.usdg, brain_token=c.brain_token.address)
    wanted = replace(wanted, workers=(), treasury=0, gas_money={})
    found = replace(as_it_stands(node, network), constitution=blueprint.constitution)
    for field in fields(Blueprint):
        if getattr(found, field.name) != getattr(wanted, field.name):
            yield f"The {field.name.replace('_', ' ')} on chain is not as planned."

    expected = [
        *((part.call("owner"), c.executor.address) for part in (c.board, c.registry)),
        *((part.call("owner"), blueprint.admin) for part in (c.staking, c.bonds)),
        *((part.call("guardian"), c.gate.address) for part in (c.board, c.executor)),
        *((part.call("decisions"), c.log.address) for part in (c.board, c.executor)),
        *((part.call("models"), c.registry.address) for part in (c.board, c.executor)),
        *((part.call("board"), c.board.address) for part in (c.gate, c.executor)),
        (c.executor.call("constitution"), hash_of_text(blueprint.constitution)),
        (c.gate.call("executor"), c.executor.address),
        (c.board.call("staking"), c.staking.address),
        (c.executor.call("token"), network.usdg),
        (c.bonds.call("token"), c.brain_token.address),
        (c.log.call("pendingOwner"), ZERO_ADDRESS),
        (c.staking.call("slashers", c.board.address), True),
        (c.staking.call("slashers", deployer), False),
        *((c.board.call("workerAllowed", worker), True) for worker in blueprint.workers),
    ]
    for (call, value), answer in zip(expected, node.read_all([call for call, _ in expected]), strict=True):
        if answer != value:
            yield f"{call.function.contract}.{call.function.name} is {answer}, and should be {value}."
    if node.read(network.usdg_token.call("balanceOf", c.executor.address)) < blueprint.treasury:
        yield "The treasury holds less than was sent to it. Does the token take a fee?"
