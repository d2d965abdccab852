"""Starting a long run, and following it."""

import json
from contextlib import suppress

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect
from kombu.exceptions import OperationalError

from decisions.batches import in_batches
from decisions.models import DatasetVersion
from decisions.models.evaluators import Snapshot
from portal.api.spreadsheets import download
from portal.operator import jobs, runs
from portal.operator.models import OperatorRun
from portal.web.paging import paginate


def begin(kind: OperatorRun.Kind, subject: Snapshot | DatasetVersion, given: object = None) -> OperatorRun:
    run = runs.start(kind, subject, given)
    _wake_a_worker()
    return run


def _wake_a_worker() -> None:
    # With the broker down, the run waits for the first tick after it is back.
    with suppress(OperationalError):
        jobs.do_open_runs.apply_async(expires=60, retry=False)


def run(request: HttpRequest, number: int) -> HttpResponse:
    run = get_object_or_404(OperatorRun, id=number)
    if request.method == "POST":
        if "resume" in request.POST:
            runs.resume(run)
            _wake_a_worker()
        else:
            runs.stop(run)
        return redirect(run)
    if run.state == OperatorRun.State.DONE and (url := _page_of_result(run)):
        return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
    context = {"run": run, "result": run.result, "page": paginate(request, run.findings.all(), ("id",), 100)}
    if run.state == OperatorRun.State.DONE:
        context["flagged"] = sum(run.result["counts"].values())
    return render(request, "operator/run.html", context)


def findings(request: HttpRequest, number: int) -> StreamingHttpResponse:
    found = in_batches(get_object_or_404(OperatorRun, id=number).findings.all())
    lines = (
        json.dumps({"source_row": each.source_row, "problem": each.problem, "detail": each.detail}) + "\n"
        for each in found
    )
    return download(lines, "application/jsonl", f"run-{number}.jsonl")


def _page_of_result(run: OperatorRun) -> str:
    if run.kind == OperatorRun.Kind.SCORE:
        return reverse("operator-score", args=[run.result["score"]])
    if run.kind == OperatorRun.Kind.SEMANTIC:
        return reverse("operator-check", args=[run.result["audit"]])
    if run.kind == OperatorRun.Kind.CHAT and run.version:
        return reverse("operator-dataset", args=[run.version.dataset.name]) + "#chat"
    return ""
