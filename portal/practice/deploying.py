"""Puts the practice network's contracts on a fresh anvil, and gives its accounts their money."""

from dataclasses import replace

from governance.chain.blocks import Receipt
from governance.chain.network import Network
from governance.chain.rpc import Node, Sendable
from governance.chain.units import BRAIN, HOUR, USDG, checksum
from governance.constitution.text import DEFAULT_FOR_TESTING
from governance.deployment.plan import roll_out
from governance.deployment.terms import TEST_TIMELOCK, Blueprint, Terms
from portal.practice import accounts, anvil

PURSE = 10_000
"""What each role, sample worker and sample poster holds of each token."""

# Ours names no payee, and a visitor needs one to try a transfer.
_PAYEES = "".join(
    f'"Practice {each.name}" = "{checksum(each.address)}"\n' for each in (accounts.ADMIN, accounts.POSTER)
)

BLUEPRINT = Blueprint(
    brain=accounts.BRAIN.address,
    admin=accounts.ADMIN.address,
    guardian=accounts.GUARDIAN.address,
    watcher=accounts.WATCHER.address,
    house_models={model.name: model.address for model in accounts.HOUSE_MODELS},
    treasury=1_000 * USDG,
    # Short times, so that a visitor can skip to the end of any step.
    terms=Terms(timelock=TEST_TIMELOCK, grade_window=6 * HOUR, rule_window=6 * HOUR),
    constitution=DEFAULT_FOR_TESTING + _PAYEES,
)


def deploy_network(rpc_url: str, portal_url: str) -> Network:
    """The caller saves the network file. `portal_url` is where this install serves records."""
    node = Node(rpc_url, skips=True)

    def send(call: Sendable) -> Receipt:
        return node.transact_unlocked(call, accounts.DEPLOYER.address)

    network = roll_out(BLUEPRINT, anvil.CHAIN_ID, lambda _step, transaction: send(transaction))
    for account in (*accounts.ROLES, *accounts.SAMPLE_WORKERS, *accounts.SAMPLE_POSTERS):
        send(network.usdg_token.call("transfer", account.address, PURSE * USDG))
        send(network.active.brain_token.call("transfer", account.address, PURSE * BRAIN))
    return replace(
        network,
        name="practice",
        rpc=rpc_url,
        brain=portal_url,
        floors={"preset": "ours-test"},
        constitution=BLUEPRINT.constitution,
        confirmations=0,
        practice=True,
        skips=True,
        trusted_origins=(portal_url,),
        accounts={role.name: role.address for role in accounts.ROLES},
    )
