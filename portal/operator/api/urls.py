from django.urls import include, path

from portal.operator.api import advice, datasets, evaluators

_endpoints = [
    path("quality/", advice.QualityView.as_view()),
    path("quality/weeks.csv", advice.QualityWeeksView.as_view()),
    path("quality/reports/", advice.QualityReportsView.as_view()),
    path("verdicts/", advice.VerdictsView.as_view()),
    path("evaluators/", evaluators.EvaluatorsView.as_view()),
    path("evaluators/<slug:name>/", evaluators.EvaluatorView.as_view()),
    path("evaluators/<slug:name>/scores/", evaluators.ScoresView.as_view()),
    path("scores/<int:id>/", evaluators.ScoreView.as_view()),
    path("datasets/", datasets.DatasetsView.as_view()),
    path("datasets/<str:name>/", datasets.DatasetView.as_view()),
    path("datasets/<str:name>/versions/", datasets.VersionsView.as_view()),
    path("datasets/<str:name>/versions/<int:version>/rows/", datasets.RowsView.as_view()),
    path("datasets/<str:name>/exact-checks/", datasets.ExactChecksView.as_view()),
    path("datasets/<str:name>/semantic-checks/", datasets.SemanticChecksView.as_view()),
    path("datasets/<str:name>/messages/", datasets.MessagesView.as_view()),
    path("semantic-checks/<int:id>/", datasets.CheckView.as_view()),
    path("semantic-checks/<int:id>/batches/", datasets.BatchesView.as_view()),
]

urlpatterns = [
    path("api/activity", advice.ActivityView.as_view(), name="activity"),
    path("api/v1/", include(_endpoints)),
]
