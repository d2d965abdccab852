"""What the other indexers are told to build. Their columns are read from our own models."""

from typing import Any

from django.db import models

from governance.chain import abi
from governance.chain.network import Network
from governance.models import Decision, Task
from governance.models.fields import Uint256Field

EVENTS = {
    abi.REGISTRY: ("ModelSet",),
    abi.LOG: ("Recorded",),
    abi.BOARD: (
        *("ConfigSet", "AppealConfigSet", "FeeSet", "Posted", "HireHeld", "WorkerHired", "WorkSubmitted"),
        *("WorkGraded", "GradeDisputed", "Ruled", "BountyPaid", "BountyRefunded"),
        *("DisputeBonded", "DisputeBondSettled"),
    ),
}
# The verifier writes a decision's verdict later, from its record and not from the chain.
# The others are spared a task's three JSON columns too.
FIELDS = {
    "task": [field for field in Task._meta.concrete_fields if not isinstance(field, models.JSONField)],
    "decision": [field for field in Decision._meta.concrete_fields if field.name != "verdict"],
}


def _column(field: models.Field) -> dict[str, Any]:
    if isinstance(field, Uint256Field) or field.attname.endswith(("id", "_event")):
        kind = "BigInt"
    elif isinstance(field, models.BooleanField):
        kind = "Boolean"
    else:
        kind = "Int" if isinstance(field, models.IntegerField) else "String"
    return {"name": field.attname, "type": kind, "blank": field.get_default()}


def _tables() -> dict[str, list[dict[str, Any]]]:
    tables = {name: [_column(field) for field in fields] for name, fields in FIELDS.items()}
    key, *task = tables["task"]
    terms = [column for column in task if column["name"].endswith(("_bps", "_window", "_recipient"))]
    return tables | {"terms": [key, *terms], "model": [key, {"name": "account", "type": "String"}]}


def _parameter(param: abi.Param) -> dict[str, Any]:
    if not param.fields:
        return {"name": param.name, "type": param.type, "indexed": param.indexed}
    components = [{"name": field.name, "type": field.type} for field in param.fields]
    return {"name": param.name, "type": "tuple", "indexed": False, "components": components}


def _event(contract: str, name: str) -> dict[str, Any]:
    inputs = abi.INTERFACES[contract].event(name).inputs
    return {"type": "event", "name": name, "anonymous": False, "inputs": [*map(_parameter, inputs)]}


def describe(network: Network, head: int, block_range: int, connections: int) -> dict[str, Any]:
    addresses = network.active.addresses
    return {
        "chainId": network.chain_id,
        "rpc": network.rpc,
        "connections": connections,
        "firstBlock": network.active.from_block,
        "head": head,
        "blockRange": block_range,
        "executor": addresses[abi.EXECUTOR],
        "contracts": {
            contract: {"address": addresses[contract], "abi": [_event(contract, name) for name in names]}
            for contract, names in EVENTS.items()
        },
        "tables": _tables(),
    }
