"""Queued changes as Atom and iCalendar. They say what each call does, and carry none of a proposer's text."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import linebreaks
from django.views.decorators.http import require_safe

from governance.archive.reviews import review_changes
from governance.chain.network import current_network
from governance.chain.units import moment
from governance.constitution.timelock import ChangeState
from governance.guardian.change_alerts import fields_of, name_of
from governance.models import Change
from portal.web.context import cursor_of

# Ended changes stay for a while, so that a reader who looks seldom still learns of them.
RECENT = 50
WARN_AHEAD = timedelta(hours=1)


@dataclass(frozen=True)
class Item:
    change: Change
    state: ChangeState
    title: str
    text: str

    @property
    def uid(self) -> str:
        return f"urn:brainchain:change:{self.change.fingerprint}"

    @property
    def link(self) -> str:
        return f"{settings.PORTAL_URL}{self.change.permanent_url}"

    @property
    def updated(self) -> datetime:
        change = self.change
        by_the_clock = {ChangeState.READY: change.eta, ChangeState.EXPIRED: change.expires_at}
        return _at(change.executed_at or change.vetoed_at or by_the_clock.get(self.state, change.queued_at))


def _at(timestamp: int) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def _items(now: int) -> list[Item]:
    wanted = {*Change.objects.pending(now), *Change.objects.order_by("-id")[:RECENT]}
    changes = sorted(wanted, key=lambda change: -change.first_event)
    items = []
    for change, reviewed in zip(changes, review_changes(changes, now), strict=True):
        review, state = reviewed.review, change.state(now)
        times = (("Queued", change.queued_at), ("Runs from", change.eta), ("Expires", change.expires_at))
        lines = [*fields_of(review), *(f"{label}: {moment(when)}" for label, when in times)]
        breach = ", breaches the constitution" if review.breaches else ""
        title = f"{name_of(change)} ({state.label.lower()}{breach}): {review.title}"
        items.append(Item(change, state, title, "\n".join(lines)))
    return items


def _title() -> str:
    return f"Queued changes on {current_network().name}"


@require_safe
def atom(request: HttpRequest) -> HttpResponse:
    feed = Atom1Feed(
        title=_title(),
        link=f"{settings.PORTAL_URL}/guardian/",
        description="",
        feed_url=f"{settings.PORTAL_URL}{request.path}",
        author_name="BrainChain Portal",
    )
    for item in _items(cursor_of(request).now):
        feed.add_item(
            title=item.title,
            link=item.link,
            description=linebreaks(item.text, autoescape=True),
            unique_id=item.uid,
            pubdate=_at(item.change.queued_at),
            updateddate=item.updated,
        )
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)


@require_safe
def calendar(request: HttpRequest) -> HttpResponse:
    """Each change is an event at the moment from which it can run."""
    # Few installs ever serve a calendar, so the web server starts without this import.
    from icalendar import Alarm, Calendar, Event

    feed = Calendar({"version": "2.0", "prodid": "-//brainchain-portal//EN", "x-wr-calname": _title()})
    for item in _items(cursor_of(request).now):
        event = Event()
        is_off = item.state in (ChangeState.VETOED, ChangeState.EXPIRED)
        properties = {
            "uid": item.uid,
            "summary": item.title,
            "description": f"{item.text}\n{item.link}",
            "url": item.link,
            "dtstamp": item.updated,
            "dtstart": _at(item.change.eta),
            "sequence": {ChangeState.QUEUED: 0, ChangeState.READY: 1}.get(item.state, 2),
            "status": "CANCELLED" if is_off else "CONFIRMED",
        }
        for name, value in properties.items():
            event.add(name, value)
        if item.state == ChangeState.QUEUED:
            alarm = Alarm({"action": "DISPLAY", "description": item.title})
            alarm.add("trigger", -WARN_AHEAD)
            event.add_component(alarm)
        feed.add_component(event)
    return HttpResponse(feed.to_ical(), content_type="text/calendar; charset=utf-8")
