from django.urls import path

from portal.pages.home.views import home

urlpatterns = [path("", home, name="home")]
