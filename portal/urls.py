from django.urls import URLPattern, URLResolver, include, path

from portal.metrics.views import metrics
from portal.pages.health import health

urlpatterns: list[URLPattern | URLResolver] = [
    path("health", health, name="health"),
    path("metrics", metrics, name="metrics"),
    path("", include("portal.pages.home.urls")),
    path("", include("portal.pages.tasks.urls")),
    path("", include("portal.pages.workers.urls")),
    path("", include("portal.pages.me.urls")),
    path("", include("portal.search.urls")),
    path("", include("portal.pages.decisions.urls")),
    path("", include("portal.pages.proposals.urls")),
    path("", include("portal.pages.changes.urls")),
    path("", include("portal.pages.constitution.urls")),
    path("", include("portal.pages.status.urls")),
    path("", include("portal.accounts.urls")),
    path("", include("portal.actions.urls")),
    path("", include("portal.practice.urls")),
    path("", include("portal.pages.guardian.urls")),
    path("", include("portal.protocol.urls")),
    path("", include("portal.api.urls")),
    path("", include("portal.operator.api.urls")),
    path("", include("portal.pages.advice.urls")),
    path("", include("portal.operator.pages.urls")),
]

handler400 = "portal.pages.errors.bad_request"
handler403 = "portal.pages.errors.forbidden"
handler404 = "portal.pages.errors.not_found"
handler500 = "portal.pages.errors.server_error"
