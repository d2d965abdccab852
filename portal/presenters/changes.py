"""Where a change stands, and how it got there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from governance.archive.reviews import Reviewed, review_changes
from governance.chain.network import current_network
from governance.chain.units import duration
from governance.constitution.timelock import GRACE_PERIOD, ChangeState
from governance.guardian.desk import PendingChange, pending_change
from governance.models import Change, Job
from governance.models.changes import ChangeStatus, statuses
from portal.presenters.summaries import NOT_READ, Summary, TimelineEntry, is_reading_history, time_left


@dataclass(frozen=True)
class ChangePresenter:
    """A change at the chain time `now`: what its call does, where it stands and how it got there."""

    change: Change
    reviewed: Reviewed
    status: ChangeStatus
    now: int
    # Whether the mirror is still reading the history.
    reading: bool

    @property
    def title(self) -> str:
        return self.reviewed.review.title

    @property
    def summary(self) -> Summary:
        if self.status.is_pending and self.status.is_void:
            return Summary("Void", "The admin voided the decision behind it, so it can never run.")
        if self.status.is_pending:
            return _pending(self.change, self.reviewed, self.status, self.now)
        if self.reading and self.status.state is ChangeState.EXPIRED:
            return NOT_READ
        return _ended(self.change, self.status.state, still_shut=self.status.veto_stands)

    @property
    def on_desk(self) -> PendingChange | None:
        """What the guardian's desk knows of it, while it is pending."""
        return pending_change(self.change, self.now)

    @property
    def waiting_for(self) -> str:
        """Why our brain has not run it, if it has said."""
        is_free = self.status.is_pending and not self.status.is_blocked
        return Job.objects.note_on(self.change.about) if is_free else ""

    @property
    def timeline(self) -> list[TimelineEntry]:
        """From its queueing on. Queued, runs from and expires each have an entry of their own."""
        change, summary = self.change, self.summary
        if not change.has_history:
            return []
        ended_at = change.executed_at or change.vetoed_at
        entries = [TimelineEntry("Queued", change.queued_at, f"As change {change.number}.", "info")]
        if not ended_at or change.eta <= ended_at:
            detail = "The end of its timelock."
            entries.append(TimelineEntry("Runs from", change.eta, detail, future=self.now < change.eta))
        if change.approved_at:
            entries.append(TimelineEntry("Approved", change.approved_at, "By the guardian's Safe.", "good"))
        if self.status.is_pending:
            entries += self._release()
            entries.append(TimelineEntry("Expires", change.expires_at, "If nobody has run it.", future=True))
        else:
            entries.append(TimelineEntry(summary.headline, ended_at or change.expires_at, tone=summary.tone))
        return sorted(entries, key=lambda entry: entry.at)

    def _release(self) -> Iterator[TimelineEntry]:
        released_at, runs_at = self.status.released_at, self.status.keeper_runs_at
        if released_at is None:
            return
        yield TimelineEntry("Released", released_at, "The admin cleared a veto on its function.", "warn")
        if current_network().operated and runs_at > self.change.eta:
            detail = "It gives a released change a fresh timelock. Anyone else may run it sooner."
            yield TimelineEntry("Our keeper runs it", runs_at, detail, future=self.now < runs_at)


def present_change(change: Change, now: int) -> ChangePresenter:
    return present_changes([change], now)[0]


def present_changes(
    changes: Sequence[Change], now: int, at_hand: Mapping[int, Reviewed | None] | None = None
) -> list[ChangePresenter]:
    """In the order given. The queries grow only with the number of contract sets.

    `at_hand` has any reviews that were already made for their decisions, by decision.
    """
    known = {each.id: (at_hand or {}).get(each.decision_id) for each in changes}
    afresh = iter(review_changes([each for each in changes if not known[each.id]], now))
    reading = is_reading_history()
    return [
        ChangePresenter(change, known[change.id] or next(afresh), status, now, reading)
        for change, status in zip(changes, statuses(changes, now), strict=True)
    ]


def _pending(change: Change, reviewed: Reviewed, status: ChangeStatus, now: int) -> Summary:
    breaches = " ".join(reviewed.review.breaches)
    if shut_by := status.shut_by:
        sentence = (
            f"The veto of change {shut_by.number} has shut this function, "
            "so this change cannot run unless the admin clears that veto."
        )
        return Summary("Shut by a veto", sentence, "warn", breaches)
    if change.is_amendment and reviewed.review.refusals:
        return Summary("Superseded", f"{reviewed.review.refusals[0]} It cannot run.")
    if status.awaits_approval and not breaches:
        sentence = (
            "An amendment runs only if the guardian's Safe approves it, and not before its timelock ends."
        )
        return Summary("Awaits approval", sentence, "warn")
    if now < change.eta:
        headline, when = "Queued", f"It can run {time_left(change.eta - now)}"
    else:
        headline, when = "Ready to run", "Its timelock is over, and anyone can run it"
    sentence = f"{when}, unless the guardian vetoes it first."
    if breaches:
        return Summary(f"{headline}, in breach", sentence, "bad", breaches)
    return Summary(headline, sentence, "warn")


def _ended(change: Change, state: ChangeState, *, still_shut: bool) -> Summary:
    if state is ChangeState.EXECUTED:
        return Summary("Run", "Its timelock passed with no veto, and the call was made.", "good")
    if state is ChangeState.EXPIRED:
        return Summary(
            "Expired", f"Nobody ran it in the {duration(GRACE_PERIOD)} after its timelock, so it never will."
        )
    if change.vetoed_alone:
        return Summary("Vetoed", "The guardian stopped this change alone, and it will never run.", "bad")
    barred = "function" if change.contracts.features.shuts_functions else "exact call"
    shut = f"The veto shuts this {barred} until the admin clears it."
    note = shut if still_shut else "The admin has since cleared the veto, which does not revive this change."
    return Summary("Vetoed", "The guardian stopped it, and it will never run.", "bad", note)
