from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from governance.models import Task
from governance.models.workers import BY_AGE
from portal.pages.context import cursor_of
from portal.pages.paging import paginate
from portal.pages.tasks.views import task_rows
from portal.pages.workers.filters import WorkerFilter, directory
from portal.pages.workers.names import parse_model
from portal.pages.workers.profile import badge_of, find_workers, profile_of


@require_safe
def worker_list(request: HttpRequest) -> HttpResponse:
    filters = WorkerFilter(request.GET, directory())
    page = paginate(request, filters.qs, BY_AGE)
    rows = [(worker, *badge_of(worker)) for worker in page]
    return render(request, "workers/list.html", {"filters": filters, "page": page, "rows": rows})


@require_safe
def worker_page(request: HttpRequest, name: str) -> HttpResponse:
    if not (rows := find_workers(parse_model(name.lower()))):
        raise Http404("No worker has staked from this address.")
    page = paginate(request, Task.objects.filter(model=rows[0].model), size=10)
    profile = profile_of(rows, cursor_of(request).now)
    context = {"worker": profile.worker, "profile": profile, "page": page, "rows": task_rows(request, page)}
    return render(request, "workers/worker.html", context)
