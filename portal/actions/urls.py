from django.urls import path

from portal.actions.registry import ACTIONS
from portal.actions.views import action_page, progress
from portal.pages.lookup import item_paths

urlpatterns = [
    path("actions/progress/", progress),
    *item_paths("actions/<slug:name>/", action_page, "action"),
    *item_paths("actions/<slug:name>/<int:number>/", action_page, "action"),
    *(path(each.path[1:], action_page, {"name": name}) for name, each in ACTIONS.items() if each.path),
]
