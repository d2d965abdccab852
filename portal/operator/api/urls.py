from django.urls import include, path

from portal.operator.api import advice, datasets, evaluators

_endpoints = [
    path("quality/", advice.Quality.as_view()),
    path("quality/reports/", advice.QualityReports.as_view()),
    path("verdicts/", advice.Verdicts.as_view()),
    path("evaluators/", evaluators.Evaluators.as_view()),
    path("evaluators/<slug:name>/", evaluators.OneEvaluator.as_view()),
    path("evaluators/<slug:name>/scores/", evaluators.Scores.as_view()),
    path("scores/<int:id>/", evaluators.OneScore.as_view()),
    path("datasets/", datasets.Datasets.as_view()),
    path("datasets/<str:name>/", datasets.OneDataset.as_view()),
    path("datasets/<str:name>/versions/", datasets.Versions.as_view()),
    path("datasets/<str:name>/versions/<int:version>/rows/", datasets.Rows.as_view()),
    path("datasets/<str:name>/exact-checks/", datasets.ExactChecks.as_view()),
    path("datasets/<str:name>/semantic-checks/", datasets.SemanticChecks.as_view()),
    path("datasets/<str:name>/messages/", datasets.Messages.as_view()),
    path("semantic-checks/<int:id>/", datasets.OneCheck.as_view()),
    path("semantic-checks/<int:id>/batches/", datasets.Batches.as_view()),
]

urlpatterns = [
    path("api/activity", advice.Activity.as_view(), name="activity"),
    path("api/v1/", include(_endpoints)),
]
