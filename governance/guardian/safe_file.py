"""A call as a file for the Transaction Builder of Safe's wallet."""

import json
import time
from typing import Any

from decisions.keccak import keccak_hex
from governance.chain.calls import Call
from governance.chain.units import checksum


def safe_file(chain_id: int, safe: str, call: Call, name: str) -> str:
    """`name` is ours and plain ASCII. A reason stays inside the calldata."""
    meta = {"name": name, "description": "", "createdFromSafeAddress": checksum(safe) if safe else ""}
    batch = {
        "version": "1.0",
        "chainId": str(chain_id),
        "createdAt": int(time.time() * 1_000),
        "meta": meta,
        "transactions": [{"to": checksum(call.to), "value": "0", "data": "0x" + call.data.hex()}],
    }
    return json.dumps(batch | {"meta": meta | {"checksum": batch_checksum(batch)}}, indent=2) + "\n"


def batch_checksum(batch: dict[str, Any]) -> str:
    """Without it the Transaction Builder warns that the file was altered. It leaves the name out."""
    return keccak_hex(_spelled(batch | {"meta": batch["meta"] | {"name": None}}).encode())


def _spelled(value: object) -> str:
    """The Transaction Builder's own form, in which an object is its sorted keys and then their values."""
    if isinstance(value, list):
        return f"[{','.join(map(_spelled, value))}]"
    if isinstance(value, dict):
        keys = sorted(value)
        return "{" + _spelled(keys) + "".join(f"{_spelled(value[key])}," for key in keys) + "}"
    return json.dumps(value, ensure_ascii=False)
