"""The pages for datasets and their rows."""

from typing import Any

from django import forms
from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from decisions.advice.datasets import house, versions
from decisions.advice.datasets.agent import MAX_MESSAGE, clipped, conversation
from decisions.advice.datasets.questions import WORDING, CheckKind, define_check
from decisions.advice.datasets.semantic import recent_summaries
from decisions.advice.datasets.versions import MAX_CONTEXT, delete_dataset
from decisions.advice.errors import AdviceError
from decisions.advice.tables.rows import Row
from decisions.documents.brief import MAX_TEXT
from decisions.models import DatasetVersion
from decisions.text import reveal
from portal.operator.models import OperatorRun
from portal.operator.pages.evaluators import text_area
from portal.operator.pages.runs import begin
from portal.web.paging import paginate

COLUMNS_SHOWN = 5
VERSIONS_LISTED = 20
TURNS_SHOWN = 20


class ImportForm(forms.Form):
    file = forms.FileField(help_text="CSV, JSON Lines or xlsx, of at most 100 MB.")
    name = forms.CharField(
        required=False, help_text="By default the file's name. A name in use gets a new version."
    )
    sheet = forms.CharField(required=False, help_text="Only for a workbook with several sheets of data.")


class ContextForm(forms.Form):
    context = text_area(
        "What the data is for",
        "The judge is told this. Changing it starts checks afresh.",
        max_length=MAX_CONTEXT,
    )


class ChatForm(forms.Form):
    message = text_area("Message", rows=2, required=True, max_length=MAX_MESSAGE)


class _Columns(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple


class _VersionForm(forms.Form):
    def __init__(self, data: Any, version: DatasetVersion) -> None:
        super().__init__(data)
        for field in self.fields.values():
            if isinstance(field, _Columns):
                field.choices = [(column, reveal(column)) for column in version.columns]


class ExactForm(_VersionForm):
    columns = _Columns(required=False, help_text="With none ticked, all are checked.")
    max_length = forms.IntegerField(label="Longest value, in characters", initial=MAX_TEXT, min_value=1)


class SemanticForm(_VersionForm):
    kind = forms.ChoiceField(
        label="Check",
        required=False,
        initial=CheckKind.ANSWER_SUPPORT.value,
        widget=forms.RadioSelect,
        choices=[
            *((kind.value, f"{kind.replace('_', ' ').capitalize()}: {WORDING[kind]}") for kind in CheckKind),
            ("", "Only my own question"),
        ],
    )
    question = forms.CharField(
        label="Your own question", required=False, help_text="Optional. Yes or no, where yes is good."
    )
    evidence_columns = _Columns(help_text="What the judge relies on.")
    answer_columns = _Columns(required=False, help_text="What it tests. None of the evidence columns.")

    def questions(self) -> list[dict[str, Any]]:
        return [{**self.cleaned_data, "name": self.cleaned_data["kind"] or "question"}]


def datasets(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        file, name, sheet = (form.cleaned_data[field] for field in ("file", "name", "sheet"))
        try:
            imported = versions.import_file(file.file, file.name, name=name, sheet=sheet)
        except AdviceError as error:
            form.add_error(None, f"{error} Nothing was stored.")
        else:
            version = imported.version
            stored = (
                f"Stored {version.row_count:,} row{pluralize(version.row_count)} as version {version.number}."
            )
            same = f"Version {version.number} already holds exactly these rows."
            messages.success(request, stored if imported.created else same)
            for notice in imported.notices:
                messages.warning(request, notice)
            return redirect("operator-dataset", version.dataset.name)
    page = paginate(request, DatasetVersion.objects.newest_of_each())
    listed = [(version, house.supply_problem(version)) for version in page]
    return render(request, "operator/datasets.html", {"form": form, "page": page, "listed": listed})


def version_or_404(request: HttpRequest, name: str) -> DatasetVersion:
    number = request.GET.get("version")
    try:
        return versions.find_version(name, int(number) if number else None)
    except ValueError:
        raise Http404 from None


def dataset(request: HttpRequest, name: str) -> HttpResponse:
    version, action = version_or_404(request, name), request.POST.get("action", "")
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
        except AdviceError as error:
            forms[action].add_error(None, str(error))
    elif response := _press(request, version, action):
        return response
    return render(request, "operator/dataset.html", {**_context(version), "forms": forms})


def _submit(request: HttpRequest, version: DatasetVersion, form: Form) -> HttpResponse:
    if isinstance(form, ExactForm):
        return redirect(begin(OperatorRun.Kind.EXACT, version, form.cleaned_data))
    if isinstance(form, SemanticForm):
        define_check(version, form.questions())
        return redirect(begin(OperatorRun.Kind.SEMANTIC, version, {"questions": form.questions()}))
    if isinstance(form, ChatForm):
        begin(OperatorRun.Kind.CHAT, version, form.cleaned_data["message"])
        return redirect(f"{request.get_full_path()}#chat")
    versions.set_context(version.dataset, form.cleaned_data["context"])
    messages.success(request, "Saved.")
    return redirect(request.get_full_path())


def _press(request: HttpRequest, version: DatasetVersion, button: str) -> HttpResponse | None:
    if button == "supply":
        return redirect(begin(OperatorRun.Kind.HOUSE, version))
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
    listed = list(version.dataset.versions.imported()[:VERSIONS_LISTED])
    runs = version.runs.order_by("-id")
    return {
        # Read first, so that a run which ends meanwhile still gets one more refresh.
        "busy": runs.filter(state=OperatorRun.State.OPEN).exists(),
        "version": version,
        "dataset": version.dataset,
        "versions": listed,
        "is_newest": version == listed[0],
        "has_house_columns": {"brief", "answer_key"} <= set(version.columns),
        "supply_problem": house.supply_problem(listed[0]),
        "summaries": recent_summaries(version),
        "runs": runs.exclude(kind=OperatorRun.Kind.CHAT)[:5],
        "turns": conversation(version.dataset, TURNS_SHOWN),
        "unanswered": _unanswered(list(runs.filter(kind=OperatorRun.Kind.CHAT)[:TURNS_SHOWN])),
    }


def _unanswered(latest: list[OperatorRun]) -> list[OperatorRun]:
    """The messages that wait for the agent, and the last one if its run was stopped."""
    stopped = [run for run in latest[:1] if run.state == OperatorRun.State.STOPPED]
    return [run for run in reversed(latest) if run.is_open] + stopped


def rows(request: HttpRequest, name: str) -> HttpResponse:
    version = version_or_404(request, name)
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
