"""The settings that a call would change, as they stand.

`live` is a plain mapping, whether it comes from the node, the mirror or a record's `state.live`:

    {"config": {...}, "appealConfig": {...}, "feeBps", "feeRouter", "paused", "changeThresholdBps",
     "timelock", "houseTasksPerDay", "maxHouseBounty", "houseSpendPerDay",
     "worker": {"allowed"}, "model": {"account", "price", "active"} or None, "treasury"}

`worker` and `model` are those that the call names, and `treasury` is the executor's USDG. Any key may be
missing, and a number may be a decimal string.
"""

from collections.abc import Mapping
from typing import Any

from governance.chain.network import Contracts, Network
from governance.chain.rpc import Node
from governance.constitution import catalogue
from governance.constitution.catalogue import Setter
from governance.constitution.decoding import DecodedCall, state_form

Live = Mapping[str, Any]


def current_values(setter: Setter, live: Live | None) -> dict[str, Any]:
    """The setter's fields that `live` has a value for, by name."""
    live = live or {}
    group = live.get(setter.group)
    source = group if isinstance(group, Mapping) else live
    found = {
        field.name: field.unit.read(source.get(field.name)) for field in setter.fields if field.is_setting
    }
    return {name: value for name, value in found.items() if value is not None}


def read_live(node: Node, network: Network, contracts: Contracts, call: DecodedCall) -> dict[str, Any]:
    """The request's `live`, with numbers and addresses in the forms that its `call` has."""
    setter = call.setter
    # Sets before 3.5 lack some getters, and have shorter structs.
    if setter is None or not contracts.has_known_getters:
        return {}
    contract = contracts.contract(setter.contract)
    if setter is catalogue.TRANSFER:
        reads = {"treasury": network.usdg_token.call("balanceOf", contract.address)}
    elif setter is catalogue.SET_WORKER_ALLOWED:
        return {"worker": {"allowed": node.read(contract.call("workerAllowed", call.values["account"]))}}
    elif setter is catalogue.SET_MODEL:
        if call.values["id"] not in node.read(contract.call("ids")):
            return {"model": None}
        reads = {"model": contract.call("get", call.values["id"])}
    else:
        getters = [setter.group] if setter.group else [field.name for field in setter.fields]
        reads = {getter: contract.call(getter) for getter in getters}
    values = node.read_all(list(reads.values()))
    return {
        key: state_form(read.function.outputs[0], value)
        for (key, read), value in zip(reads.items(), values, strict=True)
    }
