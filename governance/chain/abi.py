"""The contracts' functions, events and errors, read from `interface.txt`."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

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
    name: str
    type: str
    """The canonical type, with a struct spelled out as `(uint64,uint16)`."""
    fields: tuple["Param", ...] = ()
    indexed: bool = False


@dataclass(frozen=True)
class Member:
    """A function, event or error."""

    contract: str
    name: str
    inputs: tuple[Param, ...]
    outputs: tuple[Param, ...] = ()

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
    functions: dict[str, Member] = field(default_factory=dict)
    """By name."""
    events: dict[str, Member] = field(default_factory=dict)
    """By topic, since older sets emit other events under the same names."""
    errors: dict[str, Member] = field(default_factory=dict)
    """By selector."""

    def function_by_selector(self, selector: str) -> Member | None:
        return next((function for function in self.functions.values() if function.selector == selector), None)

    def event(self, name: str) -> Member:
        """The current release's event of that name."""
        return next(event for event in self.events.values() if event.name == name)


def _params(text: str, structs: dict[str, tuple[Param, ...]]) -> tuple[Param, ...]:
    params = []
    for part in filter(None, map(str.strip, text.split(","))):
        kind, *words = part.split()
        fields = structs.get(kind, ())
        canonical = f"({','.join(member.type for member in fields)})" if fields else kind
        params.append(Param(words[-1] if words else "", canonical, fields, "indexed" in words))
    return tuple(params)


def _parse(text: str) -> dict[str, Interface]:
    interfaces: dict[str, Interface] = {}
    structs: dict[str, tuple[Param, ...]] = {}
    contract = ""
    for line in text.splitlines():
        if line.startswith("["):
            contract = line.strip("[]")
            interfaces[contract] = Interface()
            continue
        keyword, _, rest = line.partition(" ")
        declarations, _, returns = rest.partition("->")
        for name, inputs in re.findall(r"(\w+) ?\(([^)]*)\)", declarations):
            member = Member(contract, name, _params(inputs, structs), _params(returns, structs))
            match keyword:
                case "tuple":
                    structs[name] = member.inputs
                case "write" | "view":
                    interfaces[contract].functions[name] = member
                case "event":
                    interfaces[contract].events[member.topic] = member
                case "error":
                    interfaces[contract].errors[member.selector] = member
    return interfaces


INTERFACES = _parse(Path(__file__).with_name("interface.txt").read_text())
