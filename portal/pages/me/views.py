from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import conditional_page, require_safe

from governance.chain.units import parse_address
from portal.accounts.viewer import viewer_of
from portal.pages.context import cursor_of
from portal.pages.forms import UnitField
from portal.pages.me.account import account_of
from portal.pages.me.feed import feed_of
from portal.pages.tasks.views import task_rows

LATEST = 5
LATEST_IN_FEED = 50
MOST_LISTED = 50


class AddressForm(forms.Form):
    address = UnitField(
        parse_address, label="Any address", help_text="Everything here is public, so no sign-in is needed."
    )


@require_safe
@never_cache
def me(request: HttpRequest) -> HttpResponse:
    form = AddressForm(request.GET if "address" in request.GET else None)
    if form.is_valid():
        return redirect("account", form.cleaned_data["address"])
    if not form.is_bound and (viewer := viewer_of(request)):
        return account_page(request, viewer)
    return render(request, "me/who.html", {"form": form})


@require_safe
def account_page(request: HttpRequest, address: str) -> HttpResponse:
    account = account_of(address.lower(), cursor_of(request).now, LATEST)
    agenda = account.agenda
    context = {
        "account": account,
        "is_viewer": account.address == viewer_of(request),
        "items": agenda.items[:MOST_LISTED],
        "waiting": task_rows(request, agenda.waiting[:MOST_LISTED]),
        "posted": task_rows(request, account.posted),
        "worked": task_rows(request, account.worked),
    }
    return render(request, "me/account.html", context)


@require_safe
@conditional_page
def feed(request: HttpRequest, address: str) -> HttpResponse:
    now = cursor_of(request).now
    atom = feed_of(account_of(address.lower(), now, LATEST_IN_FEED), now)
    return HttpResponse(atom.writeString("utf-8"), atom.content_type, headers={"Cache-Control": "no-cache"})
