"""A queued change's state, and what a veto of it bars. No database.

These are the executor's rules, written once. A mirror row (`models.Change`) and a change that was read from
the node (`ChainChange`) both get them from `Timelocked`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import models

from governance.chain.abi import INTERFACES
from governance.chain.network import Contracts
from governance.chain.rpc import Node
from governance.chain.units import DAY, checksum
from governance.constitution import catalogue
from governance.constitution.decoding import AMEND, DecodedCall, decode_call

# How long after its timelock a change can still run. No event says that it has expired.
GRACE_PERIOD = 14 * DAY

_STOPS = {
    catalogue.SET_CONFIG.name: "no threshold, window or other task rule can be changed",
    catalogue.SET_APPEAL_CONFIG.name: "the appeal terms cannot be changed",
    catalogue.SET_FEE.name: "neither the fee nor its recipient can be changed",
    catalogue.SET_PAUSED.name: "no change can pause or unpause the board, though the guardian still can",
    catalogue.SET_WORKER_ALLOWED.name: "no worker can be allowed or removed, so every application stops",
    catalogue.SET_MODEL.name: "no house model can be added, repriced or stopped",
    catalogue.SET_PARAMETERS.name: "the timelock, change threshold and house budget cannot be changed",
    catalogue.TRANSFER.name: "nothing can be sent from the treasury",
    AMEND: "the constitution cannot be amended",
}


class ChangeState(models.TextChoices):
    QUEUED = "queued"
    READY = "ready", "Ready to run"
    EXECUTED = "executed", "Run"
    VETOED = "vetoed"
    EXPIRED = "expired"


class VetoScope(models.TextChoices):
    """What the guardian chooses to stop. Only a set with `single_veto` offers the first."""

    CHANGE = "change", "This change alone"
    FUNCTION = "function", "This change, and its whole function"


def default_scope(contracts: Contracts, call: DecodedCall) -> VetoScope:
    """Shutting the function that allows one worker would stop every other worker's application."""
    is_about_a_worker = _name(contracts, call) == catalogue.SET_WORKER_ALLOWED.name
    return VetoScope.CHANGE if is_about_a_worker and contracts.features.single_veto else VetoScope.FUNCTION


def veto_scope(contracts: Contracts, target: str, data: bytes) -> tuple[str, bytes]:
    """What a veto of this call bars: its whole function or, in an older set, only the exact call."""
    return target, bytes(data[:4] if contracts.features.shuts_functions else data)


class Timelocked:
    """A mixin for a call in the executor's queue. `eta` is the end of its timelock."""

    contracts: Any
    target: Any
    data: Any
    eta: Any
    executed: Any
    vetoed: Any

    @property
    def call(self) -> DecodedCall:
        return decode_call(self.contracts, self.target, self.data)

    @property
    def expires_at(self) -> int:
        """The last second in which it can run."""
        return int(self.eta) + GRACE_PERIOD

    @property
    def veto_scope(self) -> tuple[str, bytes]:
        """Equal for two changes when a veto of one stops the other."""
        return veto_scope(self.contracts, self.target, self.data)

    def state(self, now: int) -> ChangeState:
        if self.executed:
            return ChangeState.EXECUTED
        if self.vetoed:
            return ChangeState.VETOED
        if now > self.expires_at:
            return ChangeState.EXPIRED
        return ChangeState.READY if now >= self.eta else ChangeState.QUEUED

    def is_pending(self, now: int) -> bool:
        """Whether it may yet run, and so is worth a veto."""
        return self.state(now) in (ChangeState.QUEUED, ChangeState.READY)


@dataclass
class ChainChange(Timelocked):
    """A change as the executor's `getChange` gives it."""

    contracts: Contracts
    number: int
    target: str
    data: bytes
    eta: int
    executed: bool
    vetoed: bool


def read_changes(node: Node, contracts: Contracts, numbers: Sequence[int]) -> list[ChainChange]:
    """The changes that can be read. An old set may lack the getter."""
    found = node.try_all([contracts.executor.call("getChange", number) for number in numbers])
    return [
        ChainChange(contracts, number, **fields)
        for number, fields in zip(numbers, found, strict=True)
        if isinstance(fields, dict)
    ]


def read_change(node: Node, contracts: Contracts, number: int) -> ChainChange | None:
    return next(iter(read_changes(node, contracts, [number])), None)


def function_name(contracts: Contracts, call: DecodedCall) -> str:
    """As in `setFee on TaskBoard`. It goes by the selector, as a veto does, so the call need not decode."""
    return f"{_name(contracts, call)} on {contracts.names.get(call.target) or checksum(call.target)}"


def while_shut(contracts: Contracts, call: DecodedCall) -> str:
    """What cannot be done, as a clause."""
    return _STOPS.get(_name(contracts, call), "no change can call it")


NO_SINGLE_VETO = "This contract set cannot veto one change alone."


def the_other_veto(contracts: Contracts, call: DecodedCall, chosen: VetoScope) -> str:
    """When the scope that was not chosen is the better one. Empty where there is no choice."""
    if not contracts.features.single_veto:
        return ""
    if chosen == VetoScope.FUNCTION:
        return "If only this change is wrong, veto it alone instead, which leaves the function open."
    return (
        "Against a flood of such changes, or a stolen key, shut the function instead. Then, until the admin "
        f"clears it, {while_shut(contracts, call)}."
    )


def what_a_veto_shuts(contracts: Contracts, call: DecodedCall, scope: VetoScope = VetoScope.FUNCTION) -> str:
    if scope == VetoScope.CHANGE:
        return (
            f"A veto stops this change alone. {function_name(contracts, call)} stays open, so the same call "
            "can be proposed again."
        )
    if not contracts.features.shuts_functions:
        return "In this contract set, a veto bars only this exact call."
    return (
        f"A veto also shuts {function_name(contracts, call)}. Until the admin clears it, "
        f"{while_shut(contracts, call)}."
    )


def _name(contracts: Contracts, call: DecodedCall) -> str:
    interface = INTERFACES.get(contracts.names.get(call.target, ""))
    function = interface and interface.function_by_selector(call.selector)
    return function.name if function else f"function {call.selector}"
