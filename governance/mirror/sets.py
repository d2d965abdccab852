"""A network's contract sets: which of them the database mirrors, and what their getters say."""

from collections.abc import Mapping
from typing import Any

from governance.chain import abi
from governance.chain.calls import Call, Undecodable
from governance.chain.network import Contracts, Network, NetworkError
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError, RateLimited
from governance.models import Change, ContractSet, Cursor, Decision, Proposal, Task
from governance.models.sets import Numbered

# Each kind of numbered row, with the contract and the getter that count it.
COUNTERS: tuple[tuple[type[Numbered], str, str], ...] = (
    (Task, abi.BOARD, "count"),
    (Decision, abi.LOG, "count"),
    (Proposal, abi.BONDS, "count"),
    (Change, abi.EXECUTOR, "changeCount"),
)

Counts = Mapping[tuple[int, type[Numbered]], int]
"""How many rows of each kind there are, by the set's number and the model."""

# Each setting that the mirror holds, with the contract and the getter that give it.
GETTERS = {
    **{name: (abi.BOARD, name) for name in ("config", "appealConfig", "feeBps", "feeRouter", "paused")},
    **{name: (abi.STAKING, name) for name in ("minStake", "cooldown", "slashBps")},
    **{name: (abi.BONDS, name) for name in ("bond", "decideWithin")},
    **{name: (abi.GATE, name) for name in ("safe", "watcher")},
    **{name: (abi.EXECUTOR, name) for name in ("changeThresholdBps", "timelock", "guardian")},
    **{name: (abi.EXECUTOR, name) for name in ("houseTasksPerDay", "maxHouseBounty", "houseSpendPerDay")},
    "constitution": (abi.EXECUTOR, "constitution"),
    "brain": (abi.LOG, "brain"),
    "admin": (abi.LOG, "owner"),
}


def register(network: Network) -> list[Contracts]:
    """Note the network's sets, and return the new ones. Refuses a database that mirrors something else."""
    Cursor.objects.get_or_create(pk=1)
    wanted = {network.number_of(contracts): contracts for contracts in network.sets}
    for known in ContractSet.objects.all():
        contracts = wanted.pop(known.number, None)
        if not contracts or (known.chain_id, known.board) != (network.chain_id, contracts.board.address):
            raise NetworkError(
                f"This database mirrors the board {known.board} on chain {known.chain_id}, which the network"
                " file does not list in the same place. A new set goes first in `sets`, and old ones stay."
                " For another network, use another data folder or database."
            )
    return list(wanted.values())


def setting_getters(contracts: Contracts) -> dict[str, Call]:
    return {
        name: contracts.contract(contract).call(getter)
        for name, (contract, getter) in GETTERS.items()
        if contracts.has(contract) and (name != "constitution" or contracts.features.amendments)
    }


def read_settings(node: Node, contracts: Contracts) -> dict[str, Any]:
    """The set's settings from its getters. An old set lacks some getters, and those are left out."""
    calls = setting_getters(contracts)
    results = node.try_all(list(calls.values()))
    return {
        name: value
        for name, value in zip(calls, results, strict=True)
        if not isinstance(value, Revert | Undecodable)
    }


def read_counts(network: Network, node: Node, block: int) -> Counts:
    """What the contracts held at that block. Empty if the node cannot say, as when its state is pruned."""
    calls = {
        (network.number_of(contracts), model): contracts.contract(name).call(getter)
        for contracts in network.sets
        for model, name, getter in COUNTERS
        if contracts.has(name)
    }
    try:
        counts = node.try_all(list(calls.values()), block)
    except RateLimited:
        raise
    except (NodeError, Revert):
        return {}
    return {key: count for key, count in zip(calls, counts, strict=True) if isinstance(count, int)}


def mirrored_counts(counts: Counts) -> Counts:
    """What the mirror holds of the same kinds."""
    return {(number, model): model.objects.last_number(number) for number, model in counts}


def shortfall(counts: Counts) -> str:
    """A sentence about a kind of row that the mirror has fewer of. Empty if there is none."""
    for (number, model), mirrored in mirrored_counts(counts).items():
        if mirrored < (count := counts[number, model]):
            return f"The contracts hold {count} {model.KIND}s, and the node's logs show fewer."
    return ""
