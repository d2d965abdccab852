"""Whether the portal has seen an address before, and which known one it could be mistaken for."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q

from governance.archive.reviews import call_of
from governance.chain.abi import EXECUTOR, INTERFACES
from governance.chain.identifiers import ZERO_ADDRESS, worker_id
from governance.chain.network import current_network
from governance.constitution import catalogue
from governance.models import Change, Proposal, Task, TrackRecord, Worker

_SEATS = {
    "brain": "the brain",
    "admin": "the admin",
    "guardian": "the guardian's seat",
    "safe": "the guardian",
    "watcher": "the watcher",
    "feeRouter": "the fee recipient",
}
# People compare the ends of an address. Two random ones share this many digits there once in two million.
_DIGITS_AT_THE_ENDS = 6
_TYPOS = 4


def looks_like(one: str, other: str) -> bool:
    """For two different addresses in lower case."""
    same = [a == b for a, b in zip(one[2:], other[2:], strict=True)]
    return same.index(False) + same[::-1].index(False) >= _DIGITS_AT_THE_ENDS or same.count(False) <= _TYPOS


def _may_look_like(address: str) -> Q:
    """True of every account that does: it shares half the digits at one end, or a stretch with no typo."""
    digits, half, stretch = address[2:], _DIGITS_AT_THE_ENDS // 2, 40 // (_TYPOS + 1)
    alike = Q(account__startswith=f"0x{digits[:half]}") | Q(account__endswith=digits[-half:])
    for start in range(stretch, 40 - stretch, stretch):
        alike |= Q(account__contains=digits[start : start + stretch])
    return alike


def established(change: Change, settings: Mapping[str, Any], near: str) -> dict[str, str]:
    """Addresses with a standing that nobody can give themselves, and what each is.

    Workers are many, so it has only those that could be mistaken for the address `near`.
    """
    network = current_network()
    known = {}
    executor = change.contracts.executor
    transfer = INTERFACES[EXECUTOR].functions[catalogue.TRANSFER.name].selector
    for paid in Change.objects.filter(target=executor.address, selector=transfer, executed_at__isnull=False):
        if (call := call_of(paid)).setter is catalogue.TRANSFER:
            known[call.values["to"]] = f"the recipient of change {paid.number}"
    workers = Worker.objects.filter(_may_look_like(near), allowed=True)
    for account, house in workers.values_list("account", "house"):
        known[account] = "a house model's account" if house else "an allowed worker"
    known |= {settings[key]: seat for key, seat in _SEATS.items() if key in settings}
    for contracts in network.sets:
        known |= {address: f"the {name} contract" for name, address in contracts.addresses.items()}
    known[network.usdg] = "the USDG contract"
    known.pop(ZERO_ADDRESS, None)
    return known


def took_part_before(address: str, change: Change) -> bool:
    """Proposing this very change does not count."""
    proposals = Proposal.objects.filter(proposer=address).exclude(id=change.proposal_id or 0)
    return (
        TrackRecord.objects.filter(model=worker_id(address)).exists()
        or Task.objects.filter(poster=address).exists()
        or proposals.exists()
    )
