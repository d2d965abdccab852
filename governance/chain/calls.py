"""Calls to the contracts, and their encoding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from governance.chain.abi import INTERFACES, Member, Param
from governance.chain.imports import IMPORTING


class Undecodable(ValueError):
    """The bytes are not an encoding of the expected types."""


def _to_abi(param: Param, value: Any) -> Any:
    if param.fields:
        members = [value[field.name] for field in param.fields] if isinstance(value, Mapping) else value
        return tuple(_to_abi(field, member) for field, member in zip(param.fields, members, strict=True))
    if param.type.startswith("bytes") and isinstance(value, str):
        return bytes.fromhex(value.removeprefix("0x"))
    if param.type == "string" and isinstance(value, str):
        return value.encode()
    return value


def _from_abi(param: Param, value: Any) -> Any:
    if param.fields:
        return {field.name: _from_abi(field, item) for field, item in zip(param.fields, value, strict=True)}
    if param.type == "bytes32[]":
        return ["0x" + item.hex() for item in value]
    if param.type in ("bytes32", "bytes4"):
        return "0x" + value.hex()
    return value.lower() if param.type == "address" else value


def _wire_types(params: Sequence[Param]) -> list[str]:
    # A string on chain is any bytes, and need not be UTF-8.
    return [param.type.replace("string", "bytes") for param in params]


def encode_values(params: Sequence[Param], values: Sequence[Any]) -> bytes:
    with IMPORTING:
        import eth_abi

    return eth_abi.abi.encode(
        _wire_types(params), [_to_abi(*pair) for pair in zip(params, values, strict=True)]
    )


def decode_values(params: Sequence[Param], data: bytes) -> tuple[Any, ...]:
    """Values in the forms that events have. Trailing bytes are ignored: re-encode to test for exactness."""
    with IMPORTING:
        import eth_abi

    try:
        values = eth_abi.abi.decode(_wire_types(params), data)
    except (eth_abi.exceptions.DecodingError, OverflowError) as error:
        raise Undecodable(str(error)) from error
    return tuple(_from_abi(*pair) for pair in zip(params, values, strict=True))


class Sendable(Protocol):
    """Anything that a transaction can carry."""

    @property
    def to(self) -> str | None: ...
    @property
    def data(self) -> bytes: ...


@dataclass(frozen=True)
class Call:
    """One function of one contract, with its arguments."""

    to: str
    function: Member
    args: tuple[Any, ...] = ()

    @cached_property
    def data(self) -> bytes:
        return bytes.fromhex(self.function.selector[2:]) + encode_values(self.function.inputs, self.args)

    def decode_result(self, data: bytes) -> Any:
        values = decode_values(self.function.outputs, data)
        return values[0] if len(values) == 1 else values


@dataclass(frozen=True)
class Contract:
    """A deployed contract: `board.call("finalize", 7)`. A struct is passed as a dict or a sequence."""

    name: str
    address: str

    def call(self, function: str, *args: Any) -> Call:
        return Call(self.address, INTERFACES[self.name].functions[function], args)
