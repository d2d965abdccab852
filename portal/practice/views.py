"""The practice network's controls. They need no account: its keys are public, and its money is not real."""

from collections.abc import Callable
from functools import wraps

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from filelock import FileLock, Timeout

from governance.chain.network import Network, current_network
from governance.chain.reverts import Revert
from governance.chain.rpc import NodeError
from governance.chain.units import DAY, HOUR, duration, moment
from governance.models import AlertDelivery, Change
from governance.models.notifications import Medium
from governance.models.sets import row_id
from governance.notifications.messages import Message
from portal.practice import fresh_change, sample, skipping
from portal.web.context import cursor_of
from portal.web.errors import error_page

STEPS = (HOUR, 7 * HOUR, DAY, 7 * DAY)
LONGEST_SKIP = 30 * DAY
MAILS_SHOWN = 30

Control = Callable[[HttpRequest, Network], HttpResponse]


def practice_only(control: Control) -> Callable[[HttpRequest], HttpResponse]:
    @wraps(control)
    def view(request: HttpRequest) -> HttpResponse:
        if not (network := current_network()).practice:
            raise Http404
        return control(request, network)

    return never_cache(view)


def one_at_a_time(control: Control) -> Control:
    """Two skips at once would add up, and two proposals would share one approval."""

    @wraps(control)
    def view(request: HttpRequest, network: Network) -> HttpResponse:
        try:
            with FileLock(settings.DATA_DIR / "practice.lock", timeout=skipping.PATIENCE_SECONDS):
                return control(request, network)
        except Timeout:
            messages.warning(request, "The clock is being moved on. Try again when that has finished.")
        except (Revert, NodeError) as error:
            messages.error(request, f"That did not go through. {error}")
        return redirect("practice")

    return view


def _seconds(typed: str | None) -> int:
    return int(typed) if typed and typed.isascii() and typed.isdecimal() and len(typed) < 20 else 0


def _bad_skip(request: HttpRequest) -> HttpResponse:
    remedy = f"The clock goes forward only, by at most {duration(LONGEST_SKIP)} at a time."
    return error_page(request, 400, "That skip is not possible", remedy)


@require_safe
@practice_only
def controls(request: HttpRequest, network: Network) -> HttpResponse:
    cursor = cursor_of(request)
    upcoming = skipping.upcoming_between(cursor.now, cursor.now + LONGEST_SKIP)
    context = {
        "steps": STEPS,
        "has_sample": sample.marker().exists(),
        "upcoming": upcoming[:5],
        "more": len(upcoming[5:]),
        "to_next": upcoming and upcoming[0].deadline.at - cursor.now,
        "ahead": cursor.clock_offset if cursor.clock_offset >= 60 else 0,
    }
    return render(request, "practice/controls.html", context)


@require_safe
@practice_only
def preview(request: HttpRequest, network: Network) -> HttpResponse:
    now, by = cursor_of(request).now, _seconds(request.GET.get("by"))
    if not 0 < by <= LONGEST_SKIP:
        return _bad_skip(request)
    context = {"by": by, "until": now + by, "upcoming": skipping.upcoming_between(now, now + by)}
    return render(request, "practice/skip.html", context)


@require_POST
@practice_only
@one_at_a_time
def skip(request: HttpRequest, network: Network) -> HttpResponse:
    """The form names a moment and not a length, so sending it twice skips once."""
    until = _seconds(request.POST.get("until"))
    if not 0 < until <= cursor_of(request).now + LONGEST_SKIP:
        return _bad_skip(request)
    if skipping.skip_ahead(network, until):
        messages.success(
            request, f"The clock has passed {moment(until)}, and the brain has done what fell due."
        )
    else:
        messages.warning(
            request, "The clock stopped on the way, as work is still being done. Try again shortly."
        )
    return redirect("practice")


@require_POST
@practice_only
@one_at_a_time
def propose(request: HttpRequest, network: Network) -> HttpResponse:
    now = cursor_of(request).now
    proposed = fresh_change.propose_one(network, now)
    if proposed.reopened:
        messages.info(request, f"A veto had shut {proposed.reopened}, so the admin has cleared it.")
    skipping.wait_until_caught_up(network, now)
    if change := Change.objects.filter(proposal=row_id(len(network.sets), proposed.number)).first():
        messages.success(
            request, "The judge adopted this change, and it is queued. As the guardian you can veto it."
        )
        return redirect(change)
    return redirect(f"/proposals/{proposed.number}/")


@require_safe
@practice_only
def mail(request: HttpRequest, network: Network) -> HttpResponse:
    """With a mail server, mail goes to real people, and its links are theirs alone."""
    if settings.EMAIL_HOST:
        raise Http404("This portal has a mail server, so its mail is not shown here.")
    sent = AlertDelivery.objects.filter(channel=Medium.EMAIL, sent_at__isnull=False).order_by("-id")
    latest = sent.select_related("subscription").prefetch_related("notices")[:MAILS_SHOWN]
    return render(request, "practice/mail.html", {"mails": [Message.of(delivery) for delivery in latest]})
