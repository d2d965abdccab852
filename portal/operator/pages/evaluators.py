"""The pages for evaluators, scores and quality reports. Forms leave the rules to `decisions.advice`."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from decisions.advice.cascade.answers import Backend, Policy
from decisions.advice.errors import InvalidField
from decisions.advice.evaluators.rubrics import KINDS_WITH_ITEMS, Kind, ScoringSample, upsert_evaluator
from decisions.advice.quality.reports import misjudged, publish, unpublish
from decisions.jev.basis_points import from_bps, parse_bps
from decisions.models.evaluators import Evaluator, Report, Score, Snapshot
from portal.operator.models import OperatorRun
from portal.operator.pages.runs import begin
from portal.web.paging import paginate

ENGINES = [(Backend.GENERATIVE.value, "Generative"), (Backend.JEV.value, "Jev, with generative fallback")]

MISTAKES_SHOWN = 100


def text_area(label: str, help_text: str = "", *, rows: int = 3, **options: Any) -> forms.CharField:
    options.setdefault("required", False)
    return forms.CharField(label=label, help_text=help_text, widget=forms.Textarea({"rows": rows}), **options)


class ShareField(forms.CharField):
    def clean(self, value: Any) -> float:
        try:
            return from_bps(parse_bps(super().clean(value)))
        except ValueError:
            raise forms.ValidationError("Give a number from 0 to 1, or a percentage such as 90%.") from None


def _show(form: forms.Form, refused: InvalidField) -> None:
    field = refused.field.rpartition(".")[2]
    form.add_error(field if field in form.fields else None, str(refused))


class EvaluatorForm(forms.Form):
    name = forms.CharField(max_length=64, help_text="Letters, digits, hyphens or underscores.")
    kind = forms.ChoiceField(choices=Kind.choices, help_text="It cannot be changed later.")
    items = text_area("Checks or steps", "One on each line. For checklists and behaviour steps only.", rows=6)
    instructions = text_area(
        "Instructions", "Optional. Added to every question. Grounding takes none.", rows=2
    )
    pass_mark = ShareField(initial=1, help_text="The share of items that must pass, from 0 to 1.")
    backend = forms.ChoiceField(
        label="Decision engine",
        choices=[("", "The default: Jev for grounding, otherwise generative"), *ENGINES],
        required=False,
        help_text="Choose Jev once you have compared the two on labelled examples of this rubric.",
    )
    min_confidence = ShareField(
        label="Minimum confidence",
        initial=from_bps(Policy.min_confidence_bps),
        help_text="From 0 to 1. Below it, a question goes on to the generative judge.",
    )
    model = forms.CharField(label="Jev release", initial=lambda: Policy().release, help_text="A pinned one.")

    def __init__(self, data: Any = None, *, evaluator: Evaluator | None = None) -> None:
        super().__init__(data)
        self.evaluator = evaluator
        if evaluator is None:
            return
        config = evaluator.snapshot.config
        self.initial = {**config, **config["decision"], "items": "\n".join(config["items"])}
        self.fields["backend"].choices = ENGINES  # type: ignore[attr-defined]
        self.fields["items"].help_text = "One on each line."
        unused = ["name", "kind"]
        unused += ["items"] * (evaluator.kind not in KINDS_WITH_ITEMS)
        unused += ["instructions"] * (evaluator.kind == Kind.GROUNDING)
        for name in unused:
            del self.fields[name]

    def clean_name(self) -> str:
        name = "-".join(self.cleaned_data["name"].lower().split())
        if Evaluator.objects.filter(name=name).exists():
            raise forms.ValidationError("An evaluator has this name already.")
        return name

    def save(self) -> Snapshot | None:
        """None if it was refused, and the form then says why."""
        if not self.is_valid():
            return None
        given = self.cleaned_data
        config: dict[str, Any] = {key: given[key] for key in ("instructions", "pass_mark") if key in given}
        # An item saved through the API may hold a line break, which reading the box back would split.
        if "items" in given and given["items"].splitlines() != self.initial.get("items", "").splitlines():
            config["items"] = given["items"].splitlines()
        policy = {key: given[key] for key in ("backend", "min_confidence", "model") if given[key] != ""}
        name = self.evaluator.name if self.evaluator else given["name"]
        try:
            return upsert_evaluator(
                {"name": name, "kind": given.get("kind"), "config": config, "decision_policy": policy}
            )
        except InvalidField as refused:
            _show(self, refused)
            return None


class SampleForm(forms.Form):
    input = text_area("Input", "What was asked.", rows=2)
    output = text_area("Output", "What is to be judged.", rows=4)
    evidence = text_area("Evidence", "What the output should rest on.", rows=2)
    trace = text_area("Trace", "The agent's tool calls and their results.", rows=2)
    claims = text_area(
        "Claims", "Optional, one on each line. Otherwise the generative judge lists them.", rows=2
    )

    def __init__(self, data: Any = None, *, evaluator: Evaluator) -> None:
        super().__init__(data)
        self.kind = Kind(evaluator.kind)
        if self.kind in KINDS_WITH_ITEMS:
            del self.fields["claims"]

    def sample(self) -> dict[str, Any] | None:
        """None if it was refused, and the form then says why."""
        if not self.is_valid():
            return None
        # A browser sends CRLF, which would give the same sample another identity than it has by the API.
        sample = {name: text.replace("\r\n", "\n") for name, text in self.cleaned_data.items() if text}
        if "claims" in sample:
            sample["claims"] = sample["claims"].splitlines()
        try:
            ScoringSample.read(self.kind, sample)
        except InvalidField as refused:
            _show(self, refused)
            return None
        return sample


def evaluators(request: HttpRequest) -> HttpResponse:
    return render(
        request, "operator/evaluators.html", {"page": paginate(request, Snapshot.objects.current())}
    )


def new_evaluator(request: HttpRequest) -> HttpResponse:
    form = EvaluatorForm(request.POST or None)
    if snapshot := form.save():
        messages.success(request, "Saved. Try it on a sample.")
        return redirect("operator-evaluator", snapshot.evaluator.name)
    return render(request, "operator/new_evaluator.html", {"form": form})


def evaluator(request: HttpRequest, name: str) -> HttpResponse:
    evaluator = get_object_or_404(Evaluator, name=name)
    # The rubric and the sample are sent together, so that neither button loses the other's text.
    running = "run" in request.POST
    form = EvaluatorForm(request.POST or None, evaluator=evaluator)
    sample_form = SampleForm(request.POST if running else None, evaluator=evaluator)
    sample_form.initial = request.POST.dict()
    if snapshot := form.save():
        if snapshot.version != evaluator.version:
            messages.success(request, f"Saved as version {snapshot.version}.")
        elif not running:
            messages.success(request, "Nothing changed.")
        if sample := sample_form.sample():
            return redirect(begin(OperatorRun.Kind.SCORE, snapshot, sample))
        evaluator = snapshot.evaluator
    scores = Score.objects.filter(snapshot__evaluator=evaluator).select_related("snapshot").defer("sample")
    context = {"evaluator": evaluator, "form": form, "sample_form": sample_form}
    return render(request, "operator/evaluator.html", {**context, "page": paginate(request, scores, size=10)})


def score(request: HttpRequest, number: int) -> HttpResponse:
    score = get_object_or_404(Score.objects.select_related("snapshot__evaluator"), id=number)
    sample, decision = json.loads(score.sample), score.details["_decision"]
    if request.method == "POST":
        return redirect(begin(OperatorRun.Kind.SCORE, score.snapshot, sample))
    items = [{**item, "first": decision["answers"].get(item["name"])} for item in score.details["items"]]
    parts = {
        name: part if isinstance(part, str) else json.dumps(part, indent=2, ensure_ascii=False)
        for name, part in sample.items()
    }
    context = {"score": score, "decision": decision, "items": items, "parts": parts.items()}
    return render(request, "operator/score.html", context)


def reports(request: HttpRequest) -> HttpResponse:
    return render(
        request, "operator/reports.html", {"page": paginate(request, Report.objects.defer("cases"))}
    )


def report(request: HttpRequest, number: int) -> HttpResponse:
    report = get_object_or_404(Report, id=number)
    if request.method == "POST":
        try:
            (publish if "publish" in request.POST else unpublish)(report)
        except InvalidField as refused:
            messages.error(request, str(refused))
        return redirect("operator-report", number)
    mistakes = list(misjudged(report))
    context = {"report": report, "mistakes": mistakes[:MISTAKES_SHOWN], "mistake_count": len(mistakes)}
    return render(request, "operator/report.html", context)
