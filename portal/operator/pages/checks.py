"""A semantic check's results."""

import json

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from decisions.advice.datasets.semantic.summaries import all_results, summarise
from decisions.models import DatasetAudit
from portal.operator.models import Errand
from portal.operator.pages.runs import begin
from portal.pages.paging import paginate


def check(request: HttpRequest, number: int) -> HttpResponse:
    audit = get_object_or_404(DatasetAudit.objects.select_related("version__dataset"), id=number)
    if request.method == "POST":
        given = {key: audit.contract[key] for key in ("questions", "policy")}
        return redirect(begin(Errand.Kind.SEMANTIC, audit.version, given))
    summary = summarise(audit)
    tallies = summary.as_json()["questions"]
    context = {
        "version": audit.version,
        "summary": summary,
        "questions": [{**question, **tallies[question["name"]]} for question in audit.contract["questions"]],
        "page": paginate(request, audit.batches.all(), order=("id",), size=10),
    }
    return render(request, "operator/check.html", context)


def results(request: HttpRequest, number: int) -> StreamingHttpResponse:
    lines = (json.dumps(result) + "\n" for result in all_results(get_object_or_404(DatasetAudit, id=number)))
    headers = {"Content-Disposition": f'attachment; filename="check-{number}.jsonl"'}
    return StreamingHttpResponse(lines, content_type="application/jsonl", headers=headers)
