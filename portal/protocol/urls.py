from django.urls import path, re_path

from portal.protocol.views import brief, record, result, results, sealed

_BY_HASH = "^records/(?P<digest>0x[0-9a-fA-F]{64})"

urlpatterns = [
    path("results", results, name="results"),
    path("sealed", sealed, name="sealed"),
    re_path(rf"{_BY_HASH}\.json$", record, name="record"),
    re_path(rf"{_BY_HASH}\.txt$", result, name="result"),
    re_path(r"^briefs/(?P<digest>0x[0-9a-fA-F]{64})\.json$", brief, name="brief"),
]
