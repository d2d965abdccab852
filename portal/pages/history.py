"""A contract set over time: its treasury, and the values of its settings."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from governance.chain.network import current_network
from governance.mirror.ledger import entries_of
from portal.presenters.filters import EntryFilter
from portal.presenters.setting_history import present_settings
from portal.presenters.treasury import EntryPresenter, present_treasury
from portal.web.context import cursor_of
from portal.web.forms import set_choices
from portal.web.lookup import missing, path_in, set_number_or_404
from portal.web.paging import paginate

# A setting's page lists this many values. The API and the CSV file have them all.
LATEST_VALUES = 100


def _in_set(number: int, route: str) -> dict[str, Any]:
    """The links to this page in every set, and the start of this set's addresses."""
    network = current_network()
    return {
        "sets": [
            (label, path_in(network.numbered(each), route), each == number) for each, label in set_choices()
        ],
        "prefix": path_in(network.numbered(number), "/"),
        "explorer": network.explorer.rstrip("/"),
    }


@require_safe
def treasury_page(request: HttpRequest, board: str | None = None) -> HttpResponse:
    number = set_number_or_404(board)
    filters = EntryFilter(request.GET, entries_of(number))
    page = paginate(request, filters.qs)
    context = {
        "presented": present_treasury(number, cursor_of(request).now),
        "filters": filters,
        "page": page,
        "rows": [EntryPresenter(entry) for entry in page],
    }
    return render(request, "history/treasury.html", context | _in_set(number, "/treasury/"))


@require_safe
def settings_page(request: HttpRequest, board: str | None = None) -> HttpResponse:
    number = set_number_or_404(board)
    context = {"settings": present_settings(number, cursor_of(request).now).values()}
    return render(request, "history/settings.html", context | _in_set(number, "/settings/"))


@require_safe
def setting_page(request: HttpRequest, setting: str, board: str | None = None) -> HttpResponse:
    number = set_number_or_404(board)
    if not (presented := present_settings(number, cursor_of(request).now).get(setting)):
        raise missing("This setting", "These contracts have announced no such setting.")
    context = {"setting": presented, "values": presented.values[::-1][:LATEST_VALUES]}
    return render(request, "history/setting.html", context | _in_set(number, "/settings/"))
