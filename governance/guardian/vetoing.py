"""What the `veto` command learns from the node alone. No database."""

from dataclasses import dataclass
from typing import Self

from governance.chain import abi
from governance.chain.calls import Contract
from governance.chain.network import Contracts
from governance.chain.rpc import Node
from governance.constitution.decoding import DecodedCall, decode_call
from governance.guardian.reach import barred_by_veto
from governance.models.changes import GRACE_PERIOD

# How many of the latest changes are searched for those that a veto would also stop.
_NEIGHBOURS = 200


@dataclass(frozen=True)
class OnChain:
    number: int
    call: DecodedCall
    eta: int
    executed: bool
    vetoed: bool

    @classmethod
    def read(cls, node: Node, contracts: Contracts, numbers: range) -> list[Self]:
        """Those that can be read. An old set may lack the getter."""
        found = node.try_all([contracts.executor.call("getChange", number) for number in numbers])
        return [
            cls(n, decode_call(contracts, it["target"], it["data"]), it["eta"], it["executed"], it["vetoed"])
            for n, it in zip(numbers, found, strict=True)
            if isinstance(it, dict)
        ]

    def is_pending(self, now: int) -> bool:
        return not (self.executed or self.vetoed) and now <= self.eta + GRACE_PERIOD


def read_change(node: Node, contracts: Contracts, number: int) -> OnChain | None:
    return next(iter(OnChain.read(node, contracts, range(number, number + 1))), None)


def also_stopped(node: Node, contracts: Contracts, change: OnChain, count: int, now: int) -> list[OnChain]:
    """The other pending changes that a veto of this one stops. The executor holds `count` changes."""
    barred = barred_by_veto(contracts, change.call.target, change.call.data)
    return [
        other
        for other in OnChain.read(node, contracts, range(max(count - _NEIGHBOURS, 0) + 1, count + 1))
        if other.number != change.number
        and other.is_pending(now)
        and barred_by_veto(contracts, other.call.target, other.call.data) == barred
    ]


def set_behind(node: Node, chain_id: int, executor: str) -> Contracts:
    """A contract set found from its executor, for someone who has no network file."""
    contract = Contract(abi.EXECUTOR, executor)
    getters = {abi.BOARD: "board", abi.REGISTRY: "models", abi.LOG: "decisions"}
    calls = [contract.call(getter) for getter in getters.values()]
    *found, shut = node.try_all([*calls, contract.call("vetoed", executor, bytes(4))])
    addresses = {
        name: address for name, address in zip(getters, found, strict=True) if isinstance(address, str)
    }
    # Only an executor that shuts whole functions can say whether one is shut.
    release = "3.5.0" if isinstance(shut, bool) else "3.3.0"
    return Contracts(chain_id, release, 0, addresses | {abi.EXECUTOR: executor})
