from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import path
from django.views.decorators.cache import never_cache

from portal.operator.pages import checks, datasets, evaluators, runs, switches
from portal.operator.tokens import is_staff

View = Callable[..., HttpResponseBase]

_PAGES: list[tuple[str, View, str]] = [
    ("", switches.overview, "operator"),
    ("evaluators/", evaluators.evaluators, "operator-evaluators"),
    ("new-evaluator/", evaluators.new_evaluator, "operator-new-evaluator"),
    ("evaluators/<slug:name>/", evaluators.evaluator, "operator-evaluator"),
    ("scores/<int:number>/", evaluators.score, "operator-score"),
    ("datasets/", datasets.datasets, "operator-datasets"),
    ("datasets/<name>/", datasets.dataset, "operator-dataset"),
    ("datasets/<name>/rows/", datasets.rows, "operator-rows"),
    ("datasets/<name>/checks/", checks.every_check, "operator-dataset-checks"),
    ("datasets/<name>/runs/", checks.every_run, "operator-dataset-runs"),
    ("checks/<int:number>/", checks.check, "operator-check"),
    ("checks/<int:number>/results.jsonl", checks.results, "operator-check-results"),
    ("runs/<int:number>/", runs.run, "operator-run"),
    ("runs/<int:number>/findings.jsonl", runs.findings, "operator-run-findings"),
    ("reports/", evaluators.reports, "operator-reports"),
    ("reports/<int:number>/", evaluators.report, "operator-report"),
    ("points/", switches.points, "operator-points"),
    ("points/decisions.jsonl", switches.ledger, "operator-ledger"),
    ("tokens/", switches.tokens, "operator-tokens"),
]


def staff_only(view: View) -> View:
    """Anyone else, a signed-in wallet included, is sent to the password login."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not is_staff(request.user):
            return redirect_to_login(request.get_full_path(), "/accounts/login/")
        return view(request, **arguments)

    return never_cache(guarded)


urlpatterns = [path(f"operator/{route}", staff_only(view), name=name) for route, view, name in _PAGES]
