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
from portal.operator.models import Errand


def begin(kind: Errand.Kind, subject: Snapshot | DatasetVersion, given: object = None) -> Errand:
    errand = errands.start(kind, subject, given)
    _wake_a_worker()
    return errand


def _wake_a_worker() -> None:
    # With the broker down, the run waits for the first tick after it is back.
    with suppress(OperationalError):
        jobs.run_errands.apply_async(expires=60, retry=False)


def run(request: HttpRequest, number: int) -> HttpResponse:
    errand = get_object_or_404(Errand, id=number)
    if request.method == "POST":
        if "resume" in request.POST:
            errands.resume(errand)
            _wake_a_worker()
        else:
            errands.stop(errand)
        return redirect(errand)
    if errand.state == Errand.State.DONE and (url := _page_of_result(errand)):
        return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
    return render(request, "operator/run.html", {"run": errand, "result": errand.result})


def _page_of_result(errand: Errand) -> str:
    if errand.kind == Errand.Kind.SCORE:
        return reverse("operator-score", args=[errand.result["score"]])
    if errand.kind == Errand.Kind.SEMANTIC:
        return reverse("operator-check", args=[errand.result["audit"]])
    if errand.kind == Errand.Kind.CHAT and errand.version:
        return reverse("operator-dataset", args=[errand.version.dataset.name]) + "#chat"
    return ""
