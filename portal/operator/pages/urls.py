from django.urls import path

from portal.operator.pages import checks, datasets, evaluators, overview, points, reports, runs, tokens
from portal.operator.pages.access import View, staff_only

_PAGES: list[tuple[str, View, str]] = [
    ("", overview.overview, "operator"),
    ("evaluators/", evaluators.evaluators, "operator-evaluators"),
    ("new-evaluator/", evaluators.new_evaluator, "operator-new-evaluator"),
    ("evaluators/<slug:name>/", evaluators.evaluator, "operator-evaluator"),
    ("scores/<int:number>/", evaluators.score, "operator-score"),
    ("datasets/", datasets.datasets, "operator-datasets"),
    ("datasets/<name>/", datasets.dataset, "operator-dataset"),
    ("datasets/<name>/rows/", datasets.rows, "operator-rows"),
    ("checks/<int:number>/", checks.check, "operator-check"),
    ("checks/<int:number>/results.jsonl", checks.results, "operator-check-results"),
    ("runs/<int:number>/", runs.run, "operator-run"),
    ("reports/", reports.reports, "operator-reports"),
    ("reports/<int:number>/", reports.report, "operator-report"),
    ("points/", points.points, "operator-points"),
    ("points/decisions.jsonl", points.ledger, "operator-ledger"),
    ("tokens/", tokens.tokens, "operator-tokens"),
]

urlpatterns = [path(f"operator/{route}", staff_only(view), name=name) for route, view, name in _PAGES]
