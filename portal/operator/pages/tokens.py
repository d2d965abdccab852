from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from portal.accounts.models import User
from portal.operator.models import ApiToken
from portal.operator.tokens import MAX_NAME, make_token, revoke_token
from portal.pages.paging import paginate


class TokenForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="What it is for.")


class RevokeForm(forms.Form):
    revoke = forms.IntegerField()


def tokens(request: HttpRequest) -> HttpResponse:
    if (revoking := RevokeForm(request.POST)).is_valid():
        if revoke_token(revoking.cleaned_data["revoke"]):
            messages.success(request, "The token no longer works.")
        return redirect("operator-tokens")
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        assert isinstance(request.user, User)
        # Shown in this very response: a redirect would have to keep it in the session.
        _, secret = make_token(form.cleaned_data["name"], request.user)
        form = TokenForm()
    page = paginate(request, ApiToken.objects.select_related("maker"))
    return render(request, "operator/tokens.html", {"form": form, "secret": secret, "page": page})
