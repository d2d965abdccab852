from django.urls import path, re_path

from portal.pages.workers import views
from portal.pages.workers.names import NAME_PATTERN

urlpatterns = [
    path("workers/", views.worker_list, name="workers"),
    re_path(rf"^workers/(?P<name>{NAME_PATTERN})/$", views.worker_page, name="worker"),
]
