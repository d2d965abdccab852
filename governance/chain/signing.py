"""Keys, and the messages that they or contracts have signed."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from decisions.keccak import keccak
from governance.chain.abi import Member, Param
from governance.chain.calls import Call
from governance.chain.imports import IMPORTING
from governance.chain.rpc import Node, Sendable
from governance.chain.units import checksum

LARGEST_KEYSTORE = 100_000


class KeystoreError(ValueError):
    """A keystore cannot be read or opened. The message is for the user."""


@dataclass(frozen=True)
class RawCall:
    """Calldata that is not one of the interface's calls. With no `to`, it deploys a contract."""

    to: str | None
    data: bytes = b""


class Signer:
    """A private key, which is never shown."""

    def __init__(self, private_key: str | bytes) -> None:
        with IMPORTING:
            from eth_account import Account

        self._account = Account.from_key(private_key)
        self.address: str = self._account.address.lower()

    def __repr__(self) -> str:
        return f"<Signer {self.address}>"

    @classmethod
    def from_keystore(cls, path: Path | str, password: str) -> "Signer":
        with IMPORTING:
            from eth_account import Account

        try:
            with Path(path).open("rb") as file:
                keystore = json.loads(file.read(LARGEST_KEYSTORE))
        except OSError as error:
            raise KeystoreError(f"Cannot read the keystore {path}: {error.strerror}.") from None
        except (ValueError, RecursionError):
            raise KeystoreError(f"{path} is not an encrypted JSON keystore.") from None
        try:
            return cls(Account.decrypt(keystore, password))
        except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError):
            raise KeystoreError(f"The password is wrong, or {path} is not an encrypted keystore.") from None

    def sign_message(self, text: str) -> str:
        """An EIP-191 signature, in hex."""
        with IMPORTING:
            from eth_account.messages import encode_defunct

        return "0x" + bytes(self._account.sign_message(encode_defunct(text=text)).signature).hex()

    def sign_transaction(self, call: Sendable, fields: dict[str, int]) -> bytes:
        """`Transactor` gives the fields."""
        message = {"data": call.data} | ({"to": checksum(call.to)} if call.to else {})
        return bytes(self._account.sign_transaction({**fields, **message}).raw_transaction)


def recover_signer(text: str, signature: str) -> str | None:
    """Who signed the text under EIP-191, or None if that is no signature."""
    with IMPORTING:
        from eth_account.messages import encode_defunct

    return recover(encode_defunct(text=text), signature)


def recover(signable: Any, signature: str) -> str | None:
    """Who signed one of eth_account's messages, or None if that is no signature."""
    with IMPORTING:
        from eth_account import Account
        from eth_keys.exceptions import BadSignature
        from eth_utils.exceptions import ValidationError

    try:
        return str(Account.recover_message(signable, signature=signature)).lower()
    except (ValueError, IndexError, BadSignature, ValidationError):
        return None


_IS_VALID = Member("", "isValidSignature", (Param("", "bytes32"), Param("", "bytes")), (Param("", "bytes4"),))


def contract_signed(node: Node, account: str, text: str, signature: str) -> bool:
    """Whether a contract wallet vouches for the signature.

    Raises `NodeError`, since an outage says nothing about the signature.
    """
    raw = text.encode()
    digest = keccak(b"\x19Ethereum Signed Message:\n%d%b" % (len(raw), raw))
    return bool(node.try_all([Call(account, _IS_VALID, (digest, signature))])[0] == _IS_VALID.selector)


def is_signed_by(node: Node, account: str, text: str, signature: str) -> bool:
    """Whether the account, a key or a contract wallet, signed the text.

    `signature` is whole bytes in hex. Only a contract's makes a request. Raises `NodeError`.
    """
    return recover_signer(text, signature) == account or contract_signed(node, account, text, signature)
