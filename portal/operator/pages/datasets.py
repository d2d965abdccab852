from typing import Any

from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from decisions.advice.datasets import house, versions
from decisions.advice.datasets.agent import conversation
from decisions.advice.datasets.deleting import delete_dataset
from decisions.advice.datasets.errors import DatasetError
from decisions.advice.datasets.files import Row, read_rows
from decisions.advice.datasets.inspection import clipped
from decisions.advice.datasets.semantic.contract import parse_contract
from decisions.advice.datasets.semantic.summaries import recent_summaries
from decisions.models import DatasetVersion
from portal.operator.models import Errand
from portal.operator.pages.dataset_forms import ChatForm, ContextForm, ExactForm, ImportForm, SemanticForm
from portal.operator.pages.runs import begin
from portal.pages.paging import paginate

COLUMNS_SHOWN = 5
VERSIONS_LISTED = 20
TURNS_SHOWN = 20


def datasets(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        file, name, sheet = (form.cleaned_data[field] for field in ("file", "name", "sheet"))
        try:
            imported = versions.import_rows(
                read_rows(file.file, file.name, sheet=sheet), file.name, name=name
            )
        except DatasetError as error:
            form.add_error(None, f"{error} Nothing was stored.")
        else:
            version = imported.version
            stored = (
                f"Stored {version.row_count:,} row{pluralize(version.row_count)} as version {version.number}."
            )
            same = f"Version {version.number} already holds exactly these rows."
            messages.success(request, stored if imported.created else same)
            return redirect("operator-dataset", version.dataset.name)
    page = paginate(request, versions.newest_versions())
    return render(request, "operator/datasets.html", {"form": form, "page": page})


def _version_or_404(request: HttpRequest, name: str) -> DatasetVersion:
    number = request.GET.get("version")
    try:
        return versions.find_version(name, int(number) if number else None)
    except ValueError:
        raise Http404 from None


def dataset(request: HttpRequest, name: str) -> HttpResponse:
    version, action = _version_or_404(request, name), request.POST.get("action", "")
    sent = {action: request.POST}
    forms: dict[str, Form] = {
        "exact": ExactForm(sent.get("exact"), version),
        "semantic": SemanticForm(sent.get("semantic"), version),
        "chat": ChatForm(sent.get("chat")),
        "context": ContextForm(sent.get("context"), initial={"context": version.dataset.context}),
    }
    if action in forms and forms[action].is_valid():
        try:
            return _submit(request, version, forms[action])
        except DatasetError as error:
            forms[action].add_error(None, str(error))
    elif response := _press(request, version, action):
        return response
    return render(request, "operator/dataset.html", {**_context(version), "forms": forms})


def _submit(request: HttpRequest, version: DatasetVersion, form: Form) -> HttpResponse:
    if isinstance(form, ExactForm):
        return redirect(begin(Errand.Kind.EXACT, version, form.cleaned_data))
    if isinstance(form, SemanticForm):
        parse_contract(version, form.questions())
        return redirect(begin(Errand.Kind.SEMANTIC, version, {"questions": form.questions()}))
    if isinstance(form, ChatForm):
        begin(Errand.Kind.CHAT, version, form.cleaned_data["message"])
        return redirect(f"{request.get_full_path()}#chat")
    versions.set_context(version.dataset, form.cleaned_data["context"])
    messages.success(request, "Saved.")
    return redirect(request.get_full_path())


def _press(request: HttpRequest, version: DatasetVersion, button: str) -> HttpResponse | None:
    if button == "supply":
        return redirect(begin(Errand.Kind.HOUSE, version))
    if button == "stop-supplying":
        house.stop_supplying(version)
        messages.success(request, "It is no longer a source of house tasks.")
        return redirect(request.get_full_path())
    if button == "delete":
        delete_dataset(version.dataset)
        messages.success(request, f"Deleted {version.dataset.name}.")
        return redirect("operator-datasets")
    return None


def _context(version: DatasetVersion) -> dict[str, Any]:
    listed = list(versions.versions_of(version.dataset)[:VERSIONS_LISTED])
    runs = version.errands.order_by("-id")
    return {
        # Read first, so that a run which ends meanwhile still gets one more refresh.
        "busy": runs.filter(state=Errand.State.OPEN).exists(),
        "version": version,
        "dataset": version.dataset,
        "versions": listed,
        "is_newest": version == listed[0],
        "has_house_columns": {"brief", "answer_key"} <= set(version.columns),
        "summaries": recent_summaries(version),
        "runs": runs.exclude(kind=Errand.Kind.CHAT)[:5],
        "turns": conversation(version.dataset, TURNS_SHOWN),
        "unanswered": _unanswered(list(runs.filter(kind=Errand.Kind.CHAT)[:TURNS_SHOWN])),
    }


def _unanswered(latest: list[Errand]) -> list[Errand]:
    """The messages that wait for the agent, and the last one if its run was stopped."""
    stopped = [run for run in latest[:1] if run.state == Errand.State.STOPPED]
    return [run for run in reversed(latest) if run.is_open] + stopped


def rows(request: HttpRequest, name: str) -> HttpResponse:
    version = _version_or_404(request, name)
    page = paginate(request, version.rows.all(), order=("source_row",))
    columns = version.columns[:COLUMNS_SHOWN]
    listed = [Row(stored.source_row, stored.values) for stored in page]
    context = {
        "version": version,
        "columns": columns,
        "rows": [(row.source_row, [(name, clipped(row.text(name))) for name in columns]) for row in listed],
        "page": page,
    }
    if "row" in request.GET:
        context["whole"] = _whole_row(version, request.GET["row"])
    return render(request, "operator/rows.html", context)


def _whole_row(version: DatasetVersion, typed: str) -> dict[str, Any]:
    try:
        stored = version.rows.filter(source_row=int(typed)).first()
    except ValueError:
        stored = None
    if stored is None:
        raise Http404
    row = Row(stored.source_row, stored.values)
    return {"number": row.source_row, "cells": [(column, row.text(column)) for column in row.values]}
