from django.contrib.auth.views import LoginView
from django.urls import path

from portal.accounts import views
from portal.accounts.practice_wallet import practice_wallet
from portal.throttling import throttled

_staff_login = LoginView.as_view(template_name="accounts/login.html", next_page="/operator/")

urlpatterns = [
    path("accounts/login/", throttled("sign-in")(_staff_login), name="login"),
    path("accounts/token/", views.token),
    path("accounts/challenge/", views.challenge),
    path("accounts/sign-in/", views.sign_in),
    path("accounts/sign-out/", views.sign_out, name="logout"),
    path("accounts/practice-wallet/", practice_wallet),
]
