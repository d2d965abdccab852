import json

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from decisions.advice.evaluators.editing import latest_snapshots
from decisions.models.evaluators import Evaluator, Score
from portal.operator.models import Errand
from portal.operator.pages.evaluator_forms import EvaluatorForm, SampleForm
from portal.operator.pages.runs import begin
from portal.pages.paging import paginate


def evaluators(request: HttpRequest) -> HttpResponse:
    return render(request, "operator/evaluators.html", {"page": paginate(request, latest_snapshots())})


def new_evaluator(request: HttpRequest) -> HttpResponse:
    form = EvaluatorForm(request.POST or None)
    if snapshot := form.save():
        messages.success(request, "Saved. Try it on a sample.")
        return redirect("operator-evaluator", snapshot.evaluator.name)
    return render(request, "operator/new_evaluator.html", {"form": form})


def evaluator(request: HttpRequest, name: str) -> HttpResponse:
    evaluator = get_object_or_404(Evaluator, name=name)
    running = "run" in request.POST
    form = EvaluatorForm(None if running else request.POST or None, evaluator=evaluator)
    sample_form = SampleForm(request.POST if running else None, evaluator=evaluator)
    if snapshot := form.save():
        changed = snapshot.version != evaluator.version
        messages.success(request, f"Saved as version {snapshot.version}." if changed else "Nothing changed.")
        return redirect("operator-evaluator", name)
    if sample := sample_form.sample():
        return redirect(begin(Errand.Kind.SCORE, evaluator.snapshot, sample))
    scores = Score.objects.filter(snapshot__evaluator=evaluator).select_related("snapshot").defer("sample")
    context = {"evaluator": evaluator, "form": form, "sample_form": sample_form}
    return render(request, "operator/evaluator.html", {**context, "page": paginate(request, scores, size=10)})


def score(request: HttpRequest, number: int) -> HttpResponse:
    score = get_object_or_404(Score.objects.select_related("snapshot__evaluator"), id=number)
    sample, decision = json.loads(score.sample), score.details["_decision"]
    if request.method == "POST":
        return redirect(begin(Errand.Kind.SCORE, score.snapshot, sample))
    items = [{**item, "first": decision["answers"].get(item["name"])} for item in score.details["items"]]
    parts = {
        name: part if isinstance(part, str) else json.dumps(part, indent=2, ensure_ascii=False)
        for name, part in sample.items()
    }
    context = {"score": score, "decision": decision, "items": items, "parts": parts.items()}
    return render(request, "operator/score.html", context)
