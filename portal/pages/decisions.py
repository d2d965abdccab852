"""Decisions, the judges' quality and the review queue."""

from typing import Any

from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from decisions.advice.quality.reports import published
from decisions.canonical import UnreadableRecord
from decisions.records.reader import read_record
from governance.advice import bands, recurring
from governance.advice.figures import judge_figures
from governance.archive.records import MAX_SHOWN_BYTES, ServedRecord, visible_record
from governance.archive.visibility import may_see
from governance.chain.network import current_network
from governance.models import AdviceJob, Decision, Record
from governance.models.decisions import Kind
from portal.accounts.sign_in import viewer_of
from portal.presenters.changes import present_change
from portal.presenters.decisions import present_decision, present_decisions
from portal.presenters.filters import DecisionFilter
from portal.presenters.network import version_at
from portal.presenters.records import answer_of, attempts_of, parts_of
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
    presented, served = present_decision(decision), visible_record(decision.payload_hash, viewer_of(request))
    task = decision.task if decision.kind != Kind.HIRE else None
    explorer = current_network().explorer.rstrip("/")
    context = {
        "decision": decision,
        "presented": presented,
        "served": served,
        "is_private": bool(task and not may_see(task, cursor=cursor_of(request))),
        "held_in_part": Record.objects.filter(payload_hash=decision.payload_hash, withheld=True).exists(),
        "attempts": attempts_of(presented.ask),
        "queued": presented.change and present_change(presented.change, cursor_of(request).now),
        "in_force": version_at(decision.recorded_at),
        "transaction_url": explorer and f"{explorer}/tx/{decision.event.transaction_hash}",
        # Any other kind of URI could hold the record itself, and so work that is withheld.
        "published_at": decision.payload_uri if decision.payload_uri.startswith("http") else "",
    }
    return render(request, "decisions/decision.html", context | (_opened(decision, served) if served else {}))


def _opened(decision: Decision, served: ServedRecord) -> dict[str, Any]:
    if len(served.body) > MAX_SHOWN_BYTES:
        return {"unreadable": "The record is too large to show here."}
    try:
        record = read_record(served.body)
    except UnreadableRecord as error:
        return {"unreadable": str(error)}
    if record.topic is None:
        return {"unreadable": "The record does not say which question it answers."}
    return {
        "record": record,
        "answer": answer_of(decision, record),
        "parts": parts_of(record, withheld=served.withheld),
        # In a template, a key named "items" would be taken for the method.
        "excluded": list(record.excluded.items()),
        "raw_answer": {
            name: value for name, value in record.fields.items() if name not in ("request", "question")
        },
    }


@require_safe
def quality_page(request: HttpRequest) -> HttpResponse:
    page = paginate(request, published(), size=10)
    return render(request, "advice/quality.html", {"figures": judge_figures(), "page": page})


@require_safe
def report_page(request: HttpRequest, number: int) -> HttpResponse:
    return render(request, "advice/report.html", {"report": get_object_or_404(published(), id=number)})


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
