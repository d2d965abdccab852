from django.urls import path

from portal.practice import views

urlpatterns = [
    path("practice/", views.controls, name="practice"),
    path("practice/skip/", views.preview, name="practice-preview"),
    path("practice/skip/go/", views.skip, name="practice-skip"),
    path("practice/mail/", views.mail, name="practice-mail"),
    path("practice/change/", views.propose, name="practice-change"),
]
