"""A Safe of version 1.3 or later: its owners, and the transactions that they sign under EIP-712."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from decisions.keccak import keccak_hex
from governance.chain.abi import Member, Param
from governance.chain.calls import Call
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.imports import IMPORTING
from governance.chain.rpc import Node
from governance.chain.signing import recover
from governance.chain.units import UnitError, checksum

_DOMAIN = (Param("chainId", "uint256"), Param("verifyingContract", "address"))
# A plain call that moves no ether. With no gas price the Safe refunds nobody, and with no gas of its own a
# call that fails reverts whole, so that nobody can use up the owners' signatures by starving it.
_FIXED: dict[Param, Any] = {
    Param("operation", "uint8"): 0,
    Param("safeTxGas", "uint256"): 0,
    Param("baseGas", "uint256"): 0,
    Param("gasPrice", "uint256"): 0,
    Param("gasToken", "address"): ZERO_ADDRESS,
    Param("refundReceiver", "address"): ZERO_ADDRESS,
}
_CALL = (Param("to", "address"), Param("value", "uint256"), Param("data", "bytes"), *_FIXED)
_SAFE_TX = (*_CALL, Param("nonce", "uint256"))
_EXECUTE = Member("Safe", "execTransaction", (*_CALL, Param("signatures", "bytes")))
_VIEWS = [
    Member("Safe", name, (), (Param("", kind),))
    for name, kind in (("getOwners", "address[]"), ("getThreshold", "uint256"), ("nonce", "uint256"))
]
_DOMAIN_HASH = Member("Safe", "domainSeparator", (), (Param("", "bytes32"),))
_EXECUTED = keccak_hex(b"ExecutionSuccess(bytes32,uint256)")


@dataclass(frozen=True)
class SafeState:
    """Who owns a Safe, how many of them must sign, and the number of its next transaction."""

    address: str
    owners: list[str]
    threshold: int
    nonce: int


def read_safes(node: Node, addresses: Sequence[str], block: int | str = "latest") -> list[SafeState]:
    """Those of the addresses that are Safes."""
    answers = iter(node.try_all([Call(address, view) for address in addresses for view in _VIEWS], block))
    return [
        SafeState(address, [owner.lower() for owner in owners], threshold, nonce)
        for address, owners, threshold, nonce in zip(addresses, answers, answers, answers, strict=True)
        if not any(isinstance(answer, Exception) for answer in (owners, threshold, nonce))
    ]


def executed_by(node: Node, safe: str, first: int, last: int) -> dict[str, str]:
    """The Safe's hash of each transaction that it ran in those blocks, with the chain's own hash of it."""
    # The hash is an indexed argument from version 1.4 on.
    logs = node.logs([safe], first, last, [_EXECUTED])
    return {(log.topics[1:] or [log.data[:66]])[0]: log.transaction_hash for log in logs}


@dataclass(frozen=True)
class SafeMessage:
    """What an owner signs to have the Safe make one call, as its transaction with this nonce."""

    chain_id: int
    safe: str
    to: str
    data: bytes
    nonce: int

    @property
    def typed_data(self) -> dict[str, Any]:
        """As `eth_signTypedData_v4` takes it."""
        types = {"EIP712Domain": _DOMAIN, "SafeTx": _SAFE_TX}
        call = {"to": checksum(self.to), "value": 0, "data": "0x" + self.data.hex()}
        return {
            "types": {
                name: [{"name": it.name, "type": it.type} for it in each] for name, each in types.items()
            },
            "primaryType": "SafeTx",
            "domain": {"chainId": self.chain_id, "verifyingContract": checksum(self.safe)},
            "message": call | {param.name: value for param, value in _FIXED.items()} | {"nonce": self.nonce},
        }

    @cached_property
    def _signable(self) -> Any:
        with IMPORTING:
            from eth_account.messages import encode_typed_data

        return encode_typed_data(full_message=self.typed_data)

    @property
    def domain_hash(self) -> str:
        """A hardware wallet may show this and `message_hash` in place of `hash`."""
        return "0x" + bytes(self._signable.header).hex()

    @property
    def message_hash(self) -> str:
        return "0x" + bytes(self._signable.body).hex()

    @property
    def hash(self) -> str:
        """The Safe transaction hash."""
        return keccak_hex(b"\x19\x01" + self._signable.header + self._signable.body)

    def fits(self, node: Node) -> bool:
        """Whether the Safe hashes as this does. One before version 1.3 leaves the chain out."""
        return bool(node.try_all([Call(self.safe, _DOMAIN_HASH)])[0] == self.domain_hash)

    def signer_of(self, signature: str) -> str | None:
        """Who made a signature that `parse_signature` has read."""
        return recover(self._signable, signature)

    def execution(self, signatures: Mapping[str, str]) -> Call:
        """The call, which anyone may send, that runs it with these owners' signatures."""
        in_order = "".join(signatures[owner][2:] for owner in sorted(signatures))
        return Call(self.safe, _EXECUTE, (self.to, 0, self.data, *_FIXED.values(), in_order))


def parse_signature(text: str) -> str:
    """A key's signature as a Safe takes it. Raises `UnitError`."""
    if not re.fullmatch("0x[0-9a-f]{128}(00|01|1b|1c)", text := text.lower()):
        raise UnitError(
            "That is not a key's signature. An owner that is itself a contract signs in the Safe's own app."
        )
    # Some hardware wallets end with 0 or 1, which to a Safe mean other kinds of signature.
    return text[:-2] + {"00": "1b", "01": "1c"}.get(text[-2:], text[-2:])
