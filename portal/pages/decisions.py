"""Decisions, the judges' quality and the review queue."""

from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from decisions.models.evaluators import Report
from governance.advice import bands, recurring
from governance.archive.visibility import may_see
from governance.chain.network import current_network
from governance.models import AdviceJob, Decision, Record
from governance.models.decisions import Kind
from portal.accounts.sign_in import viewer_of
from portal.presenters.changes import present_change
from portal.presenters.decisions import present_decisions
from portal.presenters.filters import DecisionFilter
from portal.presenters.quality import present_quality
from portal.presenters.records import present_in_full
from portal.web.context import cursor_of
from portal.web.lookup import row_or_404
from portal.web.paging import paginate


@require_safe
def decision_list(request: HttpRequest) -> HttpResponse:
    filters = DecisionFilter(request.GET, Decision.objects.all())
    page = paginate(request, filters.qs)
    context = {"filters": filters, "page": page, "rows": present_decisions(page.items)}
    return render(request, "decisions/list.html", context)


@require_safe
@cache_control(private=True, no_cache=True)
# The check in the browser reads the chain from a node of the reader's choice.
@csp_update({"connect-src": ["http:", "https:"]})  # type: ignore[arg-type]
def decision_page(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    decision = row_or_404(Decision, number, board)
    presented = present_in_full(decision, viewer_of(request))
    opened = None if presented.unreadable else presented.opened
    task = decision.task if decision.kind != Kind.HIRE else None
    explorer = current_network().explorer.rstrip("/")
    context = {
        "decision": decision,
        "presented": presented,
        "served": presented.served,
        "opened": opened,
        "record": opened and opened.record,
        "answer": opened and presented.answer,
        "is_private": bool(task and not may_see(task, cursor=cursor_of(request))),
        "held_in_part": Record.objects.filter(payload_hash=decision.payload_hash, withheld=True).exists(),
        "attempts": presented.attempts,
        "queued": presented.change and present_change(presented.change, cursor_of(request).now),
        "in_force": presented.constitution,
        "transaction_url": explorer and f"{explorer}/tx/{presented.transaction_hash}",
        # Any other kind of URI could hold the record itself, and so work that is withheld.
        "published_at": decision.payload_uri if decision.payload_uri.startswith("http") else "",
    }
    return render(request, "decisions/decision.html", context)


@require_safe
def quality_page(request: HttpRequest) -> HttpResponse:
    page = paginate(request, Report.objects.published(), size=10)
    return render(request, "advice/quality.html", {"presented": present_quality(), "page": page})


@require_safe
def report_page(request: HttpRequest, number: int) -> HttpResponse:
    return render(
        request, "advice/report.html", {"report": get_object_or_404(Report.objects.published(), id=number)}
    )


@require_safe
def review_page(request: HttpRequest) -> HttpResponse:
    cursor = cursor_of(request)
    page = paginate(request, bands.open_to_dispute(cursor), order=("weakness", "id"))
    context = {
        "page": page,
        "rows": bands.bands_of(page.items, cursor),
        "on": recurring.is_on(AdviceJob.Name.BANDS),
    }
    return render(request, "advice/review.html", context)
