from django.urls import path

from portal.pages.advice import views

urlpatterns = [
    path("quality/", views.quality, name="quality"),
    path("quality/<int:number>/", views.report, name="quality-report"),
    path("review/", views.review, name="review"),
]
