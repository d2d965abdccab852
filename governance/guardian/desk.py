"""The changes that may yet run, each with what the guardian needs to judge it. It never reads the node."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from decisions.documents.proposal import ProposalText
from governance.archive.reviews import Reviewed, review_changes
from governance.constitution.review import Review
from governance.guardian import flags, reach
from governance.guardian.flags import Flag
from governance.guardian.paperwork import Paperwork, paperwork_of
from governance.guardian.seat import Seat
from governance.models import Acceptance, Change, Settings, Simulation
from governance.models.changes import shutting_vetoes

# Flags cost queries, and a stolen key can queue changes without end.
_WEIGHED = 30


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
    settings: Mapping[str, Any]
    acceptance: Acceptance | None
    simulation: Simulation | None
    # The vetoed change that keeps this one from running.
    shut_by: Change | None
    # The pending changes that a veto of this one would stop, itself among them, oldest first.
    fellows: Sequence["Entry"]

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
        return paperwork_of(self.change, self.review.call)

    @property
    def claim(self) -> ProposalText:
        return self.change.proposal.text if self.change.proposal else self.paperwork.claim

    @cached_property
    def flags(self) -> tuple[Flag, ...]:
        """The grave ones first."""
        earlier = [
            (each.change, each.review.call)
            for each in self.fellows
            if (each.change.eta, each.change.id) < (self.change.eta, self.change.id)
        ]
        return flags.raised_by(self.change, self.reviewed, self.settings, self.paperwork, earlier)

    @property
    def is_grave(self) -> bool:
        return bool(self.review.breaches) or any(flag.grave for flag in self.flags)

    @property
    def veto_shuts(self) -> str:
        return reach.what_a_veto_shuts(self.change.contracts, self.review.call)

    @property
    def veto_also_stops(self) -> list["Entry"]:
        return [each for each in self.fellows if each is not self]

    @property
    def suggested_reason(self) -> str:
        return self.review.breaches[0] if self.review.breaches else ""

    def urgency(self, *, grave: bool = False) -> tuple[bool, bool, bool, bool, int, int]:
        """What can run before what is shut, unread before accepted, then by gravity, then the soonest."""
        dealt_with = (bool(self.shut_by), bool(self.acceptance))
        return *dealt_with, self.review.keeps_floors, not grave, self.change.eta, self.change.id


def pending_entries(now: int) -> list[Entry]:
    """Every set's pending changes, in a fixed number of queries. Their order takes no account of flags."""
    pending = Change.objects.filter(Change.pending(now)).select_related("decision", "proposal")
    changes = sorted(pending, key=lambda change: change.id)
    if not changes:
        return []
    settings = {number: Settings.of(number) for number in {change.set_number for change in changes}}
    shut = {barred(vetoed): vetoed for number in settings for vetoed in shutting_vetoes(number)}
    turns = [turn_of(change, settings[change.set_number]) for change in changes]
    acceptances = Acceptance.objects.in_bulk(turns)
    simulations = Simulation.objects.in_bulk(list(map(mark_of, changes)))
    fellows: dict[tuple[str, bytes], list[Entry]] = defaultdict(list)
    for change, turn, reviewed in zip(changes, turns, review_changes(changes, now), strict=True):
        group = fellows[barred(change)]
        group.append(
            Entry(
                change=change,
                now=now,
                reviewed=reviewed,
                settings=settings[change.set_number],
                acceptance=acceptances.get(turn),
                simulation=simulations.get(mark_of(change)),
                shut_by=shut.get(barred(change)),
                fellows=group,
            )
        )
    return sorted((entry for group in fellows.values() for entry in group), key=Entry.urgency)


def most_urgent_first(now: int) -> list[Entry]:
    """As `pending_entries`, with a grave flag moving a change ahead of those that have none."""
    entries = pending_entries(now)
    leading = sorted(entries[:_WEIGHED], key=lambda entry: entry.urgency(grave=entry.is_grave))
    return leading + entries[_WEIGHED:]


def entry_of(change: Change, now: int) -> Entry | None:
    """None once the change has run, been vetoed or expired."""
    if not change.is_pending(now):
        return None
    return next((entry for entry in pending_entries(now) if entry.change.id == change.id), None)
