"""The home page, tasks, workers and search."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from governance.archive.results import visible_result
from governance.models import Change, Decision, Task
from governance.models.changes import current_pending
from governance.models.fields import LAST_TIME
from governance.models.workers import BY_AGE
from portal.accounts.sign_in import viewer_of
from portal.presenters.changes import present_changes
from portal.presenters.decisions import present_decisions
from portal.presenters.filters import TaskFilter, WorkerFilter
from portal.presenters.launch import still_needed
from portal.presenters.network import network_totals
from portal.presenters.search import Found, QueryError, search
from portal.presenters.task_state import task_rows
from portal.presenters.tasks import present_task
from portal.presenters.workers import badge_of, directory, find_workers, parse_model, present_worker
from portal.web.context import cursor_of
from portal.web.lookup import missing, row_or_404
from portal.web.paging import paginate

ROWS = 5


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    cursor = cursor_of(request)
    now = cursor.now
    if cursor.progress:
        pending, ended = sorted(current_pending(now), key=lambda change: change.eta), []
    else:
        pending = list(Change.objects.pending(now).order_by("eta")[: ROWS + 1])
        ended = list(Change.objects.ended(now).order_by("-id")[:ROWS])
    changes = present_changes((pending + ended)[:ROWS], now)
    latest = present_decisions(list(Decision.objects.order_by("-id")[: ROWS + 1]))
    context = {
        "totals": network_totals(),
        "needs": still_needed(cursor),
        "changes": changes,
        "waiting": len(pending),
        "rows": ROWS,
        "newest": next(iter(latest), None),
        "latest": latest[1:],
    }
    return render(request, "home/home.html", context)


@require_safe
def task_list(request: HttpRequest) -> HttpResponse:
    filters = TaskFilter(request.GET)
    page = paginate(request, filters.qs)
    return render(
        request,
        "tasks/list.html",
        {"filters": filters, "page": page, "rows": task_rows(page, cursor_of(request).now)},
    )


@require_safe
def task_page(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    task, viewer = row_or_404(Task, number, board), viewer_of(request)
    context = {"task": task, "presented": present_task(task, viewer, cursor_of(request))}
    response = render(request, "tasks/task.html", context)
    if viewer:
        add_never_cache_headers(response)
    return response


@require_safe
@never_cache
def download(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    text = visible_result(row_or_404(Task, number, board), viewer_of(request))
    if text is None:
        raise missing("Work that you may see", "This task has no work that you may see.")
    disposition = content_disposition_header(as_attachment=True, filename=f"task-{number}-result.txt") or ""
    return HttpResponse(text, "text/plain; charset=utf-8", headers={"Content-Disposition": disposition})


@require_safe
def worker_list(request: HttpRequest) -> HttpResponse:
    filters = WorkerFilter(request.GET, directory())
    page = paginate(request, filters.qs, BY_AGE)
    rows = [(worker, *badge_of(worker)) for worker in page]
    return render(request, "workers/list.html", {"filters": filters, "page": page, "rows": rows})


@require_safe
def worker_page(request: HttpRequest, name: str) -> HttpResponse:
    if not (rows := find_workers(parse_model(name.lower()))):
        raise missing("This worker", "No worker has staked from this address.")
    page = paginate(request, Task.objects.filter(model=rows[0].model), size=10)
    presented = present_worker(rows, cursor_of(request).now)
    context = {
        "worker": presented.worker,
        "presented": presented,
        "page": page,
        "rows": task_rows(page, cursor_of(request).now),
    }
    return render(request, "workers/worker.html", context)


class PlaceForm(forms.Form):
    before = forms.IntegerField(min_value=0, max_value=LAST_TIME)


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    query, place = request.GET.get("q", "").strip(), PlaceForm(request.GET)
    before = place.cleaned_data["before"] if place.is_valid() else None
    try:
        found, problem = search(query, before), ""
    except QueryError as error:
        found, problem = Found(), str(error)
    if found.exact and len(found.hits) == 1 and before is None and found.older is None:
        return redirect(found.hits[0].url)
    context = {"query": query, "found": found, "problem": problem, "continued": before is not None}
    return render(request, "search/results.html", context)
