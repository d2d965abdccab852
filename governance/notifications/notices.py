"""Making notices: who hears of each event in the feed, and who is reminded of a deadline."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from django.db import DatabaseError, InterfaceError, transaction
from django.db.models import Q

from decisions.batches import chunks
from governance.archive.reviews import review_change
from governance.chain.identifiers import worker_address, worker_id
from governance.chain.units import DAY, duration, moment
from governance.feed import BATCH, rows_about
from governance.models import (
    Change,
    Cursor,
    FeedEntry,
    FeedProgress,
    Follow,
    Notice,
    Proposal,
    Subscription,
    Task,
)
from governance.models.events import block_of
from governance.models.fields import LAST_TIME
from governance.models.notifications import CHANGES, SubscriptionState
from governance.models.sets import Numbered
from governance.models.tasks import CONTESTABLE, Status
from governance.notifications.wording import WORDINGS, Occasion, next_move

logger = logging.getLogger(__name__)

DEADLINE_NEAR, TAKEN_BACK = "DeadlineNear", "TakenBack"
_AWAITS_A_PARTY = (Status.HIRED, *CONTESTABLE, Status.DISPUTED, Status.APPEALED)


def _follows(topics: Iterable[str]) -> dict[str, list[Follow]]:
    found = defaultdict(list)
    for follow in Follow.objects.active().filter(topic__in=set(topics)).select_related("subscription"):
        found[follow.topic].append(follow)
    return found


def _topics(entry: FeedEntry) -> tuple[str, ...]:
    return entry.party, entry.other_party, CHANGES if entry.about.startswith(Change.KIND) else entry.about


def _title(row: Numbered | None, now: int) -> str:
    if isinstance(row, Change):
        # What its call does, and not what its proposer says of it.
        return review_change(row, now).review.title
    return (row.title or "") if isinstance(row, Task | Proposal) else ""


def notify_of_events() -> bool:
    """Make the notices for the feed's next entries, once the chain has confirmed them. True if any moved."""
    cursor, progress = Cursor.load(), FeedProgress.load()
    if not cursor.has_history:
        return False
    waiting = FeedEntry.objects.filter(id__gt=progress.notified).order_by("id")[:BATCH]
    entries = list(
        takewhile(lambda it: not it.stands or cursor.has_confirmed(it.position, it.timestamp), waiting)
    )
    if not entries:
        return False
    notices = list(_about_events([entry for entry in entries if entry.stands], cursor.now))
    # If the mirror was sent back meanwhile, rows were missing.
    if not Cursor.load().has_history:
        return False
    with transaction.atomic():
        if FeedProgress.objects.filter(notified=progress.notified).update(notified=entries[-1].id):
            _take_back([entry.takes_back for entry in entries if entry.takes_back])
            Notice.objects.bulk_create(notices, ignore_conflicts=True)
    return True


def _about_events(entries: Sequence[FeedEntry], now: int) -> Iterator[Notice]:
    entries = [entry for entry in entries if (entry.contract, entry.kind) in WORDINGS]
    follows = _follows(topic for entry in entries for topic in _topics(entry))
    audiences = {
        entry: {
            it.subscription
            for topic in _topics(entry)
            for it in follows[topic]
            if it.after_block < entry.block
        }
        for entry in entries
    }
    rows = rows_about(entry.about for entry in entries if audiences[entry])
    for entry in filter(audiences.get, entries):
        row = rows.get(entry.about)
        if row is None and entry.party:
            # A reorg has just dropped it, and the feed is about to say so.
            continue
        try:
            yield from _about_event(entry, row, audiences[entry], now)
        except (DatabaseError, InterfaceError):
            raise
        except Exception:
            # Whatever trips one event's words must silence neither it nor those after it.
            logger.exception("The notice of event %d could not be written.", entry.id)
            yield from (
                _notice(it, entry, row, f"Something happened: {entry.kind}") for it in audiences[entry]
            )


def _notice(subscription: Subscription, entry: FeedEntry, row: Numbered | None, headline: str) -> Notice:
    return Notice(
        subscription=subscription,
        key=f"event:{entry.id}",
        kind=entry.kind,
        about=entry.about,
        headline=headline,
        path=row.permanent_url if row else f"/accounts/{subscription.owner}/",
    )


