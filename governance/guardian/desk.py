"""The changes that may yet run, each with what the guardian needs to judge it. It never reads the node."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q

from decisions.documents.proposal import ProposalText
from governance.archive.reviews import Reviewed, review_changes
from governance.chain.network import current_network
from governance.constitution.review import Review
from governance.guardian import flags, reach
from governance.guardian.dossier import Dossier
from governance.guardian.flags import Flag
from governance.guardian.paperwork import Paperwork, paperwork_of
from governance.guardian.seat import Seat
from governance.models import Acceptance, Change, Settings, Simulation
from governance.models.changes import shutting_vetoes

# A stolen key can queue changes without end, and each would otherwise be compared with every other.
_NEAREST = 10


def mark_of(change: Change) -> str:
    """The same after a rebuild, and different for another change that a reorg gives the same number."""
    return f"{change.subject}:{change.number}:{change.eta}"


def turn_of(change: Change, settings: Mapping[str, Any]) -> str:
    """A change comes before the guardian when it is queued, and again each time that it is released."""
    return f"{mark_of(change)}:{change.released_at(settings) or 0}"


def barred(change: Change) -> tuple[str, bytes]:
    return reach.barred_by_veto(change.contracts, change.target, bytes(change.data))


@dataclass(frozen=True, eq=False)
class Entry:
    change: Change
    now: int
    reviewed: Reviewed
    dossier: Dossier
    acceptance: Acceptance | None
    simulation: Simulation | None
    # The vetoed change that keeps this one from running.
    shut_by: Change | None
    # The pending changes that a veto of this one would stop, soonest first, and its own place among them.
    fellows: Sequence["Entry"]
    place: int

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.dossier.settings

    @property
    def review(self) -> Review:
        return self.reviewed.review

    @property
    def mark(self) -> str:
        return mark_of(self.change)

    @property
    def turn(self) -> str:
        return turn_of(self.change, self.settings)

    @property
    def seat(self) -> Seat:
        return Seat.from_settings(self.change.contracts, self.settings)

    @property
    def released_at(self) -> int | None:
        return self.change.released_at(self.settings)

    @property
    def is_ready(self) -> bool:
        """Whether anyone can run it now."""
        return self.now >= self.change.eta and not self.shut_by

    @property
    def keeper_runs_at(self) -> int:
        return self.change.keeper_runs_at(self.settings)

    @property
    def needs_attention(self) -> bool:
        return not (self.shut_by or self.acceptance)

    @cached_property
    def paperwork(self) -> Paperwork:
        return paperwork_of(self.change, self.dossier)

    @property
    def claim(self) -> ProposalText:
        return self.change.proposal.text if self.change.proposal else self.paperwork.claim

    @cached_property
    def _grave_flags(self) -> tuple[Flag, ...]:
        return tuple(flags.grave(self.change, self.review, self.paperwork, self.dossier))

    @cached_property
    def flags(self) -> tuple[Flag, ...]:
        """The grave ones first."""
        nearest = self.fellows[max(self.place - _NEAREST, 0) : self.place]
        earlier = [(each.change, each.review.call) for each in nearest]
        lesser = flags.lesser(self.change, self.reviewed, self.paperwork, self.dossier, earlier)
        return (*self._grave_flags, *lesser)

    @property
    def is_grave(self) -> bool:
        return bool(self.review.breaches or self._grave_flags)

    @property
    def veto_shuts(self) -> str:
        return reach.what_a_veto_shuts(self.change.contracts, self.review.call)

    @property
    def veto_also_stops(self) -> list["Entry"]:
        return [*self.fellows[: self.place], *self.fellows[self.place + 1 :]]

    @property
    def suggested_reason(self) -> str:
        return self.review.breaches[0] if self.review.breaches else ""

    def urgency(self, *, grave: bool = False) -> tuple[bool, bool, bool, bool, int, int]:
        """What can run before what is shut, unread before accepted, then by gravity, then the soonest."""
        dealt_with = (bool(self.shut_by), bool(self.acceptance))
        return *dealt_with, self.review.keeps_floors, not grave, self.change.eta, self.change.id


def _entries_of_set(changes: Sequence[Change], now: int) -> Iterator[Entry]:
    set_number, reviews = changes[0].set_number, review_changes(changes, now)
    dossier = Dossier(current_network(), Settings.of(set_number), changes, [each.review for each in reviews])
    vetoes = shutting_vetoes(set_number, [change.function_key for change in changes])
    shut = {barred(vetoed): vetoed for vetoed in vetoes}
    turns = [turn_of(change, dossier.settings) for change in changes]
    acceptances = Acceptance.objects.in_bulk(turns)
    simulations = Simulation.objects.in_bulk(list(map(mark_of, changes)))
    groups: dict[tuple[str, bytes], list[Entry]] = defaultdict(list)
    for change, turn, reviewed in zip(changes, turns, reviews, strict=True):
        fellows = groups[function := barred(change)]
        entry = Entry(
            change=change,
            now=now,
            reviewed=reviewed,
            dossier=dossier,
            acceptance=acceptances.get(turn),
            simulation=simulations.get(mark_of(change)),
            shut_by=shut.get(function),
            fellows=fellows,
            place=len(fellows),
        )
        fellows.append(entry)
        yield entry


def _entries(wanted: Q, now: int) -> list[Entry]:
    pending = Change.objects.filter(Change.pending(now), wanted).select_related("decision", "proposal")
    by_set = defaultdict(list)
    for change in sorted(pending, key=lambda change: (change.eta, change.id)):
        by_set[change.set_number].append(change)
    return [entry for changes in by_set.values() for entry in _entries_of_set(changes, now)]


def pending_entries(now: int) -> list[Entry]:
    """Every set's pending changes, in a fixed number of queries. Their order takes no account of flags."""
    return sorted(_entries(Q(), now), key=Entry.urgency)


def most_urgent_first(now: int) -> list[Entry]:
    """As `pending_entries`, with a grave flag moving a change ahead of those that have none."""
    return sorted(_entries(Q(), now), key=lambda entry: entry.urgency(grave=entry.is_grave))


def entry_of(change: Change, now: int) -> Entry | None:
    """None once the change has run, been vetoed or expired."""
    if not change.is_pending(now):
        return None
    to_its_function = _entries(Q(target=change.target, selector=change.selector), now)
    return next((entry for entry in to_its_function if entry.change.id == change.id), None)
