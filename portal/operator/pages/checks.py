"""The pages for a dataset's semantic checks, and the lists of all its checks and runs."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from decisions.advice.datasets.agent import clipped
from decisions.advice.datasets.questions import Mark
from decisions.advice.datasets.semantic import all_results, summarise
from decisions.advice.tables.rows import Row
from decisions.models import AuditBatch, DatasetAudit
from portal.api.spreadsheets import download
from portal.operator.models import OperatorRun
from portal.operator.pages.datasets import version_or_404
from portal.operator.pages.runs import begin
from portal.web.paging import paginate

VIEWS = {"failed": "Failed", "unknown": "Unknown", "all": "Every batch"}
MARKS_SHOWN = {"failed": [Mark.FAIL], "unknown": [Mark.UNKNOWN], "all": [Mark.FAIL, Mark.UNKNOWN]}


def every_check(request: HttpRequest, name: str) -> HttpResponse:
    version = version_or_404(request, name)
    page = paginate(request, version.audits.all())
    context = {"heading": "Semantic checks", "summaries": [summarise(audit) for audit in page]}
    return render(request, "operator/history.html", {**context, "version": version, "page": page})


def every_run(request: HttpRequest, name: str) -> HttpResponse:
    version = version_or_404(request, name)
    page = paginate(request, version.runs.exclude(kind=OperatorRun.Kind.CHAT))
    context = {"heading": "Runs", "runs": page}
    return render(request, "operator/history.html", {**context, "version": version, "page": page})


def check(request: HttpRequest, number: int) -> HttpResponse:
    """A check's totals and its batches. It opens on the failures, if there are any."""
    audit = get_object_or_404(DatasetAudit.objects.select_related("version__dataset"), id=number)
    if request.method == "POST":
        given = {key: audit.contract[key] for key in ("questions", "policy")}
        return redirect(begin(OperatorRun.Kind.SEMANTIC, audit.version, given))
    summary = summarise(audit)
    tallies = summary.as_json()["questions"]
    if (view := request.GET.get("show", "")) not in VIEWS:
        view = "failed" if any(tally.failed for tally in summary.questions.values()) else "all"
    batches = audit.batches.all() if view == "all" else audit.batches.filter(**{f"{view}__gt": 0})
    page = paginate(request, batches, order=("id",), size=10)
    context = {
        "version": audit.version,
        "summary": summary,
        "questions": [{**question, **tallies[question["name"]]} for question in audit.contract["questions"]],
        "views": VIEWS,
        "view": view,
        "page": page,
        "batches": [(batch, _results_with_text(audit, batch, MARKS_SHOWN[view])) for batch in page],
    }
    return render(request, "operator/check.html", context)


def _results_with_text(audit: DatasetAudit, batch: AuditBatch, marks: list[Mark]) -> list[dict[str, Any]]:
    """The batch's results that have these marks, each with the `cells` that the judge was shown."""
    question = next(each for each in audit.contract["questions"] if each["name"] == batch.question)
    columns = [*question["evidence_columns"], *question["answer_columns"]]
    results = {result["source_row"]: result for result in batch.results if result["mark"] in marks}
    stored = audit.version.rows.filter(source_row__in=results).order_by("source_row")
    rows = [Row(each.source_row, each.values) for each in stored]
    return [
        {**results[row.source_row], "cells": [(column, clipped(row.text(column))) for column in columns]}
        for row in rows
    ]


def results(request: HttpRequest, number: int) -> StreamingHttpResponse:
    lines = (json.dumps(result) + "\n" for result in all_results(get_object_or_404(DatasetAudit, id=number)))
    return download(lines, "application/jsonl", f"check-{number}.jsonl")
