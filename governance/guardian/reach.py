"""What a veto stops besides its change. No database."""

from governance.chain.abi import INTERFACES
from governance.chain.network import Contracts
from governance.chain.units import checksum
from governance.constitution import catalogue
from governance.constitution.decoding import DecodedCall

_STOPS = {
    catalogue.SET_CONFIG.name: "no threshold, window or other task rule can be changed",
    catalogue.SET_APPEAL_CONFIG.name: "the appeal terms cannot be changed",
    catalogue.SET_FEE.name: "neither the fee nor its recipient can be changed",
    catalogue.SET_PAUSED.name: "no change can pause or unpause the board, though the guardian still can",
    catalogue.SET_WORKER_ALLOWED.name: "no worker can be allowed or removed, so every application stops",
    catalogue.SET_MODEL.name: "no house model can be added, repriced or stopped",
    catalogue.SET_PARAMETERS.name: "the timelock, change threshold and house budget cannot be changed",
    catalogue.TRANSFER.name: "nothing can be sent from the treasury",
}


def barred_by_veto(contracts: Contracts, target: str, data: bytes) -> tuple[str, bytes]:
    """Equal for two calls when a veto of one stops the other."""
    return target, bytes(data[:4] if contracts.shuts_functions else data)


def function_name(contracts: Contracts, call: DecodedCall) -> str:
    """As in `setFee on TaskBoard`. It goes by the selector, as a veto does, so the call need not decode."""
    return f"{_name(contracts, call)} on {contracts.names.get(call.target) or checksum(call.target)}"


def while_shut(contracts: Contracts, call: DecodedCall) -> str:
    """What cannot be done, as a clause."""
    return _STOPS.get(_name(contracts, call), "no change can call it")


def what_a_veto_shuts(contracts: Contracts, call: DecodedCall) -> str:
    if not contracts.shuts_functions:
        return "In this contract set, a veto bars only this exact call."
    return (
        f"A veto also shuts {function_name(contracts, call)}. Until the admin clears it, "
        f"{while_shut(contracts, call)}."
    )


def _name(contracts: Contracts, call: DecodedCall) -> str:
    interface = INTERFACES.get(contracts.names.get(call.target, ""))
    function = interface and interface.function_by_selector(call.selector)
    return function.name if function else f"function {call.selector}"
