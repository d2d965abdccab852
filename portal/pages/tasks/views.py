from collections.abc import Iterable

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from governance.archive.results import visible_result
from governance.models import Task
from portal.accounts.viewer import viewer_of
from portal.pages.context import cursor_of
from portal.pages.lookup import row_or_404
from portal.pages.paging import paginate
from portal.pages.tasks.filters import TaskFilter
from portal.pages.tasks.report import report_on
from portal.pages.tasks.standing import Standing, standing_of


def task_rows(request: HttpRequest, tasks: Iterable[Task]) -> list[tuple[Task, Standing]]:
    """For `tasks/table.html`."""
    now = cursor_of(request).now
    return [(task, standing_of(task, now)) for task in tasks]


@require_safe
def task_list(request: HttpRequest) -> HttpResponse:
    filters = TaskFilter(request.GET)
    page = paginate(request, filters.qs)
    return render(
        request, "tasks/list.html", {"filters": filters, "page": page, "rows": task_rows(request, page)}
    )


@require_safe
def task_page(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    task, viewer = row_or_404(Task, number, board), viewer_of(request)
    context = {"task": task, "report": report_on(task, viewer, cursor_of(request))}
    response = render(request, "tasks/task.html", context)
    if viewer:
        add_never_cache_headers(response)
    return response


@require_safe
@never_cache
def download(request: HttpRequest, number: int, board: str | None = None) -> HttpResponse:
    text = visible_result(row_or_404(Task, number, board), viewer_of(request))
    if text is None:
        raise Http404("This task has no work that you may see.")
    disposition = content_disposition_header(as_attachment=True, filename=f"task-{number}-result.txt") or ""
    return HttpResponse(text, "text/plain; charset=utf-8", headers={"Content-Disposition": disposition})
