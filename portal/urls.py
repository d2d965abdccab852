from django.urls import URLPattern, URLResolver, include, path

from portal.monitoring import health, metrics

urlpatterns: list[URLPattern | URLResolver] = [
    path("health", health, name="health"),
    path("metrics", metrics, name="metrics"),
    path("", include("portal.pages.urls")),
    path("", include("portal.practice.urls")),
    path("", include("portal.protocol.urls")),
    path("", include("portal.api.urls")),
    path("", include("portal.operator.api.urls")),
    path("", include("portal.operator.pages.urls")),
]

handler400 = "portal.web.errors.bad_request"
handler403 = "portal.web.errors.forbidden"
handler404 = "portal.web.errors.not_found"
handler500 = "portal.web.errors.server_error"
