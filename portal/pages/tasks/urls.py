from django.urls import path

from portal.pages.lookup import item_paths
from portal.pages.tasks import views

urlpatterns = [
    path("tasks/", views.task_list, name="tasks"),
    *item_paths("tasks/<int:number>/", views.task_page, "task"),
    *item_paths("tasks/<int:number>/result.txt", views.download, "task-result"),
]
