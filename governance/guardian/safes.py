"""Keeping owners' signatures, following each Safe's nonce, and telling the other owners of both."""

import time
from collections.abc import Sequence

from django.db import transaction

from governance.alerts import Severity, quoted, raise_alert
from governance.chain.network import current_network
from governance.chain.rpc import Node
from governance.chain.safe import executed_by, read_safes
from governance.chain.signing import RawCall
from governance.chain.units import checksum
from governance.models import Change, Safe, SafeSignature, SafeTransaction
from governance.models.guardian import current_settings
from governance.models.safes import SigningState

# Seconds between two readings of the Safes, while nothing waits to be signed or sent.
IDLE_INTERVAL = 60
# A reorg can put a transaction in a block that has been read already.
_REREAD_BLOCKS = 64


def refresh(node: Node, addresses: Sequence[str]) -> None:
    """Read these Safes again, and find out which of the transactions kept here they have run."""
    head, known = node.block().number, Safe.objects.in_bulk(addresses)
    for state in read_safes(node, addresses, head):
        rows, last, ran = SafeTransaction.objects.filter(safe=state.address), known.get(state.address), {}
        if last and rows.filter(nonce__gte=last.nonce, nonce__lt=state.nonce).exists():
            ran = executed_by(node, state.address, max(min(last.block, head) - _REREAD_BLOCKS, 0), head)
        fields = {"owners": state.owners, "threshold": state.threshold, "nonce": state.nonce, "block": head}
        with transaction.atomic():
            for safe_hash, sent_in in ran.items():
                rows.filter(hash=safe_hash).update(sent_in=sent_in)
            rows.filter(nonce__gte=state.nonce).exclude(sent_in="").update(sent_in="")
            Safe.objects.update_or_create(address=state.address, defaults=fields)


def keep_signature(node: Node, draft: SafeTransaction, owner: str, signature: str) -> None:
    """Store an owner's signature, which the caller has checked, and tell the others."""
    refresh(node, [draft.safe_id])
    with transaction.atomic():
        SafeTransaction.objects.bulk_create([draft], ignore_conflicts=True)
        SafeTransaction.objects.filter(pk=draft.pk).update(refusal="", signed_at=draft.signed_at)
        SafeSignature.objects.get_or_create(transaction=draft, owner=owner, defaults={"signature": signature})
        row = SafeTransaction.objects.with_signatures().get(pk=draft.pk)
        lines = [f"{checksum(owner)} has signed.", what_is_next(row)]
        _tell(row, owner, f"{len(row.signed)} of {row.safe.threshold} signed", lines)


def what_is_next(row: SafeTransaction) -> str:
    match row.state:
        case SigningState.SENT:
            return "The Safe has run it."
        case SigningState.OBSOLETE:
            return f"It would now be refused. {row.refusal}"
        case SigningState.SUPERSEDED:
            return "The Safe has run another transaction since, so the owners must sign this one again."
        case SigningState.SIGNING:
            return (
                f"It needs {row.missing} more signature{'s' * (row.missing > 1)}. Nothing has happened yet."
            )
    sender = "anyone" if row.is_public else "an owner"
    return f"It has enough signatures, and does nothing until {sender} sends it."


def _tell(row: SafeTransaction, key: str, news: str, lines: list[str]) -> None:
    change = Change.find(row.set_number, row.target)
    if reason := row.typed.get("reason"):
        lines.append(f"Reason: {quoted(reason)}")
    lines.append(f"Safe transaction {row.hash}, with nonce {row.nonce}.")
    # What stops something cannot wait for the morning.
    severity = Severity.CRITICAL if row.is_public else Severity.WARNING
    link = change.permanent_url if change else row.get_absolute_url()
    raise_alert(f"safe:{row.hash}:{key}", severity, f"{row.label}: {news}", "\n".join(lines), link)


class SafeFollower:
    """Keeps the seats' Safes current: at each step while a transaction waits, and otherwise now and then."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self._seats: list[str] = []
        self._read_at = 0.0

    def step(self) -> None:
        settings = [current_settings(number) for number in range(1, len(current_network().sets) + 1)]
        holders = {each[seat] for each in settings for seat in ("guardian", "safe", "admin") if seat in each}
        waiting = set(SafeTransaction.objects.waiting().values_list("safe", flat=True))
        seats = sorted(holders | waiting)
        is_due = waiting or seats != self._seats or time.monotonic() - self._read_at >= IDLE_INTERVAL
        if not (seats and is_due):
            return
        refresh(self.node, seats)
        self._seats, self._read_at = seats, time.monotonic()
        for row in SafeTransaction.objects.unsent():
            self._check(row)

    def _check(self, row: SafeTransaction) -> None:
        call = RawCall(row.to, bytes(row.data))
        revert = self.node.simulate_all([call], row.safe_id, self.node.now())[0]
        if (refusal := revert.sentence if revert else "") != row.refusal:
            row.refusal = refusal
            row.save(update_fields=["refusal"])
        if row.state is SigningState.SUPERSEDED:
            _tell(row, "superseded", "sign again", [what_is_next(row)])
