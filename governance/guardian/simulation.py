"""Trying each pending change on the node's present state, and keeping the result for pages and alerts."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from governance.chain.calls import Sendable
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.logs import decode_event
from governance.chain.network import current_network
from governance.chain.pacing import Priority, priority
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, Refused
from governance.chain.signing import RawCall
from governance.chain.units import checksum, usdg
from governance.constitution import catalogue
from governance.guardian.change_alerts import stage_of
from governance.guardian.desk import PendingChange
from governance.mirror.treasury import TRANSFER
from governance.models import Cursor, Simulation

FRESH_SECONDS = 10
# A flood of changes must not crowd out the alerts, which run in the same process.
_AT_ONCE = 20
NOTHING_MOVES = "No funds move."
# The node is ahead of the mirror, which is about to show what became of the change.
_OVERTAKEN = ("Closed", "Expired", "UnknownChange", "NotReady", "VetoedCall")


@priority(Priority.BACKGROUND)
def refresh_simulations(node: Node, changes: list[PendingChange]) -> None:
    """Try the changes whose circumstances have changed, stalest first, and forget those that have ended."""
    cursor = Cursor.load()
    # On a busy chain the circumstances never rest, and this keeps the cost to about a call a second.
    stale = timezone.now() - timedelta(seconds=FRESH_SECONDS * max(len(changes) // 5, 1))
    due = [
        each
        for each in changes
        if not (last := each.simulation)
        or (last.at <= stale and last.circumstances != _circumstances(each, cursor))
    ]
    due.sort(key=lambda each: each.simulation.at.timestamp() if each.simulation else 0)
    for each in due[:_AT_ONCE]:
        _simulate(node, each, _circumstances(each, cursor))
    stored = set(Simulation.objects.values_list("fingerprint", flat=True))
    if ended := stored - {each.change.fingerprint for each in changes}:
        Simulation.objects.filter(fingerprint__in=ended).delete()


def _circumstances(pending: PendingChange, cursor: Cursor) -> str:
    """A key that changes when a new simulation is due: at an event, a reminder or the timelock's end."""
    version = "snapshot" if pending.change.snapshot_row else cursor.version
    return f"{version} {stage_of(pending)} {pending.status.state} {bool(pending.status.shut_by)}"


def _simulate(node: Node, pending: PendingChange, circumstances: str) -> None:
    change, executor = pending.change, pending.change.contracts.executor
    at = max(pending.now + 1, change.eta)
    call: Sendable = executor.call("execute", change.number)
    sender = ZERO_ADDRESS
    if pending.status.shut_by:
        # What it would do if it were released.
        call, sender = RawCall(change.target, bytes(change.data)), executor.address
    revert = node.simulate_all([call], sender, at)[0]
    if revert and revert.name in _OVERTAKEN:
        return
    effects = [] if revert else _effects(node, pending)
    refusal = revert.sentence if revert else ""
    Simulation(change.fingerprint, refusal, effects, circumstances=circumstances).save()


def _effects(node: Node, pending: PendingChange) -> list[str] | None:
    """What the call would do, in sentences. They come from its logs, so it need not decode."""
    change, call = pending.change, pending.review.call
    treasury = change.contracts.executor.address
    message = {"from": treasury, "to": change.target, "data": "0x" + call.data.hex()}
    try:
        blocks = node.request("eth_simulateV1", {"blockStateCalls": [{"calls": [message]}]}, "latest")
        logs: list[dict[str, Any]] = blocks[0]["calls"][0]["logs"]
    except (Refused, Revert, LookupError, TypeError):
        # Not every node has that method. A call that decodes says for itself what it moves.
        if call.setter is catalogue.TRANSFER:
            return [_payment(node, treasury, treasury, call.values["to"], call.values["amount"])]
        return [NOTHING_MOVES] if call.setter else None
    effects = [
        _payment(
            node, treasury, "0x" + log["topics"][1][26:], "0x" + log["topics"][2][26:], int(log["data"], 16)
        )
        for log in logs
        if log["address"].lower() == current_network().usdg and log["topics"][0] == TRANSFER
    ] or [NOTHING_MOVES]
    if call.setter is None:
        names = change.contracts.names
        for log in logs:
            name, args = decode_event(names.get(log["address"].lower(), ""), log["topics"], log["data"])
            if name:
                values = ", ".join(
                    f"{key} {value}" for key, value in args.items() if not isinstance(value, bytes)
                )
                effects.append(f"It emits {name}: {values}.")
    return effects


def _payment(node: Node, treasury: str, payer: str, payee: str, amount: int) -> str:
    held = node.read(current_network().usdg_token.call("balanceOf", payer))
    name = "the treasury" if payer == treasury else checksum(payer)
    return f"{usdg(amount)} moves from {name}, which holds {usdg(held)}, to {checksum(payee)}."
