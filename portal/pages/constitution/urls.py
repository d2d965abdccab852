from django.urls import path, re_path

from portal.pages.constitution import views

urlpatterns = [
    path("constitution/", views.constitution_page, name="constitution"),
    re_path(r"^constitution/(?P<digest>0x[0-9a-fA-F]{64})/$", views.constitution_page, name="constitution"),
    path("questions/", views.questions_page, name="questions"),
]
