"""The guardian's desk: each change that may yet run, and the functions that vetoes have shut.

It is drawn from the database alone, so it stays quick while the node is down.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from decisions.documents.proposal import ProposalText
from governance.archive.reviews import Reviewed, review_changes
from governance.chain.network import current_network
from governance.chain.rpc import Node
from governance.constitution import timelock
from governance.constitution.review import Review
from governance.constitution.timelock import VetoScope
from governance.guardian import flags
from governance.guardian.flags import ChangeHistory, Flag, RecordCheck
from governance.guardian.veto import Seat
from governance.models import Acceptance, Change, Simulation
from governance.models.changes import ChangeStatus, current_pending, current_vetoes, statuses
from governance.models.guardian import current_settings, review_key

# A stolen key can queue changes without end, and each would otherwise be compared with every other.
_NEAREST = 10


@dataclass(frozen=True, eq=False)
class PendingChange:
    """A change that may yet run, with all that the guardian needs to judge it."""

    change: Change
    now: int
    status: ChangeStatus
    reviewed: Reviewed
    history: ChangeHistory
    acceptance: Acceptance | None
    simulation: Simulation | None
    # The pending changes that one veto would stop, soonest first, and this one's place among them.
    same_function: Sequence["PendingChange"]
    place: int

    @property
    def review(self) -> Review:
        return self.reviewed.review

    @property
    def review_key(self) -> str:
        return review_key(self.change.fingerprint, self.status.released_at)

    @property
    def seat(self) -> Seat:
        return Seat.from_settings(self.change.contracts, self.history.settings)

    @property
    def needs_attention(self) -> bool:
        return not (self.status.is_blocked or self.acceptance)

    @cached_property
    def record(self) -> RecordCheck:
        return flags.check_record(self.change, self.history)

    @property
    def claim(self) -> ProposalText:
        """What the proposer says that it does."""
        return self.change.proposal.text if self.change.proposal else self.record.claim

    @cached_property
    def grave_flags(self) -> tuple[Flag, ...]:
        return tuple(flags.grave(self.change, self.review, self.record, self.history))

    @cached_property
    def flags(self) -> tuple[Flag, ...]:
        """The grave ones first."""
        earlier = [each.change for each in self.same_function[max(self.place - _NEAREST, 0) : self.place]]
        lesser = flags.lesser(self.change, self.reviewed, self.record, self.history, earlier)
        return (*self.grave_flags, *lesser)

    @property
    def is_forged(self) -> bool:
        return self.change.decision_id in self.history.forged

    @property
    def is_grave(self) -> bool:
        return bool(self.review.breaches or self.grave_flags)

    @property
    def can_be_approved(self) -> bool:
        review = self.review
        return (
            self.status.awaits_approval
            and bool(review.amendment)
            and not (review.breaches or review.refusals)
        )

    @property
    def default_scope(self) -> VetoScope:
        return timelock.default_scope(self.change.contracts, self.review.call)

    @property
    def veto_shuts(self) -> str:
        """What the default veto does besides stopping this change."""
        return timelock.what_a_veto_shuts(self.change.contracts, self.review.call, self.default_scope)

    @property
    def other_veto(self) -> str:
        """When to choose the other scope. Empty where the set has no choice."""
        return timelock.the_other_veto(self.change.contracts, self.review.call, self.default_scope)

    @property
    def veto_also_stops(self) -> list["PendingChange"]:
        return self.also_stopped_by(self.default_scope)

    def also_stopped_by(self, scope: VetoScope) -> list["PendingChange"]:
        if scope == VetoScope.CHANGE:
            return []
        return [*self.same_function[: self.place], *self.same_function[self.place + 1 :]]

    @property
    def suggested_reason(self) -> str:
        if self.review.breaches:
            return self.review.breaches[0]
        return "Our brain did not make the decision behind it." if self.is_forged else ""

    def urgency(self, *, grave: bool = False) -> tuple[bool, bool, bool, bool, int, int]:
        """What can run before what is shut, unread before accepted, then by gravity, then the soonest."""
        dealt_with = (self.status.is_blocked, bool(self.acceptance))
        return *dealt_with, self.review.keeps_floors, not grave, self.change.eta, self.change.id

    def may_accept(self, viewer: str, node: Node) -> bool:
        """Whether `viewer` is the guardian, the watcher or an owner of the Safe.

        Only for an owner is the node asked, which may raise `NodeError`.
        """
        return self.seat.may_stop(viewer) or self.seat.has_owner(node, viewer)

    def accept(self, viewer: str) -> None:
        """End its reminders."""
        Acceptance.objects.get_or_create(key=self.review_key, defaults={"by": viewer})

    def undo_acceptance(self) -> None:
        Acceptance.objects.filter(key=self.review_key).delete()


def _of_one_set(changes: Sequence[Change], now: int) -> Iterator[PendingChange]:
    reviews, found = review_changes(changes, now), statuses(changes, now)
    settings = current_settings(changes[0].set_number)
    history = ChangeHistory(current_network(), settings, changes, [each.review for each in reviews])
    keys = [review_key(each.fingerprint, it.released_at) for each, it in zip(changes, found, strict=True)]
    acceptances = Acceptance.objects.in_bulk(keys)
    simulations = Simulation.objects.in_bulk([change.fingerprint for change in changes])
    by_function: dict[tuple[str, bytes], list[PendingChange]] = defaultdict(list)
    for change, status, reviewed, key in zip(changes, found, reviews, keys, strict=True):
        same_function = by_function[change.veto_scope]
        pending = PendingChange(
            change=change,
            now=now,
            status=status,
            reviewed=reviewed,
            history=history,
            acceptance=acceptances.get(key),
            simulation=simulations.get(change.fingerprint),
            same_function=same_function,
            place=len(same_function),
        )
        same_function.append(pending)
        yield pending


def pending_changes(now: int, target: str = "") -> list[PendingChange]:
    """Every set's, or those to one contract, in a fixed number of queries. The order ignores flags."""
    by_set = defaultdict(list)
    for change in sorted(current_pending(now), key=lambda change: (change.eta, change.id)):
        if target in ("", change.target):
            by_set[change.set_number].append(change)
    found = (pending for changes in by_set.values() for pending in _of_one_set(changes, now))
    return sorted(found, key=PendingChange.urgency)


