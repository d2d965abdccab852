from django.urls import path, re_path

from portal.pages.me import views

_ACCOUNT = "^accounts/(?P<address>0x[0-9a-fA-F]{40})/"

urlpatterns = [
    path("me/", views.me, name="me"),
    re_path(rf"{_ACCOUNT}$", views.account_page, name="account"),
    re_path(rf"{_ACCOUNT}feed\.atom$", views.feed, name="feed"),
]
