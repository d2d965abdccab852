"""Blocks and receipts, as far as we read them."""

from dataclasses import dataclass
from typing import Any

import msgspec

from decisions.keccak import keccak
from governance.chain.logs import Log


@dataclass(frozen=True)
class Block:
    number: int
    hash: str
    timestamp: int
    base_fee: int | None
    bloom: int = 0

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> "Block":
        base_fee = header.get("baseFeePerGas")
        return cls(
            number=int(header["number"], 16),
            hash=header["hash"],
            timestamp=int(header["timestamp"], 16),
            base_fee=int(base_fee, 16) if base_fee else None,
            bloom=int(header.get("logsBloom") or "0", 16),
        )

    def may_have_logs_of(self, address: str) -> bool:
        digest = keccak(bytes.fromhex(address[2:]))
        return all(self.bloom >> int.from_bytes(digest[at : at + 2]) % 2048 & 1 for at in (0, 2, 4))


class Receipt(msgspec.Struct, rename="camel"):
    transaction_hash: str
    status: str
    block_number: str
    block_hash: str
    logs: list[Log]
    contract_address: str | None = None

    @property
    def succeeded(self) -> bool:
        return self.status == "0x1"

    @property
    def block(self) -> int:
        return int(self.block_number, 16)
