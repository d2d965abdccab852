"""Alerts about a change: when it is queued, as its timelock runs out, and when it ends.

Each follows from the present state, and its key makes it go out once.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from django.db.models import Q

from governance.alerts import Severity, quoted
from governance.alerts.outbox import AlertText, DueAlert, raised_among, was_raised
from governance.archive.reviews import review_change
from governance.chain.network import current_network
from governance.chain.units import checksum, duration, moment
from governance.constitution import timelock
from governance.constitution.review import Review
from governance.constitution.timelock import GRACE_PERIOD, ChangeState
from governance.guardian.desk import PendingChange
from governance.guardian.veto import veto_command
from governance.models import Acceptance, Alert, Change, Event, WatchStart
from governance.models.alerts import BREACH
from governance.models.changes import snapshot_changes

FIRST, HALF, TENTH = STAGES = ("first", "half", "tenth")
_LISTED = 10


def stage_at(now: int, start: int, end: int) -> str:
    left, whole = end - now, end - start
    return TENTH if left * 10 <= whole else HALF if left * 2 <= whole else FIRST


def stage_of(pending: PendingChange) -> str:
    change, released = pending.change, pending.status.released_at
    if released is None:
        return stage_at(pending.now, change.queued_at, change.eta)
    return stage_at(
        pending.now, released, change.eta if released < change.eta else pending.status.keeper_runs_at
    )


def about_pending(pending: PendingChange, *, is_stale: bool = False) -> Iterator[DueAlert]:
    """A pending change's alerts. Only the latest reminder is due, so downtime costs one and not three."""
    status, key = pending.status, f"change:{pending.change.fingerprint}"
    stages = tuple(f"change:{pending.review_key}:{stage}" for stage in STAGES)
    if pending.needs_attention:
        stage = stages[STAGES.index(stage_of(pending))]
        yield DueAlert(stage, partial(_countdown, pending, stages, is_stale))
    elif status.shut_by:
        yield DueAlert(stages[0], partial(_message, pending, "is queued behind a veto"), unless=stages)
    if is_stale or status.is_blocked:
        return
    undone = partial(_message, pending, "is queued again, as a reorg undid its veto", Severity.CRITICAL)
    yield DueAlert(f"{key}:unvetoed", undone, after=f"{key}:vetoed")
    if pending.reviewed.forbidden_since:
        yield DueAlert(f"{key}:forbidden", partial(_message, pending, "is forbidden by a later constitution"))
    if status.can_run and pending.simulation and pending.simulation.refusal:
        yield DueAlert(f"{key}:failing", partial(_message, pending, "is failing"))


def about_records(changes: Sequence[PendingChange]) -> Iterator[DueAlert]:
    """Alerts for a record that arrives after the first alert, and turns out to be false."""
    for each in changes:
        if each.record.fault and not each.status.is_blocked:
            write = partial(_message, each, "has a false record", Severity.CRITICAL)
            yield DueAlert(f"change:{each.change.fingerprint}:record", write)


def correct_stage(pending: PendingChange) -> None:
    """A snapshot only estimates when a change was queued, and so which stage it is at.

    The last alert is counted for the true stage, so it is not repeated and later reminders still come.
    """
    stages = [f"change:{pending.review_key}:{stage}" for stage in STAGES]
    current, *later = stages[STAGES.index(stage_of(pending)) :]
    last = Alert.objects.filter(key__in=stages).order_by("id").last()
    if last and pending.needs_attention and not Alert.objects.filter(key=current).exists():
        Alert.objects.filter(id=last.id).update(key=current)
    for alert in Alert.objects.filter(key__in=later):
        Alert.objects.filter(id=alert.id).update(key=f"{alert.key}:early:{alert.id}")


