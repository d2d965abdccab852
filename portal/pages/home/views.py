from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from governance.models import Change, Decision
from portal.pages.changes.stories import change_stories
from portal.pages.context import cursor_of
from portal.pages.decisions.stories import decision_stories
from portal.pages.home.totals import network_totals

ROWS = 5


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    now = cursor_of(request).now
    pending = list(Change.objects.filter(Change.pending(now)).order_by("eta")[: ROWS + 1])
    ended = list(Change.objects.exclude(Change.pending(now)).order_by("-id")[:ROWS])
    changes = change_stories((pending + ended)[:ROWS], now)
    latest = decision_stories(list(Decision.objects.order_by("-id")[: ROWS + 1]))
    context = {
        "totals": network_totals(),
        "changes": changes,
        "waiting": len(pending),
        "rows": ROWS,
        "newest": next(iter(latest), None),
        "latest": latest[1:],
    }
    return render(request, "home/home.html", context)
