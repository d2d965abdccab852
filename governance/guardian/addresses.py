"""Whether the portal has seen an address before, and which known one it could be mistaken for."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Max, Min, Q
from django.db.models.functions import Substr
from django.db.models.lookups import In

from governance.chain.abi import EXECUTOR, INTERFACES
from governance.chain.identifiers import ZERO_ADDRESS, worker_id
from governance.chain.network import Contracts, Network
from governance.constitution import catalogue
from governance.constitution.review import Review
from governance.models import Change, Proposal, Task, TrackRecord, Worker

SEATS = {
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
# Lookalikes agree on one of these: half of those digits at one end, or a fifth of the address with no typo.
_SLICES = ((2, 5), (10, 18), (18, 26), (26, 34), (39, 42))


def looks_like(one: str, other: str) -> bool:
    """Whether one address could be mistaken for the other. They must differ, and be in lower case."""
    same = [a == b for a, b in zip(one[2:], other[2:], strict=True)]
    return same.index(False) + same[::-1].index(False) >= _DIGITS_AT_THE_ENDS or same.count(False) <= _TYPOS


def newly_named(review: Review) -> list[str]:
    """The addresses in a call, less those that it leaves as they are."""
    kept = {field.new for field in review.unchanged}
    return [each for each in review.addresses if each not in kept and each != ZERO_ADDRESS]


def _slices(address: str) -> list[tuple[int, str]]:
    return [(start, address[start:end]) for start, end in _SLICES]


@dataclass
class AddressBook:
    """What is known of the addresses in `named`. The queries are the same however many they are."""

    network: Network
    contracts: Contracts
    settings: Mapping[str, Any]
    named: Collection[str]

    @cached_property
    def established(self) -> dict[str, str]:
        """Addresses with a standing that nobody can give themselves, and what each is."""
        known = self._recipients()
        official = {self.settings[key]: seat for key, seat in SEATS.items() if key in self.settings}
        for contracts in self.network.sets:
            official |= {address: f"the {name} contract" for name, address in contracts.addresses.items()}
        official[self.network.usdg] = "the USDG contract"
        known |= self._workers_near(set(self.named) - known.keys() - official.keys()) | official
        known.pop(ZERO_ADDRESS, None)
        return known

    def twin_of(self, address: str) -> str | None:
        """The established address that this other one could be mistaken for."""
        near = (each for part in _slices(address) for each in self._by_slice.get(part, ()))
        return next((each for each in near if looks_like(address, each)), None)

    def took_part_before(self, address: str, change: Change) -> bool:
        """Whether it has posted, worked or proposed. Proposing this very change does not count."""
        return address in self._traders or bool(self._proposals.get(address, set()) - {change.proposal_id})

    def _recipients(self) -> dict[str, str]:
        transfer = INTERFACES[EXECUTOR].functions[catalogue.TRANSFER.name].selector
        payments = Change.objects.filter(
            target=self.contracts.executor.address, selector=transfer, executed_at__isnull=False
        )
        return {
            call.values["to"]: f"the recipient of change {paid.number}"
            for paid in payments
            if (call := paid.call).setter is catalogue.TRANSFER
        }

    @staticmethod
    def _workers_near(addresses: Collection[str]) -> dict[str, str]:
        """The workers whose addresses are like one of these. There are too many workers to read them all."""
        alike = Q()
        for start, end in _SLICES:
            alike |= Q(In(Substr("account", start + 1, end - start), {each[start:end] for each in addresses}))
        return {
            account: "a house model's account" if house else "an allowed worker"
            for account, house in Worker.objects.filter(alike, allowed=True).values_list("account", "house")
        }

    @cached_property
    def _by_slice(self) -> dict[tuple[int, str], list[str]]:
        index = defaultdict(list)
        for address in self.established:
            for part in _slices(address):
                index[part].append(address)
        return index

    @cached_property
    def _traders(self) -> set[str]:
        models = {worker_id(address): address for address in self.named}
        worked = TrackRecord.objects.filter(model__in=models).values_list("model", flat=True)
        posted = Task.objects.filter(poster__in=self.named).values_list("poster", flat=True).distinct()
        return {*(models[model] for model in worked), *posted}

    @cached_property
    def _proposals(self) -> dict[str, set[int]]:
        """For each named address that has proposed, the ids of its first and last proposals."""
        made = Proposal.objects.filter(proposer__in=self.named).values_list("proposer")
        return {proposer: {first, last} for proposer, first, last in made.annotate(Min("id"), Max("id"))}