def most_urgent_first(now: int) -> list[PendingChange]:
    """As `pending_changes`, with a grave flag moving a change ahead of those that have none."""
    return sorted(pending_changes(now), key=lambda pending: pending.urgency(grave=pending.is_grave))


def pending_change(change: Change, now: int) -> PendingChange | None:
    """None once the change has run, been vetoed or expired."""
    if not change.is_pending(now):
        return None
    return next((each for each in pending_changes(now, change.target) if each.change.id == change.id), None)


@dataclass(frozen=True)
class ShutFunction:
    """A function that no change can call until the admin clears a veto."""

    # The latest veto that shut it.
    vetoed: Change
    # The changes that clearing the veto would release.
    held: tuple[PendingChange, ...]

    @property
    def name(self) -> str:
        return timelock.function_name(self.vetoed.contracts, self.vetoed.call)

    @property
    def meanwhile(self) -> str:
        return timelock.while_shut(self.vetoed.contracts, self.vetoed.call)


def shut_functions(pending: Sequence[PendingChange]) -> list[ShutFunction]:
    """Newest first. A set that bars only exact calls shuts no function."""
    vetoes = [each for each in current_vetoes() if each.contracts.features.shuts_functions]
    latest = {each.veto_scope: each for each in sorted(vetoes, key=lambda each: each.vetoed_event or each.id)}
    return [
        ShutFunction(vetoed, tuple(each for each in pending if each.change.veto_scope == scope))
        for scope, vetoed in reversed(latest.items())
    ]


def still_shut(change: Change, now: int) -> ShutFunction | None:
    """The function that this change calls, if a veto shuts it."""
    everything = shut_functions(pending_changes(now, change.target))
    return next((each for each in everything if each.vetoed.veto_scope == change.veto_scope), None)
