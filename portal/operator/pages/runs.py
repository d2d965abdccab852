"""Starting a long run, and following it."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect
from kombu.exceptions import OperationalError

from decisions.models import DatasetVersion
from decisions.models.evaluators import Snapshot
from portal.operator import errands, jobs
from portal.operator.models import OperatorRun


def begin(kind: OperatorRun.Kind, subject: Snapshot | DatasetVersion, given: object = None) -> OperatorRun:
    errand = errands.start(kind, subject, given)
    _wake_a_worker()
    return errand


def _wake_a_worker() -> None:
    # With the broker down, the run waits for the first tick after it is back.
    with suppress(OperationalError):
        jobs.run_errands.apply_async(expires=60, retry=False)


def run(request: HttpRequest, number: int) -> HttpResponse:
    errand = get_object_or_404(OperatorRun, id=number)
    if request.method == "POST":
        if "resume" in request.POST:
            errands.resume(errand)
            _wake_a_worker()
        else:
            errands.stop(errand)
        return redirect(errand)
    if errand.state == OperatorRun.State.DONE and (url := _page_of_result(errand)):
        return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
    return render(request, "operator/run.html", {"run": errand, "result": errand.result})


def _page_of_result(errand: OperatorRun) -> str:
    if errand.kind == OperatorRun.Kind.SCORE:
        return reverse("operator-score", args=[errand.result["score"]])
    if errand.kind == OperatorRun.Kind.SEMANTIC:
        return reverse("operator-check", args=[errand.result["audit"]])
    if errand.kind == OperatorRun.Kind.CHAT and errand.version:
        return reverse("operator-dataset", args=[errand.version.dataset.name]) + "#chat"
    return ""
