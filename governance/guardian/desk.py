"""x"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import F, Q
from django.db.models.functions import Coalesce

from decisions.documents.proposal import ProposalText
from governance.archive.reviews import Reviewed, call_of, review_changes
from governance.chain.network import current_network
from governance.chain.rpc import Node
from governance.constitution import timelock
from governance.constitution.review import Review
from governance.guardian.flags import Dossier, Flag, Paperwork, grave, lesser, paperwork_of
from governance.guardian.veto import Seat
from governance.models import Acceptance, Change, Settings, Simulation, Task
from governance.models.changes import ChangeStatus, shutting_vetoes, statuses
from governance.models.sets import NUMBER_BITS
from governance.models.tasks import Status

# A stolen key can queue changes without end, and each would otherwise be compared with every other.
_NEAREST = 10


@dataclass(frozen=True, eq=False)
class PendingChange:
    change: Change
    now: int
    status: ChangeStatus
    reviewed: Reviewed
    dossier: Dossier
    acceptance: Acceptance | None
    simulation: Simulation | None
    # The pending changes that a veto of this one would stop, soonest first, and its own place among them.
    fellows: Sequence["PendingChange"]
    place: int

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.dossier.settings

    @property
    def review(self) -> Review:
        return self.reviewed.review

    @property
    def mark(self) -> str:
        return self.change.fingerprint

    @property
    def shut_by(self) -> Change | None:
        return self.status.shut_by

    @property
    def turn(self) -> str:
        return f"{self.mark}:{self.released_at or 0}"

    @property
    def seat(self) -> Seat:
        return Seat.from_settings(self.change.contracts, self.settings)

    @property
    def released_at(self) -> int | None:
        return self.status.released_at

    @property
    def is_ready(self) -> bool:
        """Whether anyone can run it now."""
        return self.status.can_run

    @property
    def keeper_runs_at(self) -> int:
        return self.status.keeper_runs_at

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
        return tuple(grave(self.change, self.review, self.paperwork, self.dossier))

    @cached_property
    def flags(self) -> tuple[Flag, ...]:
        """The grave ones first."""
        nearest = self.fellows[max(self.place - _NEAREST, 0) : self.place]
        earlier = [(each.change, each.review.call) for each in nearest]
        others = lesser(self.change, self.reviewed, self.paperwork, self.dossier, earlier)
        return (*self._grave_flags, *others)

    @property
    def is_grave(self) -> bool:
        return bool(self.review.breaches or self._grave_flags)

    @property
    def veto_shuts(self) -> str:
        return timelock.what_a_veto_shuts(self.change.contracts, self.review.call)

    @property
    def veto_also_stops(self) -> list["PendingChange"]:
        return [*self.fellows[: self.place], *self.fellows[self.place + 1 :]]

    @property
    def suggested_reason(self) -> str:
        return self.review.breaches[0] if self.review.breaches else ""

    def urgency(self, *, grave: bool = False) -> tuple[bool, bool, bool, bool, int, int]:
        """What can run before what is shut, unread before accepted, then by gravity, then the soonest."""
        dealt_with = (bool(self.shut_by), bool(self.acceptance))
        return *dealt_with, self.review.keeps_floors, not grave, self.change.eta, self.change.id


def _entries_of_set(changes: Sequence[Change], now: int) -> Iterator[PendingChange]:
    set_number, reviews = changes[0].set_number, review_changes(changes, now)
    dossier = Dossier(current_network(), Settings.of(set_number), changes, [each.review for each in reviews])
    found = statuses(changes, now)
    turns = [f"{each.fingerprint}:{it.released_at or 0}" for each, it in zip(changes, found, strict=True)]
    acceptances = Acceptance.objects.in_bulk(turns)
    simulations = Simulation.objects.in_bulk([change.fingerprint for change in changes])
    groups: dict[tuple[str, bytes], list[PendingChange]] = defaultdict(list)
    for change, status, turn, reviewed in zip(changes, found, turns, reviews, strict=True):
        fellows = groups[change.veto_scope]
        entry = PendingChange(
            change=change,
            now=now,
            reviewed=reviewed,
            dossier=dossier,
            acceptance=acceptances.get(turn),
            simulation=simulations.get(change.fingerprint),
            status=status,
            fellows=fellows,
            place=len(fellows),
        )
        fellows.append(entry)
        yield entry


def _entries(wanted: Q, now: int) -> list[PendingChange]:
    pending = Change.objects.pending(now).filter(wanted).select_related("decision", "proposal")
    by_set = defaultdict(list)
    for change in sorted(pending, key=lambda change: (change.eta, change.id)):
        by_set[change.set_number].append(change)
    return [entry for changes in by_set.values() for entry in _entries_of_set(changes, now)]


def pending_changes(now: int) -> list[PendingChange]:
    """Every set's pending changes, in a fixed number of queries. Their order takes no account of flags."""
    return sorted(_entries(Q(), now), key=PendingChange.urgency)


