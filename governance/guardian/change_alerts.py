"""x"""

from collections.abc import Iterator
from functools import partial

from django.db.models import Q

from governance.alerts import Severity, quoted
from governance.alerts.outbox import Message, Notice
from governance.archive.reviews import review_change
from governance.chain.network import current_network
from governance.chain.units import checksum, duration, moment
from governance.constitution import timelock
from governance.constitution.review import Review
from governance.constitution.timelock import GRACE_PERIOD, ChangeState
from governance.guardian.desk import PendingChange
from governance.guardian.veto import veto_command
from governance.models import Acceptance, Alert, Change, Event, Vigil

FIRST, HALF, TENTH = STAGES = ("first", "half", "tenth")
_LISTED = 10


def stage_at(now: int, start: int, end: int) -> str:
    left, whole = end - now, end - start
    return TENTH if left * 10 <= whole else HALF if left * 2 <= whole else FIRST


def _stage(entry: PendingChange) -> str:
    change, released = entry.change, entry.released_at
    if released is None:
        return stage_at(entry.now, change.queued_at, change.eta)
    return stage_at(entry.now, released, change.eta if released < change.eta else entry.keeper_runs_at)


def about_pending(entry: PendingChange, *, behind: bool = False) -> Iterator[Notice]:
    """Only the present stage is ever due, so time spent down costs one alert and not three."""
    turn, mark = entry.turn, entry.mark
    stages = tuple(f"change:{turn}:{stage}" for stage in STAGES)
    if entry.needs_attention:
        yield Notice(f"change:{turn}:{_stage(entry)}", partial(_countdown, entry, stages, behind))
    elif entry.shut_by:
        yield Notice(stages[0], partial(_message, entry, "is queued behind a veto"), unless=stages)
    if behind or entry.shut_by:
        return
    undone = partial(_message, entry, "is queued again, as a reorg undid its veto", Severity.CRITICAL)
    yield Notice(f"change:{mark}:unvetoed", undone, after=f"change:{mark}:vetoed")
    if entry.is_ready and entry.simulation and entry.simulation.refusal:
        yield Notice(f"change:{mark}:failing", partial(_message, entry, "is failing"))


def about_record(entry: PendingChange) -> Notice:
    """For a record that arrives after the first alert, and turns out to be false."""
    return Notice(
        f"change:{entry.mark}:record", partial(_message, entry, "has a false record", Severity.CRITICAL)
    )


def _countdown(entry: PendingChange, stages: tuple[str, ...], behind: bool) -> Message:
    if not Alert.objects.filter(key__in=stages).exists():
        news = "is released" if entry.released_at else "is queued"
    else:
        news = "can run now" if entry.is_ready else f"can run in {_left(entry)}"
    is_urgent = entry.released_at or _stage(entry) == TENTH
    note = "The mirror is behind, so this may be out of date." if behind else ""
    return _message(entry, news, Severity.CRITICAL if is_urgent else None, note)


def _left(entry: PendingChange) -> str:
    """Rounded down, so that nobody thinks there is more time than there is."""
    left = entry.change.eta - entry.now
    return duration(left // 60 * 60 or left)


def name_of(change: Change) -> str:
    in_set = "" if change.in_active_set else f" of set {change.contracts.release}"
    return f"Change {change.number}{in_set}"


def fields_of(review: Review) -> list[str]:
    """Its breaches, and then each changed field before and after."""
    return [f"BREACH: {breach}" for breach in review.breaches] + [
        f"{each.label}: {each.after if each.before is None else f'{each.before} → {each.after}'}"
        for each in review.changed
    ]


def _deadline(entry: PendingChange) -> str:
    change = entry.change
    if entry.shut_by:
        return f"It cannot run until the admin clears the veto of change {entry.shut_by.number}."
    if entry.is_ready:
        line = f"Anyone can run it now. Its timelock ended at {moment(change.eta)}."
    else:
        line = f"Veto within {_left(entry)}: anyone can run it from {moment(change.eta)}."
    if entry.released_at:
        line += " The admin has cleared the veto that held it."
        if current_network().operated and entry.review.keeps_floors:
            line += f" Our keeper waits until {moment(entry.keeper_runs_at)}."
    return line


def _message(entry: PendingChange, news: str, severity: Severity | None = None, note: str = "") -> Message:
    change, review, trial = entry.change, entry.review, entry.simulation
    claimed = entry.claim.title or entry.claim.proposed or entry.claim.rationale
    stopped = ", ".join(str(each.change.number) for each in entry.veto_also_stops[:_LISTED])
    paragraphs = [
        fields_of(review),
        [
            _deadline(entry),
            note,
            f"It would revert: {quoted(trial.refusal)}" if trial and trial.refusal else "",
        ],
        [f"{flag.label}: {flag.sentence}" for flag in entry.flags],
        [f"The proposer claims: {quoted(claimed)}" if claimed else ""],
        [entry.veto_shuts + (f" That also stops queued changes: {stopped}." if stopped else "")],
        [f"To veto it on {current_network().name}:", veto_command(change, entry.suggested_reason)],
    ]
    breach = " and breaches the constitution" if review.breaches else ""
    return Message(
        severity or (Severity.CRITICAL if entry.is_grave and not entry.shut_by else Severity.WARNING),
        f"{name_of(change)} {news}{breach}: {review.title}",
        "\n\n".join(filter(None, ("\n".join(filter(None, lines)) for lines in paragraphs))),
        change.permanent_url,
    )


def about_endings(vigil: Vigil, since: int, now: int) -> Iterator[Notice]:
    """For the changes that ended at or after the chain time `since`."""
    lapsed = Q(executed_at=None, vetoed_at=None, eta__gte=max(since - GRACE_PERIOD - 1, 0))
    ended = (
        Q(executed_at__gte=since) | Q(vetoed_at__gte=since) | lapsed & Q(eta__lt=max(now - GRACE_PERIOD, 0))
    )
    for change in Change.objects.in_set(vigil.pk).filter(ended).order_by("id"):
        if _is_history(change, vigil):
            continue
        state, key = change.state(now), f"change:{change.fingerprint}"
        yield Notice(f"{key}:{state}", partial(_ending, change, now))
        if state == ChangeState.VETOED:
            yield Notice(f"{key}:vetoed-again", partial(_ending, change, now), after=f"{key}:unvetoed")


def _is_history(change: Change, vigil: Vigil) -> bool:
    ended_at = change.executed_at or change.vetoed_at
    if ended_at is None:
        return change.expires_at < vigil.began_at
    return ended_at <= vigil.first_block_at and vigil.is_history(
        Event.objects.filter(about=change.about).latest("id")
    )


def _ending(change: Change, now: int) -> Message:
    review, mark = review_change(change, now).review, change.fingerprint
    lines = [f"BREACH: {breach}" for breach in review.breaches]
    severity = Severity.INFO
    match change.state(now):
        case ChangeState.VETOED:
            news, by = "was vetoed", f" by {checksum(change.vetoed_by)}" if change.vetoed_by else ""
            lines.append(f"Vetoed at {moment(change.vetoed_at or 0)}{by}.")
            if change.veto_reason:
                lines.append(f"Reason: {quoted(change.veto_reason)}")
            lines.append(timelock.what_a_veto_shuts(change.contracts, review.call))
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
