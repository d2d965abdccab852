from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from decisions.advice.quality.reports import published
from governance.advice import bands, chores
from governance.advice.figures import judge_figures
from governance.models import Chore
from portal.pages.context import cursor_of
from portal.pages.paging import paginate


@require_safe
def quality(request: HttpRequest) -> HttpResponse:
    page = paginate(request, published(), size=10)
    return render(request, "advice/quality.html", {"figures": judge_figures(), "page": page})


@require_safe
def report(request: HttpRequest, number: int) -> HttpResponse:
    return render(request, "advice/report.html", {"report": get_object_or_404(published(), id=number)})


@require_safe
def review(request: HttpRequest) -> HttpResponse:
    cursor = cursor_of(request)
    page = paginate(request, bands.open_to_dispute(cursor), order=("weakness", "id"))
    context = {"page": page, "rows": bands.bands_of(page.items, cursor), "on": chores.is_on(Chore.Name.BANDS)}
    return render(request, "advice/review.html", context)
