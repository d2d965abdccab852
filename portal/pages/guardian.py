"""The guardian's desk, an action as a file for a Safe, and the feeds of queued changes.

All are drawn from the database alone, so they stay quick while the node is down. The feeds say what each call
does, and carry none of a proposer's text.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import linebreaks
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from governance.archive.constitutions import site_of
from governance.chain.network import current_network
from governance.chain.rpc import NodeError, current_node
from governance.chain.units import moment
from governance.constitution.timelock import ChangeState
from governance.guardian.change_alerts import fields_of, name_of
from governance.guardian.desk import most_urgent_first, pending_change, shut_functions
from governance.guardian.pause import at_risk, current_pause, what_a_pause_does
from governance.guardian.veto import Seat, safe_file
from governance.models import Change, Safe, Snapshot
from governance.models.changes import current_pending, snapshot_changes
from governance.models.guardian import current_settings
from portal.accounts.sign_in import viewer_of
from portal.actions import administering
from portal.actions.guarding import ReasonForm
from portal.actions.plans import Refusal, Situation
from portal.actions.safe_sending import POWERS
from portal.presenters.changes import present_changes
from portal.presenters.objections import count_objections
from portal.web.context import cursor_of
from portal.web.lookup import row_or_404, set_number_or_404

# Past these, changes get a line each, and then only a count.
IN_FULL, LISTED = 12, 100


@never_cache
@require_safe
def desk(request: HttpRequest) -> HttpResponse:
    network = current_network()
    settings, snapshots = current_settings(len(network.sets)), list(Snapshot.objects.all())
    changes = most_urgent_first(cursor_of(request).now)
    shown = changes[:LISTED]
    listed = list(zip(shown, count_objections([each.change for each in shown]), strict=True))
    unread = [pending for pending in changes if pending.needs_attention]
    context = {
        "count": len(changes),
        "snapshot": min(snapshots, key=lambda each: each.taken_at, default=None),
        "lists_every_change": sum(it.is_complete and not it.is_stale for it in snapshots)
        == len(network.sets),
        "in_full": listed[:IN_FULL],
        "in_brief": listed[IN_FULL:],
        "unlisted": len(changes[LISTED:]),
        "unread": unread,
        "accepted_grave": [
            it for it in changes if it.acceptance and not it.status.is_blocked and it.is_grave
        ],
        "breaching": [pending for pending in unread if pending.review.breaches],
        "soonest": min(unread, key=lambda pending: pending.change.eta, default=None),
        "shut": shut_functions(changes),
        "seat": (seat := Seat.from_settings(network.active, settings)),
        "guardian_safe": Safe.objects.filter(pk=seat.guardian).first(),
        "admin_safe": Safe.objects.filter(pk=settings.get("admin")).first(),
        "settings": settings,
        "seat_actions": administering.ACTIONS,
        "pause": current_pause(len(network.sets), settings, cursor_of(request).now),
        "pause_effect": what_a_pause_does(network.active.features),
        "at_risk": at_risk(len(network.sets)),
    }
    return render(request, "guardian/desk.html", context)


@require_POST
def accept(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    change, viewer = row_or_404(Change, number, board), viewer_of(request)
    refusal = PermissionDenied(
        "Only the guardian, an owner of its Safe or the watcher can accept. Sign in as one."
    )
    if viewer is None:
        raise refusal
    pending = pending_change(change, cursor_of(request).now)
    if pending is None or pending.review_key != request.POST.get("review_key"):
        messages.warning(request, f"{change} is no longer as it was shown, so nothing was done.")
        return redirect(change)
    try:
        if not pending.may_accept(viewer, current_node()):
            raise refusal
    except NodeError as error:
        messages.error(request, f"Nothing was done, as the Safe's owners could not be read. {error}")
        return redirect("guardian")
    if "undo" in request.POST:
        pending.undo_acceptance()
        messages.success(request, f"{change} is no longer accepted, and its reminders go on.")
    elif pending.is_grave and "confirmed" not in request.POST:
        return render(request, "guardian/accept.html", {"pending": pending})
    else:
        pending.accept(viewer)
        messages.success(
            request, f"{change} is accepted, and sends no more reminders. It can still be vetoed."
        )
    return redirect("guardian")


@never_cache
@require_safe
def for_a_safe(
    request: HttpRequest, name: str, number: int | None = None, board: str | None = None
) -> HttpResponse:
    """An action as a file and as calldata. It needs no sign-in, no script and no node."""
    power = POWERS.get(name)
    if power is None or (power.direct.target is None) != (number is None):
        raise Http404("There is no such action for a Safe.")
    network, change = current_network(), None if number is None else row_or_404(Change, number, board)
    situation = Situation(network.numbered(set_number_or_404(board)), target=change)
    action, signer = power.direct, power.holder(situation)
    fields = action.form.base_fields.keys() - {"signature"}
    is_sent = not fields or not fields.isdisjoint(request.GET)
    form = action.form(request.GET if is_sent else None, situation=situation)
    context: dict[str, Any] = {"action": action, "situation": situation, "form": form, "signer": signer}
    typed = form.cleaned_data if form.is_valid() or is_sent else {}
    if not (form.is_valid() or isinstance(form, ReasonForm)):
        return render(request, "guardian/safe.html", context)
    try:
        # What it would do is said before a reason is typed. The calldata waits for one.
        plan = action.plan({"reason": ""} | typed, situation)
    except Refusal as refusal:
        return render(request, "guardian/safe.html", context | {"refusal": refusal}, status=409)
    step = plan.steps[0] if form.is_valid() else None
    if step and "download" in request.GET:
        filename = f"{name}{f'-{number}' if change else ''}.json"
        return HttpResponse(
            safe_file(network.chain_id, signer, step.call, step.label),
            content_type="application/json",
            headers={"Content-Disposition": content_disposition_header(True, filename)},
        )
    return render(request, "guardian/safe.html", context | {"plan": plan, "step": step})


# Ended changes stay for a while, so that a feed reader that polls seldom still learns of them.
RECENT = 50
WARN_AHEAD = timedelta(hours=1)


@dataclass(frozen=True)
class FeedItem:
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
        if change.snapshot_row and self.state in (ChangeState.VETOED, ChangeState.EXECUTED):
            return _at(change.executed_at or change.vetoed_at or change.snapshot_row.snapshot.block_time)
        by_the_clock = {ChangeState.READY: change.eta, ChangeState.EXPIRED: change.expires_at}
        return _at(change.executed_at or change.vetoed_at or by_the_clock.get(self.state, change.queued_at))


def _at(timestamp: int) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def _items(now: int) -> list[FeedItem]:
    # Where both have a change, the snapshot's is the newer.
    recent = (
        *Change.objects.order_by("-id")[:RECENT],
        *sorted(snapshot_changes(), key=lambda change: change.id)[-RECENT:],
    )
    wanted = {change.id: change for change in (*recent, *current_pending(now))}
    changes = sorted(wanted.values(), key=lambda change: (change.queued_at, change.id), reverse=True)
    items = []
    for presented in present_changes(changes, now):
        change, review, state = presented.change, presented.reviewed.review, presented.status.state
        times = (
            ("Queued" if change.has_history else "Queued about", change.queued_at),
            ("Runs from", change.eta),
            ("Expires", change.expires_at),
        )
        lines = [*fields_of(review), *(f"{label}: {moment(when)}" for label, when in times)]
        breach = ", breaches the constitution" if review.breaches else ""
        title = f"{name_of(change)} ({state.label.lower()}{breach}): {presented.title}"
        items.append(FeedItem(change, state, title, "\n".join(lines)))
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
        author_name=site_of(current_network()).name,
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
