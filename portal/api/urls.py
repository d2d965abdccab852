from django.urls import include, path
from rest_framework.routers import SimpleRouter

from portal.api.schema import schema

router = SimpleRouter(use_regex_path=False)

urlpatterns = [
    path("api/v1/schema/", schema, name="api-schema"),
    path("api/v1/", include((router.urls, "api"))),
]
