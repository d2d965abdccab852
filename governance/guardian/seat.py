"""Who holds the guardian's seat, and so where a veto or a pause is sent. No database."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from governance.chain.abi import GATE, Member, Param
from governance.chain.calls import Call, Contract
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import Contracts
from governance.chain.rpc import Node
from governance.chain.units import UnitError

MAX_REASON = 500
_IS_OWNER = Member("Safe", "isOwner", (Param("owner", "address"),), (Param("", "bool"),))


@dataclass(frozen=True)
class Seat:
    contracts: Contracts
    # Who has every power: the gate's Safe, or the address that sits in the seat itself.
    guardian: str
    # None when an address holds the seat. Then no reason goes on chain, and there is no watcher.
    gate: Contract | None = None
    watcher: str = ""

    @classmethod
    def from_settings(cls, contracts: Contracts, values: Mapping[str, Any]) -> Self:
        seated = values.get("guardian", "")
        if seated != contracts.addresses.get(GATE):
            return cls(contracts, seated)
        watcher = values.get("watcher", "")
        return cls(
            contracts, values.get("safe", ""), contracts.gate, "" if watcher == ZERO_ADDRESS else watcher
        )

    @classmethod
    def read(cls, node: Node, contracts: Contracts) -> Self:
        """From the node, which also knows of a gate that the network file does not name."""
        gate = Contract(GATE, node.read(contracts.executor.call("guardian")))
        executor, safe, watcher = node.try_all([gate.call(view) for view in ("executor", "safe", "watcher")])
        if executor != contracts.executor.address or not isinstance(safe, str):
            return cls(contracts, gate.address)
        return cls(contracts, safe, gate, "" if watcher == ZERO_ADDRESS else watcher)

    def may_stop(self, address: str | None) -> bool:
        """Whether this address can itself veto and pause."""
        return bool(address) and address in (self.guardian, self.watcher)

    def has_owner(self, node: Node, address: str) -> bool:
        """Whether the guardian is a Safe, and this is one of its owners."""
        return bool(self.guardian) and node.try_all([Call(self.guardian, _IS_OWNER, (address,))])[0] is True

    def veto(self, change: int, reason: str) -> Call:
        if self.gate:
            return self.gate.call("veto", change, reason)
        return self.contracts.executor.call("veto", change)

    def set_paused(self, paused: bool, reason: str) -> Call:
        if self.gate:
            return self.gate.call("setPaused", paused, reason)
        return self.contracts.board.call("setPaused", paused)


def parse_reason(typed: str) -> str:
    """On one line. Raises `UnitError`, with a sentence for the person who typed it."""
    reason = " ".join(typed.encode(errors="replace").decode().split())
    if not reason:
        raise UnitError("Give a reason. It is public.")
    if len(reason) > MAX_REASON:
        raise UnitError(f"The reason is {len(reason):,} characters long, and the limit is {MAX_REASON}.")
    return reason