def most_urgent_first(now: int) -> list[PendingChange]:
    """As `pending_changes`, with a grave flag moving a change ahead of those that have none."""
    return sorted(_entries(Q(), now), key=lambda entry: entry.urgency(grave=entry.is_grave))


def pending_change(change: Change, now: int) -> PendingChange | None:
    """None once the change has run, been vetoed or expired."""
    if not change.is_pending(now):
        return None
    to_its_function = _entries(Q(target=change.target, selector=change.selector), now)
    return next((entry for entry in to_its_function if entry.change.id == change.id), None)


@dataclass(frozen=True)
class Shut:
    # The latest veto that shut it.
    vetoed: Change
    name: str
    meanwhile: str
    held: tuple[PendingChange, ...]


def shut_functions(entries: Sequence[PendingChange]) -> list[Shut]:
    """Newest first. `entries` are the pending changes. A set that bars only exact calls shuts no function."""
    network = current_network()
    numbers = [network.number_of(each) for each in network.sets if each.shuts_functions]
    vetoes = sorted((each for n in numbers for each in shutting_vetoes(n)), key=lambda c: c.vetoed_event or 0)
    shut = []
    for function, vetoed in {each.veto_scope: each for each in vetoes}.items():
        named = (vetoed.contracts, call_of(vetoed))
        held = tuple(entry for entry in entries if entry.change.veto_scope == function)
        shut.append(Shut(vetoed, timelock.function_name(*named), timelock.while_shut(*named), held))
    return shut[::-1]


def still_shut(change: Change, now: int) -> Shut | None:
    """The function that this change calls, if a veto shuts it."""
    everything = shut_functions(pending_changes(now))
    return next((each for each in everything if each.vetoed.veto_scope == change.veto_scope), None)


def accept(entry: PendingChange, viewer: str, node: Node) -> bool:
    """False unless the signed-in `viewer` is the guardian, the watcher or an owner of the guardian's Safe.

    Only for an owner is the node asked, which may raise `NodeError`.
    """
    seat = entry.seat
    if not (seat.may_stop(viewer) or seat.has_owner(node, viewer)):
        return False
    Acceptance.objects.get_or_create(turn=entry.turn, defaults={"by": viewer})
    return True


DOES_NOT_STOP_CHANGES = "A pause does not stop queued changes. Only a veto does."
STOPS = "It stops posting, hiring, grading and ruling, while every task's clock keeps running."
LISTED = 20


@dataclass(frozen=True)
class AtRisk:
    # Those that would be refunded first, in that order.
    soonest: list[Task]
    more: int

    @property
    def count(self) -> int:
        return len(self.soonest) + self.more


def at_risk(set_number: int) -> AtRisk:
    """Delivered work that only a grade or a ruling can still get paid, and so a long pause refunds."""
    unpaid_without_a_decision = (
        Q(status=Status.SUBMITTED)
        | Q(status=Status.DISPUTED, accepted=False)
        | Q(status=Status.APPEALED, ruling_pays=False)
    )
    ends_at = Coalesce(
        F("appealed_at") + F("rule_window"),
        F("disputed_at") + F("rule_window"),
        F("submitted_at") + F("grade_window"),
    )
    # With the set in the query, SQLite would walk all its tasks and not the index of statuses.
    waiting = (
        Task.objects.filter(unpaid_without_a_decision).order_by(ends_at, "id").values_list("id", flat=True)
    )
    ids = [each for each in waiting if each >> NUMBER_BITS == set_number]
    tasks = Task.objects.in_bulk(ids[:LISTED])
    return AtRisk([tasks[each] for each in ids[:LISTED] if each in tasks], len(ids[LISTED:]))
