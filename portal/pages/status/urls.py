from django.urls import path

from portal.pages.status import views

urlpatterns = [path("status/", views.status_page, name="status")]
