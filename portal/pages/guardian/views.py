"""The guardian's desk. It is drawn from the database alone, so it stays quick while the node is down."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from governance.chain.network import current_network
from governance.chain.rpc import NodeError, current_node
from governance.guardian.desk import accept as accept_change
from governance.guardian.desk import at_risk, most_urgent_first, pending_change, shut_functions
from governance.guardian.veto import Seat
from governance.models import Change, Settings
from portal.accounts.sign_in import viewer_of
from portal.web.context import cursor_of
from portal.web.lookup import row_or_404

# Past these, changes get a line each, and then only a count.
IN_FULL, LISTED = 12, 200


@never_cache
@require_safe
def desk(request: HttpRequest) -> HttpResponse:
    network, settings = current_network(), Settings.of()
    entries = most_urgent_first(cursor_of(request).now)
    unread = [entry for entry in entries if entry.needs_attention]
    context = {
        "count": len(entries),
        "in_full": entries[:IN_FULL],
        "in_brief": entries[IN_FULL:LISTED],
        "unlisted": len(entries[LISTED:]),
        "unread": unread,
        "breaching": [entry for entry in unread if entry.review.breaches],
        "soonest": min(unread, key=lambda entry: entry.change.eta, default=None),
        "shut": shut_functions(entries),
        "seat": Seat.from_settings(network.active, settings),
        "settings": settings,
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
    entry = pending_change(change, cursor_of(request).now)
    if entry is None or entry.turn != request.POST.get("turn"):
        messages.warning(request, f"{change} is no longer as it was shown, so it was not accepted.")
        return redirect(change)
    try:
        if not accept_change(entry, viewer, current_node()):
            raise refusal
    except NodeError as error:
        messages.error(request, f"{change} was not accepted, as the Safe's owners could not be read. {error}")
    else:
        messages.success(
            request, f"{change} is accepted, and sends no more reminders. It can still be vetoed."
        )
    return redirect("guardian")