def _about_event(
    entry: FeedEntry, row: Numbered | None, audience: Iterable[Subscription], now: int
) -> Iterator[Notice]:
    title = _title(row, now)
    for subscription in audience:
        if words := WORDINGS[entry.contract, entry.kind](Occasion(entry, row, subscription.owner)):
            notice = _notice(subscription, entry, row, words[0])
            notice.detail, notice.title = words[1], title
            # The row shows the present, so only the event that began its step may give its deadline.
            if (
                isinstance(row, Task)
                and block_of(row.last_event) == entry.block
                and (move := next_move(row, subscription.owner, entry.other_party, now))
            ):
                _add_next_move(notice, *move)
            yield notice


def _add_next_move(notice: Notice, move: str, ends: int) -> None:
    notice.detail = f"{notice.detail} You have until {moment(ends)} to {move}.".strip()
    notice.deadline = min(ends, LAST_TIME)


def _take_back(entry_ids: Sequence[int]) -> None:
    """Drop the notices of these events that have not left yet, and correct the rest."""
    stale = Notice.objects.filter(key__in=[f"event:{id}" for id in entry_ids])
    stale.filter(delivery=None).delete()
    corrections = [
        Notice(
            subscription_id=told.subscription_id,
            key=f"{told.key}:taken-back",
            kind=TAKEN_BACK,
            about=told.about,
            headline=f"Taken back: {told.headline}",
            detail="The chain was reorganised, which undid this. If it happens again, you will be told.",
            title=told.title,
            path=told.path,
        )
        for told in stale.filter(subscription__state=SubscriptionState.ACTIVE).order_by("id")
    ]
    Notice.objects.bulk_create(corrections, ignore_conflicts=True)


def _is_near(began: int, ends: int, now: int) -> bool:
    """In the last quarter of the time given, and at most a day ahead."""
    return 0 <= ends - now <= min((ends - began) // 4, DAY)


def remind_of_deadlines() -> None:
    """Once for each deadline, by chain time."""
    cursor = Cursor.load()
    if cursor.is_behind:
        return
    for due in chunks([*_task_reminders(cursor.now), *_change_reminders(cursor.now)], BATCH):
        made = set(Notice.objects.filter(key__in={it.key for it in due}).values_list("subscription", "key"))
        new = [notice for notice in due if (notice.subscription_id, notice.key) not in made]
        if new and not Cursor.load().is_behind:
            Notice.objects.bulk_create(new, ignore_conflicts=True)


def _reminder(follow: Follow, row: Numbered, ends: int, title: str, headline: str) -> Notice:
    return Notice(
        subscription=follow.subscription,
        key=f"deadline:{row.about}:{ends}",
        kind=DEADLINE_NEAR,
        about=row.about,
        headline=headline,
        title=title,
        path=row.permanent_url,
        deadline=ends,
    )


def _task_reminders(now: int) -> Iterator[Notice]:
    """For a party who follows either its address or that task."""
    by_owner = defaultdict(list)
    for follow in Follow.objects.active().exclude(topic=CHANGES).select_related("subscription"):
        by_owner[follow.subscription.owner].append(follow)
    for owners in chunks(by_owner, BATCH):
        theirs = Q(poster__in=owners) | Q(model__in=[worker_id(owner) for owner in owners])
        for task in Task.objects.filter(theirs, status__in=_AWAITS_A_PARTY):
            worker = worker_address(task.model) or task.deliverer
            for follow in (it for party in {task.poster, worker} for it in by_owner.get(party, ())):
                owner = follow.subscription.owner
                due = follow.topic in (owner, task.about) and next_move(task, owner, worker, now)
                if due and _is_near(task.changed_at, due[1], now):
                    move, ends = due
                    headline = f"{task}: {duration(ends - now, parts=2)} left to {move}"
                    notice = _reminder(follow, task, ends, task.title or "", headline)
                    _add_next_move(notice, move, ends)
                    yield notice


def _change_reminders(now: int) -> Iterator[Notice]:
    if not (follows := _follows([CHANGES])[CHANGES]):
        return
    for change in Change.objects.pending(now).filter(eta__range=(now, now + DAY)):
        if not _is_near(change.queued_at, change.eta, now):
            continue
        key = f"deadline:{change.about}:{change.eta}"
        told = set(Notice.objects.filter(key=key).values_list("subscription", flat=True))
        if untold := [follow for follow in follows if follow.subscription_id not in told]:
            title, headline = (
                _title(change, now),
                f"{change} can run in {duration(change.eta - now, parts=2)}",
            )
            yield from (_reminder(follow, change, change.eta, title, headline) for follow in untold)
