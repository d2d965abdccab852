"""A proposed call, decoded exactly or not at all, and its form in a request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

from governance.chain import abi
from governance.chain.abi import INTERFACES, TOKEN, Member, Param
from governance.chain.calls import Call, Undecodable, decode_values
from governance.chain.network import Contracts
from governance.chain.units import checksum
from governance.constitution.catalogue import SETTERS, Setter, Values

UNKNOWN, AMEND = "unknown", "amend"


@dataclass(frozen=True)
class DecodedCall:
    """A call's bytes, and the function of its target that they call. That is None if there is none."""

    target: str
    data: bytes
    function: Member | None = None
    args: tuple[Any, ...] = ()

    @property
    def name(self) -> str:
        return self.function.name if self.function else UNKNOWN

    @property
    def selector(self) -> str:
        return "0x" + self.data[:4].hex()

    @cached_property
    def setter(self) -> Setter | None:
        """None for a call that no change may make."""
        setter = SETTERS.get(self.name)
        return setter if setter and self.function and setter.contract == self.function.contract else None

    @property
    def is_amendment(self) -> bool:
        """Its values are then `replaces` and `hash`: the hashes of the old text and of the new."""
        return self.name == AMEND

    @cached_property
    def values(self) -> Values:
        """The arguments by name, with a struct's fields among them."""
        values: dict[str, Any] = {}
        for param, value in zip(self.function.inputs if self.function else (), self.args, strict=True):
            values |= value if param.fields else {param.name: value}
        return values

    @property
    def json_args(self) -> list[Any] | None:
        """The arguments, in the forms that a request gives them. None for an unknown call."""
        if self.function is None:
            return None
        return [state_form(*pair) for pair in zip(self.function.inputs, self.args, strict=True)]

    @property
    def is_misdirected(self) -> bool:
        """Whether the judge is shown a function that the target does not have."""
        return self.function is None and self._by_selector().function is not None

    def as_state(self) -> dict[str, Any]:
        """The request's `call`. It names a function whatever the target, so it cannot say what would run."""
        call = self if self.setter or self.is_amendment else self._by_selector()
        shown = {"target": checksum(self.target), "function": call.name}
        if call.function is None:
            return shown | {"selector": self.selector, "data": "0x" + self.data.hex()}
        return shown | {"args": call.json_args}

    def _by_selector(self) -> "DecodedCall":
        return _decode(self.target, self.data, _protocol_functions().get(self.selector))


@cache
def _protocol_functions() -> dict[str, Member]:
    """By selector, the functions that BrainChain decodes a call as. The first contract that has one wins."""
    contracts = (abi.BOARD, abi.EXECUTOR, abi.REGISTRY, abi.LOG)
    return {each.selector: each for name in reversed(contracts) for each in abi.functions_of_3_5(name)}


def state_form(param: Param, value: Any) -> Any:
    """A value as a request holds it: wide integers as text, addresses with their checksum."""
    if param.fields:
        return {field.name: state_form(field, value[field.name]) for field in param.fields}
    if param.type.startswith("uint"):
        return value if int(param.type[4:]) <= 32 else str(value)
    if param.type == "string":
        return value.decode()
    if param.type == "bytes":
        return "0x" + value.hex()
    return checksum(value) if param.type == "address" else value


def decode_call(contracts: Contracts, target: str, data: bytes) -> DecodedCall:
    """Decode against the contract that the call is sent to."""
    target, data = target.lower(), bytes(data)
    interface = INTERFACES.get(contracts.names.get(target, ""))
    return _decode(target, data, interface.function_by_selector("0x" + data[:4].hex()) if interface else None)


# A page reviews one call as a proposal, a decision and a change, and the desk each pending one every second.
@lru_cache(maxsize=1_024)
def _decode(target: str, data: bytes, function: Member | None) -> DecodedCall:
    if function is None:
        return DecodedCall(target, data)
    try:
        call = DecodedCall(target, data, function, decode_values(function.inputs, data[4:]))
        # A string that is not UTF-8 could not be shown as it is.
        _ = call.json_args
    except (Undecodable, UnicodeDecodeError):
        return DecodedCall(target, data)
    return call if Call(target, function, call.args).data == data else DecodedCall(target, data)


def encode_call(contracts: Contracts, setter: Setter, values: Values) -> DecodedCall:
    """The call that sets these values, given by field name."""
    function = INTERFACES[setter.contract].functions[setter.name]
    args = tuple(values if param.fields else values[param.name] for param in function.inputs)
    call = Call(contracts.addresses[setter.contract], function, args)
    return _decode(call.to, call.data, function)


def call_from_state(shown: object, contracts: Contracts | None = None) -> DecodedCall:
    """The call that a request's `call` stands for. Raises Undecodable if it stands for none.

    With `contracts`, its bytes are decoded against their real target. Without, the target is taken to be
    whichever contract has such a function.
    """
    if not isinstance(shown, Mapping) or not _matches("0x[0-9a-fA-F]{40}", shown.get("target")):
        raise Undecodable("The call has no target.")
    target, name = shown["target"].lower(), str(shown.get("function"))
    if name == UNKNOWN:
        if not _matches("0x([0-9a-fA-F]{2})*", shown.get("data")):
            raise Undecodable("The unknown call has no data.")
        data = bytes.fromhex(shown["data"][2:])
        return decode_call(contracts, target, data) if contracts else DecodedCall(target, data)
    own = contracts.names.get(target) if contracts else None
    for contract in sorted((key for key in INTERFACES if key != TOKEN), key=lambda key: key != own):
        if function := INTERFACES[contract].functions.get(name):
            try:
                args = _read_all(function.inputs, shown.get("args"))
            except Undecodable:
                continue
            data = Call(target, function, args).data
            return decode_call(contracts, target, data) if contracts else _decode(target, data, function)
    raise Undecodable("The call's function and arguments fit no known function.")


def _matches(pattern: str, text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(pattern, text))


def _read_all(params: tuple[Param, ...], shown: object) -> tuple[Any, ...]:
    if not isinstance(shown, list) or len(shown) != len(params):
        raise Undecodable("The number of arguments is wrong.")
    return tuple(_read(*pair) for pair in zip(params, shown, strict=True))


def _read(param: Param, shown: Any) -> Any:
    kind, names = param.type, [field.name for field in param.fields]
    if names and isinstance(shown, Mapping) and shown.keys() == set(names):
        return _read_all(param.fields, [shown[name] for name in names])
    if kind.startswith("uint") and _matches("[0-9]{1,78}", str(shown)) and int(shown) < 2 ** int(kind[4:]):
        return int(shown)
    if kind == "bool" and isinstance(shown, bool):
        return shown
    if kind == "string" and isinstance(shown, str):
        return shown.encode(errors="surrogatepass")
    length = {"address": "{20}", "bytes32": "{32}", "bytes4": "{4}", "bytes": "*"}.get(kind)
    if length and _matches(f"0x([0-9a-fA-F]{{2}}){length}", shown):
        return shown.lower()
    raise Undecodable(f"{param.name} is not a {kind}.")
