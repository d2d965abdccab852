"""Alerts about a change that can still be vetoed."""

from collections.abc import Iterator
from functools import partial

from governance.alerts import Severity, quoted
from governance.chain.network import current_network
from governance.chain.units import duration, moment
from governance.constitution.review import Review
from governance.guardian.alerting.notices import Message, Notice
from governance.guardian.command_line import veto_command
from governance.guardian.desk import Entry
from governance.models import Alert, Change

FIRST, HALF, TENTH = STAGES = ("first", "half", "tenth")
_LISTED = 10


def stage_at(now: int, start: int, end: int) -> str:
    left, whole = end - now, end - start
    return TENTH if left * 10 <= whole else HALF if left * 2 <= whole else FIRST


def _stage(entry: Entry) -> str:
    change, released = entry.change, entry.released_at
    if released is None:
        return stage_at(entry.now, change.queued_at, change.eta)
    return stage_at(entry.now, released, change.eta if released < change.eta else entry.keeper_runs_at)


def about_pending(entry: Entry, *, behind: bool = False) -> Iterator[Notice]:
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


def about_record(entry: Entry) -> Notice:
    """For a record that arrives after the first alert, and turns out to be false."""
    return Notice(
        f"change:{entry.mark}:record", partial(_message, entry, "has a false record", Severity.CRITICAL)
    )


def _countdown(entry: Entry, stages: tuple[str, ...], behind: bool) -> Message:
    if not Alert.objects.filter(key__in=stages).exists():
        news = "is released" if entry.released_at else "is queued"
    else:
        news = "can run now" if entry.is_ready else f"can run in {_left(entry)}"
    is_urgent = entry.released_at or _stage(entry) == TENTH
    note = "The mirror is behind, so this may be out of date." if behind else ""
    return _message(entry, news, Severity.CRITICAL if is_urgent else None, note)


def _left(entry: Entry) -> str:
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


def _deadline(entry: Entry) -> str:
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


def _message(entry: Entry, news: str, severity: Severity | None = None, note: str = "") -> Message:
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
