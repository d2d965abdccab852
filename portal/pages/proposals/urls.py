from django.urls import path

from portal.pages.lookup import item_paths
from portal.pages.proposals import views

urlpatterns = [
    path("proposals/", views.proposal_list, {"applications": False}, name="proposals"),
    path("applications/", views.proposal_list, {"applications": True}, name="applications"),
    *item_paths("proposals/<int:number>/", views.proposal_page, "proposal"),
    *item_paths("applications/<int:number>/", views.proposal_page, "application"),
    path("proposals/motions/", views.motion_list, name="motions"),
    path("proposals/motions/<int:number>/", views.motion_page, name="motion"),
]
