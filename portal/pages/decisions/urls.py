from django.urls import path

from portal.pages.decisions import views
from portal.pages.lookup import item_paths

urlpatterns = [
    path("decisions/", views.decision_list, name="decisions"),
    *item_paths("decisions/<int:number>/", views.decision_page, "decision"),
]
