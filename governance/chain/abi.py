"""The contracts' functions, events and errors, indexed from the standard JSON ABIs in `abis/`.

The ABIs are those of BrainChain's contracts, which ours share. They also list what only live networks have,
so that it decodes: older releases' events (after the current ones), the log's attestation functions, payouts,
and a few constants. Where BrainChain has not published a view's return type, its outputs are empty.
An entry with a `release` is one that our contracts add.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from decisions.keccak import keccak_hex

BOARD = "TaskBoard"
LOG = "DecisionLog"
REGISTRY = "ModelRegistry"
EXECUTOR = "DecisionExecutor"
STAKING = "WorkerStaking"
BONDS = "ProposalBonds"
GATE = "GuardianGate"
TOKEN = "Token"


@dataclass(frozen=True)
class Param:
    """One input or output of a function, event or error."""

    name: str
    type: str
    """The canonical type, with a struct spelled out as `(uint64,uint16)`."""
    fields: tuple["Param", ...] = ()
    indexed: bool = False

    @classmethod
    def from_abi(cls, entry: dict[str, Any]) -> "Param":
        fields = tuple(map(cls.from_abi, entry.get("components", ())))
        canonical = f"({','.join(field.type for field in fields)})" if fields else entry["type"]
        return cls(entry["name"], canonical, fields, entry.get("indexed", False))


@dataclass(frozen=True)
class Member:
    """A function, event or error."""

    contract: str
    name: str
    inputs: tuple[Param, ...]
    outputs: tuple[Param, ...] = ()
    is_view: bool = False
    is_addition: bool = False
    """Whether only our contracts have it."""

    @classmethod
    def from_abi(cls, contract: str, entry: dict[str, Any]) -> "Member":
        inputs = tuple(map(Param.from_abi, entry["inputs"]))
        outputs = tuple(map(Param.from_abi, entry.get("outputs", ())))
        is_view = entry.get("stateMutability") == "view"
        return cls(contract, entry["name"], inputs, outputs, is_view, "release" in entry)

    @cached_property
    def signature(self) -> str:
        return f"{self.name}({','.join(param.type for param in self.inputs)})"

    @cached_property
    def topic(self) -> str:
        return keccak_hex(self.signature.encode())

    @cached_property
    def selector(self) -> str:
        return self.topic[:10]


@dataclass(frozen=True)
class Interface:
    """One contract's ABI."""

    functions: dict[str, Member]
    """By name."""
    events: dict[str, Member]
    """By topic, since older sets emit other events under the same names."""
    errors: dict[str, Member]
    """By selector."""

    def function_by_selector(self, selector: str) -> Member | None:
        return next((function for function in self.functions.values() if function.selector == selector), None)

    def event(self, name: str) -> Member:
        """The current release's event of that name."""
        return next(event for event in self.events.values() if event.name == name)


def _load(contract: str) -> Interface:
    entries = json.loads((Path(__file__).with_name("abis") / f"{contract}.json").read_bytes())

    def members(kind: str) -> list[Member]:
        return [Member.from_abi(contract, entry) for entry in entries if entry["type"] == kind]

    return Interface(
        functions={function.name: function for function in members("function")},
        events={event.topic: event for event in members("event")},
        errors={error.selector: error for error in members("error")},
    )


INTERFACES = {name: _load(name) for name in (LOG, REGISTRY, STAKING, BOARD, EXECUTOR, BONDS, GATE, TOKEN)}


def functions_of_3_5(contract: str) -> list[Member]:
    """The functions, views included, of BrainChain's release 3.5, with which its verifier decodes changes."""
    functions = INTERFACES[contract].functions.values()
    return [each for each in functions if each.name != "setPayouts" and not each.is_addition]
