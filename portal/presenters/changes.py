"""Where a change stands, and how it got there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from governance.archive.reviews import Reviewed, review_changes
from governance.chain.network import current_network
from governance.chain.units import duration
from governance.constitution.timelock import GRACE_PERIOD, ChangeState
from governance.models import Change
from governance.models.changes import statuses
from portal.presenters.summaries import Summary, TimelineEntry, time_left

PENDING = (ChangeState.QUEUED, ChangeState.READY)


@dataclass(frozen=True)
class ChangePresenter:
    change: Change
    reviewed: Reviewed
    state: ChangeState
    # The vetoed change whose veto keeps this one from running.
    shut_by: Change | None
    summary: Summary

    @property
    def title(self) -> str:
        return self.reviewed.review.title

    @property
    def is_pending(self) -> bool:
        return self.state in PENDING


def present_change(change: Change, now: int) -> ChangePresenter:
    return present_changes([change], now)[0]


def present_changes(
    changes: Sequence[Change], now: int, judged: Mapping[int, Reviewed | None] | None = None
) -> list[ChangePresenter]:
    """In the order given. The queries grow only with the number of contract sets.

    `judged` has the reviews that are at hand, by decision. A change that has ended has its decision's.
    """
    ended = {each.id: (judged or {}).get(each.decision_id) for each in changes if not each.is_pending(now)}
    afresh = iter(review_changes([each for each in changes if not ended.get(each.id)], now))
    rows = []
    for change, status in zip(changes, statuses(changes, now), strict=True):
        reviewed = ended.get(change.id) or next(afresh)
        if status.is_pending:
            summary = _pending(change, reviewed, status.shut_by, now)
        else:
            summary = _ended(change, status.state, still_shut=status.veto_stands)
        rows.append(ChangePresenter(change, reviewed, status.state, status.shut_by, summary))
    return rows


def _pending(change: Change, reviewed: Reviewed, shut_by: Change | None, now: int) -> Summary:
    breaches = " ".join(reviewed.review.breaches)
    if shut_by:
        sentence = (
            f"The veto of change {shut_by.number} has shut this function, "
            "so this change cannot run unless the admin clears that veto."
        )
        return Summary("Shut by a veto", sentence, "warn", breaches)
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
    barred = "function" if change.contracts.shuts_functions else "exact call"
    shut = f"The veto shuts this {barred} until the admin clears it."
    note = shut if still_shut else "The admin has since cleared the veto, which does not revive this change."
    return Summary("Vetoed", "The guardian stopped it, and it will never run.", "bad", note)


def change_timeline(presented: ChangePresenter, now: int) -> list[TimelineEntry]:
    """From its queueing on. Queued, runs from and expires each have an entry of their own."""
    change = presented.change
    ended_at = change.executed_at or change.vetoed_at
    moments = [TimelineEntry("Queued", change.queued_at, f"As change {change.number}.", "info")]
    if not ended_at or change.eta <= ended_at:
        moments.append(
            TimelineEntry("Runs from", change.eta, "The end of its timelock.", future=now < change.eta)
        )
    if presented.is_pending:
        moments += _release(change, now)
        moments.append(TimelineEntry("Expires", change.expires_at, "If nobody has run it.", future=True))
    else:
        moments.append(
            TimelineEntry(
                presented.summary.headline, ended_at or change.expires_at, tone=presented.summary.tone
            )
        )
    return sorted(moments, key=lambda moment: moment.at)


def _release(change: Change, now: int) -> list[TimelineEntry]:
    status = change.status(now)
    if (released_at := status.released_at) is None:
        return []
    moments = [TimelineEntry("Released", released_at, "The admin cleared a veto on its function.", "warn")]
    if current_network().operated and (runs_at := status.keeper_runs_at) > change.eta:
        detail = "It gives a released change a fresh timelock. Anyone else may run it sooner."
        moments.append(TimelineEntry("Our keeper runs it", runs_at, detail, future=now < runs_at))
    return moments