def about_history(found_first: Sequence[PendingChange], now: int) -> Iterator[DueAlert]:
    """One alert for all the grave flags that were unknown when these changes were announced."""
    lines = []
    for each in found_first:
        # A false record has an alert of its own.
        flags = [flag for flag in each.grave_flags if flag.code != "record-fails"]
        if flags and not each.status.is_blocked:
            told = " ".join(Alert.objects.under(_prefix(each.change)).values_list("body", flat=True))
            lines += [
                f"{name_of(each.change)}: {each.review.title}. {flag.label}: {flag.sentence}"
                for flag in flags
                if told and flag.sentence not in told
            ]
    if lines:
        more = [f"And {len(lines) - _LISTED:,} more."] if lines[_LISTED:] else []
        title, body = "The history makes a queued change suspicious", "\n".join(lines[:_LISTED] + more)
        yield DueAlert(f"history:{now}", partial(AlertText, Severity.CRITICAL, title, body, "/guardian/"))


def _countdown(pending: PendingChange, stages: tuple[str, ...], is_stale: bool) -> AlertText:
    if not raised_among(stages):
        news = "is released" if pending.status.released_at else "is queued"
    elif pending.status.awaits_approval:
        news = "awaits the Safe's approval"
    else:
        news = "can run now" if pending.status.can_run else f"can run in {_left(pending)}"
    is_urgent = not pending.status.awaits_approval and (
        pending.status.released_at or stage_of(pending) == TENTH
    )
    note = "The mirror is behind, so this may be out of date." if is_stale else ""
    return _message(pending, news, Severity.CRITICAL if is_urgent else None, note)


