"""The ways to veto: who may, the call to send, the `veto` command line and a file for a Safe. No database."""

import json
import shlex
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from django.conf import settings

from decisions.keccak import keccak_hex
from governance.chain import abi
from governance.chain.abi import GATE
from governance.chain.calls import Call, Contract
from governance.chain.features import OUR_RELEASE
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import Contracts, current_network
from governance.chain.rpc import Node
from governance.chain.safe import read_safes
from governance.chain.units import UnitError, checksum
from governance.constitution.timelock import ChainChange, VetoScope, default_scope, read_changes
from governance.models import Change

MAX_REASON = 500


@dataclass(frozen=True)
class Seat:
    """Who holds the guardian's seat in a set, and so where a veto or a pause is sent."""

    contracts: Contracts
    # Who has every power: the gate's Safe, or the address that sits in the seat itself.
    guardian: str
    # None when an address holds the seat. Then no reason goes on chain, and there is no watcher.
    gate: Contract | None = None
    watcher: str = ""

    @classmethod
    def from_settings(cls, contracts: Contracts, values: Mapping[str, Any]) -> Self:
        seated = values.get("guardian", "")
        if seated != contracts.addresses.get(GATE):
            return cls(contracts, seated)
        watcher = values.get("watcher", "")
        return cls(
            contracts, values.get("safe", ""), contracts.gate, "" if watcher == ZERO_ADDRESS else watcher
        )

    @classmethod
    def read(cls, node: Node, contracts: Contracts) -> Self:
        """From the node, which also knows of a gate that the network file does not name."""
        gate = Contract(GATE, node.read(contracts.executor.call("guardian")))
        executor, safe, watcher = node.try_all([gate.call(view) for view in ("executor", "safe", "watcher")])
        if executor != contracts.executor.address or not isinstance(safe, str):
            return cls(contracts, gate.address)
        return cls(contracts, safe, gate, "" if watcher == ZERO_ADDRESS else watcher)

    def may_stop(self, address: str | None) -> bool:
        """Whether this address can itself veto and pause."""
        return bool(address) and address in (self.guardian, self.watcher)

    def has_owner(self, node: Node, address: str) -> bool:
        """Whether the guardian is a Safe, and this is one of its owners."""
        return bool(self.guardian) and any(address in it.owners for it in read_safes(node, [self.guardian]))

    def veto(self, change: int, reason: str, scope: VetoScope = VetoScope.FUNCTION) -> Call:
        function = "vetoChange" if scope == VetoScope.CHANGE else "veto"
        if self.gate:
            return self.gate.call(function, change, reason)
        return self.contracts.executor.call(function, change)

    def approve_amendment(self, change: int, replaces: str, text_hash: str) -> Call:
        return (self.gate or self.contracts.executor).call("approveAmendment", change, replaces, text_hash)

    def set_paused(self, paused: bool, reason: str) -> Call:
        if self.gate:
            return self.gate.call("setPaused", paused, reason)
        return self.contracts.board.call("setPaused", paused)


def veto_label(change: int, scope: VetoScope) -> str:
    """The name of the transaction, in a wallet and in a Safe's file."""
    return f"Veto change {change}{' alone' if scope == VetoScope.CHANGE else ''}"


def parse_reason(typed: str) -> str:
    """On one line. Raises `UnitError`, with a sentence for the person who typed it."""
    reason = " ".join(typed.encode(errors="replace").decode().split())
    if not reason:
        raise UnitError("Give a reason. It is public.")
    if len(reason) > MAX_REASON:
        raise UnitError(f"The reason is {len(reason):,} characters long, and the limit is {MAX_REASON}.")
    return reason


KEYSTORE = "guardian.json"
# Enough of the change's subject to tell it from another that a reorg has given its number.
_CALL_DIGITS = 18


def veto_command(change: Change, reason: str = "") -> str:
    """The `veto` command for a change, to paste elsewhere. It holds no `RPC_URL` and no local path."""
    network = current_network()
    if settings.NETWORK in ("mainnet", "testnet"):
        where = ["--network", settings.NETWORK]
    else:
        where = ["--chain-id", str(network.chain_id), *(["--rpc", network.rpc] if network.rpc else [])]
    scope = default_scope(change.contracts, change.call) if change.contracts.features.single_veto else None
    return shlex.join(
        [
            *(settings.PROGRAM_NAME, "veto", str(change.number), *where),
            *("--executor", checksum(change.contracts.executor.address)),
            *("--call", change.subject[:_CALL_DIGITS]),
            *(("--scope", scope.value) if scope else ()),
            *("--reason", reason.replace("'", "") or "Vetoed by the guardian."),
            *("--keystore", KEYSTORE),
        ]
    )


def safe_file(chain_id: int, safe: str, call: Call, name: str) -> str:
    """The call as a file for Safe's Transaction Builder. `name` must be ours, and plain ASCII."""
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


# How many of the latest changes are searched for those that a veto would also stop.
_NEIGHBOURS = 200


def also_stopped(
    node: Node, contracts: Contracts, change: ChainChange, count: int, now: int
) -> list[ChainChange]:
    """The other pending changes that a veto of this one stops. The executor holds `count` changes."""
    return [
        other
        for other in read_changes(node, contracts, range(max(count - _NEIGHBOURS, 0) + 1, count + 1))
        if other.number != change.number and other.is_pending(now) and other.veto_scope == change.veto_scope
    ]


def set_behind(node: Node, chain_id: int, executor: str) -> Contracts:
    """A contract set found from its executor, for someone who has no network file."""
    contract = Contract(abi.EXECUTOR, executor)
    getters = {abi.BOARD: "board", abi.REGISTRY: "models", abi.LOG: "decisions"}
    calls = [contract.call(getter) for getter in getters.values()]
    probes = [contract.call("vetoed", executor, bytes(4)), contract.call("approvedBy", 0)]
    *found, shut, approver = node.try_all([*calls, *probes])
    addresses = {
        name: address for name, address in zip(getters, found, strict=True) if isinstance(address, str)
    }
    # Only an executor that shuts whole functions can say whether one is shut. Only ours has approvals.
    release = "3.3.0" if not isinstance(shut, bool) else OUR_RELEASE if isinstance(approver, str) else "3.5.0"
    return Contracts(chain_id, release, 0, addresses | {abi.EXECUTOR: executor})
