from django.urls import path

from portal.pages.changes import views
from portal.pages.lookup import item_paths

urlpatterns = [
    path("changes/", views.change_list, name="changes"),
    *item_paths("changes/<int:number>/", views.change_page, "change"),
]