def _left(pending: PendingChange) -> str:
    """Rounded down, so that nobody thinks there is more time than there is."""
    left = pending.change.eta - pending.now
    return duration(left // 60 * 60 or left)


def name_of(change: Change) -> str:
    in_set = "" if change.in_active_set else f" of set {change.contracts.release}"
    return f"Change {change.number}{in_set}"


def fields_of(review: Review) -> list[str]:
    """A call's breaches, and then each changed field before and after."""
    amended = review.amendment.changes.summary if review.amendment else []
    return (
        [BREACH + breach for breach in review.breaches]
        + amended
        + [
            f"{each.label}: {each.after if each.before is None else f'{each.before} → {each.after}'}"
            for each in review.changed
        ]
    )


def _deadline(pending: PendingChange) -> str:
    change = pending.change
    if pending.status.shut_by:
        return f"It cannot run until the admin clears the veto of change {pending.status.shut_by.number}."
    if pending.status.awaits_approval:
        return (
            f"It runs only if the guardian's Safe approves it by {moment(change.expires_at)}, "
            f"and not before {moment(change.eta)}."
        )
    if pending.status.can_run:
        line = f"Anyone can run it now. Its timelock ended at {moment(change.eta)}."
    else:
        line = f"Veto within {_left(pending)}: anyone can run it from {moment(change.eta)}."
    if pending.status.released_at:
        line += " The admin has cleared the veto that held it."
        if current_network().operated and pending.review.keeps_floors:
            line += f" Our keeper waits until {moment(pending.status.keeper_runs_at)}."
    return line


def _message(
    pending: PendingChange, news: str, severity: Severity | None = None, note: str = ""
) -> AlertText:
    change, review, trial = pending.change, pending.review, pending.simulation
    claimed = pending.claim.title or pending.claim.proposed or pending.claim.rationale
    stopped = ", ".join(str(each.change.number) for each in pending.veto_also_stops[:_LISTED])
    paragraphs = [
        fields_of(review),
        [
            _deadline(pending),
            note,
            f"It would revert: {quoted(trial.refusal)}" if trial and trial.refusal else "",
        ],
        [f"{flag.label}: {flag.sentence}" for flag in pending.flags],
        [f"The proposer claims: {quoted(claimed)}" if claimed else ""],
        [
            pending.veto_shuts + (f" That also stops queued changes: {stopped}." if stopped else ""),
            pending.other_veto and f"{pending.other_veto} The command's --scope is change or function.",
        ],
        [f"To veto it on {current_network().name}:", veto_command(change, pending.suggested_reason)],
    ]
    breach = " and breaches the constitution" if review.breaches else ""
    return AlertText(
        severity
        or (Severity.CRITICAL if pending.is_grave and not pending.status.shut_by else Severity.WARNING),
        f"{name_of(change)} {news}{breach}: {review.title}",
        "\n\n".join(filter(None, ("\n".join(filter(None, lines)) for lines in paragraphs))),
        change.permanent_url,
    )


def about_endings(start: WatchStart, since: int, now: int) -> Iterator[DueAlert]:
    """Alerts for the changes that ended at or after the chain time `since`."""
    lapsed = Q(executed_at=None, vetoed_at=None, eta__gte=max(since - GRACE_PERIOD - 1, 0))
    ended = (
        Q(executed_at__gte=since) | Q(vetoed_at__gte=since) | lapsed & Q(eta__lt=max(now - GRACE_PERIOD, 0))
    )
    for change in Change.objects.in_set(start.pk).filter(ended).order_by("id"):
        if _is_history(change, start):
            continue
        state, key = change.state(now), f"change:{change.fingerprint}"
        yield DueAlert(f"{key}:{state}", partial(_ending, change, now))
        if state == ChangeState.VETOED:
            yield DueAlert(f"{key}:vetoed-again", partial(_ending, change, now), after=f"{key}:unvetoed")


def about_snapshot_endings(now: int, *, mirror_is_out: bool) -> Iterator[DueAlert]:
    """Alerts for the changes that ended while the mirror is behind. It will find the same keys used.

    One that no snapshot saw pending is left to the mirror, which can say more, unless `mirror_is_out`. Then
    whatever the mirror lacks is news, such as a breach that the watcher vetoed just before a restart.
    """
    for change in snapshot_changes() if mirror_is_out else snapshot_changes(was_pending=True):
        row, is_mirrored = change.snapshot_row, not change._state.adding
        if not change.is_pending(now) and row and (row.was_pending or not is_mirrored):
            yield DueAlert(f"change:{change.fingerprint}:{change.state(now)}", partial(_ending, change, now))


def _is_history(change: Change, start: WatchStart) -> bool:
    ended_at = change.executed_at or change.vetoed_at
    if ended_at is None:
        return change.expires_at < start.began_at
    return ended_at <= start.first_block_at and start.is_history(
        Event.objects.filter(about=change.about).latest("id")
    )


def _ending(change: Change, now: int) -> AlertText:
    review, was_announced = review_change(change, now).review, was_raised(_prefix(change))
    lines = [BREACH + breach for breach in review.breaches]
    severity = Severity.INFO
    match change.state(now):
        case ChangeState.VETOED:
            news, by = "was vetoed", f" by {checksum(change.vetoed_by)}" if change.vetoed_by else ""
            if change.vetoed_at:
                lines.append(f"Vetoed at {moment(change.vetoed_at)}{by}.")
            if change.veto_reason:
                lines.append(f"Reason: {quoted(change.veto_reason)}")
            if change.status(now).veto_stands:
                lines.append(timelock.what_a_veto_shuts(change.contracts, review.call))
            else:
                lines.append("This veto holds no function shut, so the same call can be proposed again.")
            # The watcher may be quicker than the first alert, and a breach still means a stolen key.
            severity = Severity.CRITICAL if review.breaches and not was_announced else Severity.INFO
        case ChangeState.EXECUTED:
            news = "has run"
            if change.executed_at:
                lines.append(
                    f"It was queued at {moment(change.queued_at)}, and ran at {moment(change.executed_at)}."
                )
            was_seen = (
                was_announced or Acceptance.objects.filter(key__startswith=f"{change.fingerprint}:").exists()
            )
            if not was_seen:
                lines.append("No alert went out while it could be vetoed.")
            severity = Severity.INFO if was_seen and review.keeps_floors else Severity.CRITICAL
        case _:
            news = "has expired"
            lines.append(f"Nobody ran it by {moment(change.expires_at)}, and now it cannot run.")
    return AlertText(
        severity, f"{name_of(change)} {news}: {review.title}", "\n".join(lines), change.permanent_url
    )


def _prefix(change: Change) -> str:
    """How the keys of all its alerts begin."""
    return f"change:{change.fingerprint}:"
