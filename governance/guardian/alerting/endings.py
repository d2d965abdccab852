"""Alerts about a change that was vetoed, ran or expired."""

from collections.abc import Iterator
from functools import partial

from django.db.models import Q

from governance.alerts import Severity, quoted
from governance.archive.reviews import review_change
from governance.chain.units import checksum, moment
from governance.guardian import reach
from governance.guardian.alerting.notices import Message, Notice
from governance.guardian.alerting.pending import name_of
from governance.guardian.desk import mark_of
from governance.models import Acceptance, Alert, Change, Event, Vigil
from governance.models.changes import GRACE_PERIOD, ChangeState


def about_endings(vigil: Vigil, since: int, now: int) -> Iterator[Notice]:
    """For the changes that ended at or after the chain time `since`."""
    lapsed = Q(executed_at=None, vetoed_at=None, eta__gte=max(since - GRACE_PERIOD - 1, 0))
    ended = Q(executed_at__gte=since) | Q(vetoed_at__gte=since) | lapsed & ~Change.pending(now)
    for change in Change.objects.filter(Change.of_set(vigil.pk), ended).order_by("id"):
        if _is_history(change, vigil):
            continue
        state, key = change.state(now), f"change:{mark_of(change)}"
        yield Notice(f"{key}:{state}", partial(_message, change, now))
        if state == ChangeState.VETOED:
            yield Notice(f"{key}:vetoed-again", partial(_message, change, now), after=f"{key}:unvetoed")


def _is_history(change: Change, vigil: Vigil) -> bool:
    ended_at = change.executed_at or change.vetoed_at
    if ended_at is None:
        return change.expires_at < vigil.began_at
    return ended_at <= vigil.first_block_at and vigil.is_history(
        Event.objects.filter(about=change.about).latest("id")
    )


def _message(change: Change, now: int) -> Message:
    review, mark = review_change(change, now).review, mark_of(change)
    lines = [f"BREACH: {breach}" for breach in review.breaches]
    severity = Severity.INFO
    match change.state(now):
        case ChangeState.VETOED:
            news, by = "was vetoed", f" by {checksum(change.vetoed_by)}" if change.vetoed_by else ""
            lines.append(f"Vetoed at {moment(change.vetoed_at or 0)}{by}.")
            if change.veto_reason:
                lines.append(f"Reason: {quoted(change.veto_reason)}")
            lines.append(reach.what_a_veto_shuts(change.contracts, review.call))
            # The watcher may be quicker than the first alert, and a breach still means a stolen key.
            severity = Severity.CRITICAL if review.breaches and not _was_announced(mark) else Severity.INFO
        case ChangeState.EXECUTED:
            news = "has run"
            lines.append(
                f"It was queued at {moment(change.queued_at)}, and ran at {moment(change.executed_at or 0)}."
            )
            was_seen = _was_announced(mark) or Acceptance.objects.filter(turn__startswith=f"{mark}:").exists()
            if not was_seen:
                lines.append("No alert went out while it could be vetoed.")
            severity = Severity.INFO if was_seen and review.keeps_floors else Severity.CRITICAL
        case _:
            news = "has expired"
            lines.append(f"Nobody ran it by {moment(change.expires_at)}, and now it cannot run.")
    return Message(
        severity, f"{name_of(change)} {news}: {review.title}", "\n".join(lines), change.permanent_url
    )


def _was_announced(mark: str) -> bool:
    return Alert.objects.filter(key__startswith=f"change:{mark}:").exists()
