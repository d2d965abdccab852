"""An address's page and its Atom feed, and the staff's login."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape
from typing import Any
from urllib.parse import quote

from django import forms
from django.conf import settings
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.feedgenerator import Atom1Feed
from django.views.decorators.cache import never_cache
from django.views.decorators.http import conditional_page, require_safe

from decisions.text import reveal
from governance.archive.constitutions import site_of
from governance.chain.network import current_network
from governance.chain.units import checksum, moment, parse_address
from portal.accounts.sign_in import viewer_of
from portal.presenters.accounts import AccountPresenter, AgendaItem, present_account, task_label
from portal.presenters.money import money_of
from portal.presenters.task_state import TaskRow, task_rows
from portal.web.context import cursor_of
from portal.web.forms import UnitField
from portal.web.throttling import throttled

LATEST = 5
LATEST_IN_FEED = 50
MOST_LISTED = 50
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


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
    account = present_account(address.lower(), cursor_of(request).now, LATEST)
    agenda = account.agenda
    context = {
        "account": account,
        "is_viewer": account.address == viewer_of(request),
        "items": agenda.items[:MOST_LISTED],
        "waiting": task_rows(agenda.waiting[:MOST_LISTED], cursor_of(request).now),
        "posted": task_rows(account.posted, cursor_of(request).now),
        "worked": task_rows(account.worked, cursor_of(request).now),
    }
    return render(request, "me/account.html", context)


@require_safe
@throttled("simulate")
def money(request: HttpRequest, address: str) -> HttpResponse:
    """It asks the node, so the account's page loads it afterwards and does not wait for it."""
    return render(request, "me/money.html", {"account": address.lower(), "money": money_of(address.lower())})


@require_safe
@conditional_page
def feed(request: HttpRequest, address: str) -> HttpResponse:
    now = cursor_of(request).now
    atom = feed_of(present_account(address.lower(), now, LATEST_IN_FEED), now)
    return HttpResponse(atom.writeString("utf-8"), atom.content_type, headers={"Cache-Control": "no-cache"})


def _text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", reveal(text))


def _news(row: TaskRow) -> AgendaItem:
    task, state = row.task, row.state
    detail = f"{state.headline} {state.money} {state.next_step}".strip()
    key = f"{task.about}:{task.last_event}"
    return AgendaItem(
        key, state.label, task_label(task), detail, task.permanent_url, task.changed_at, state.by
    )


def _entries(account: AccountPresenter, now: int) -> Iterator[AgendaItem]:
    yield from map(_news, task_rows([*account.posted, *account.worked], now))
    for presented in account.proposals:
        proposal, summary = presented.proposal, presented.summary
        decided = (
            presented.resolution.decided.decision.recorded_at if presented.resolution else proposal.created_at
        )
        key, about = f"{proposal.about}:{summary.headline}", f"{proposal}: {presented.title}"
        detail = f"{summary.sentence} {presented.bond.sentence}"
        yield AgendaItem(
            key, summary.headline, about, detail, proposal.permanent_url, proposal.closed_at or decided
        )
    # Last, so that a call to act replaces the plain news of the same event.
    yield from account.agenda.items


def feed_of(account: AccountPresenter, now: int) -> Atom1Feed:
    page, name = f"{settings.PORTAL_URL}/accounts/{account.address}/", checksum(account.address)
    site = site_of(current_network()).name
    feed = Atom1Feed(f"{site}: {name}", page, "", feed_url=f"{page}feed.atom", author_name=site)
    entries = {item.key: item for item in _entries(account, now)}
    for item in sorted(entries.values(), key=lambda item: -item.since):
        deadline = f" Deadline: {moment(item.by)}." if item.by else ""
        feed.add_item(
            title=_text(f"{item.action}. {item.about}"),
            link=settings.PORTAL_URL + item.url,
            # A reader takes the summary as HTML.
            description=escape(_text(item.detail + deadline)),
            unique_id=f"{page}#{quote(item.key)}",
            updateddate=datetime.fromtimestamp(item.since, UTC),
        )
    return feed


class StaffLogin(LoginView):
    template_name, next_page = "accounts/login.html", "/operator/"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        # Django's own `site` would hide the one that the constitution names.
        del context["site"]
        return context
