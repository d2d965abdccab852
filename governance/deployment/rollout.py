"""Carries a plan out, and gives the network that it made."""

from collections.abc import Callable

from governance.chain import abi
from governance.chain.blocks import Receipt
from governance.chain.network import Contracts, Network
from governance.deployment.plan import USDG, Create, Step, Transaction, existing_tokens, plan
from governance.deployment.terms import Blueprint

RELEASE = "3.6.0"

Send = Callable[[Step, Transaction], Receipt]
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
    contracts = Contracts(chain_id, RELEASE, blocks[abi.LOG], addresses)
    return Network(name="", chain_id=chain_id, rpc="", brain="", usdg=usdg, sets=(contracts,), operated=True)
