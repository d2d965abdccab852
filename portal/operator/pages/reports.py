from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from decisions.advice.evaluators.quality.reports import misjudged, publish, unpublish
from decisions.advice.evaluators.rubric import Refused
from decisions.models.evaluators import Report
from portal.pages.paging import paginate

MISTAKES_SHOWN = 100


def reports(request: HttpRequest) -> HttpResponse:
    return render(
        request, "operator/reports.html", {"page": paginate(request, Report.objects.defer("cases"))}
    )


def report(request: HttpRequest, number: int) -> HttpResponse:
    report = get_object_or_404(Report, id=number)
    if request.method == "POST":
        try:
            (publish if "publish" in request.POST else unpublish)(report)
        except Refused as refused:
            messages.error(request, str(refused))
        return redirect("operator-report", number)
    mistakes = list(misjudged(report))
    context = {"report": report, "mistakes": mistakes[:MISTAKES_SHOWN], "mistake_count": len(mistakes)}
    return render(request, "operator/report.html", context)
