"""The context processors: what every page knows of the chain, and the links in its header and footer."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from governance.archive.constitutions import site_of
from governance.chain.network import NetworkError, current_network
from governance.constitution.rules import Site
from governance.guardian.pause import Pause, current_pause
from governance.models import Cursor, Settings


def cursor_of(request: HttpRequest) -> Cursor:
    """The mirror's cursor, read once for a request."""
    if "mirror.cursor" not in request.META:
        request.META["mirror.cursor"] = Cursor.load()
    cursor: Cursor = request.META["mirror.cursor"]
    return cursor


def chain(request: HttpRequest) -> dict[str, Any]:
    """Gives templates `site`, `network`, `mirror` (its cursor), `chain_now` and the active `board_pause`."""
    try:
        network = current_network()
    except NetworkError:
        return {"site": Site()}
    cursor = cursor_of(request)

    def board_pause() -> Pause | None:
        # Part-way through the history, the mirror may stand in a pause that ended long ago.
        return None if cursor.progress else current_pause(len(network.sets), Settings.of(), cursor.now)

    return {
        "network": network,
        "mirror": cursor,
        "chain_now": cursor.now,
        "site": site_of(network),
        "board_pause": board_pause,
    }


# (label, URL name). What visitors come for is in the header, and the operator's pages only in the footer.
PRIMARY = [
    ("Tasks", "tasks"),
    ("Workers", "workers"),
    ("Decisions", "decisions"),
    ("Proposals", "proposals"),
    ("Changes", "changes"),
    ("Treasury", "treasury"),
]
SECONDARY = [
    ("Guardian", "guardian"),
    ("Applications", "applications"),
    ("Settings", "settings"),
    ("Constitution", "constitution"),
    ("How Jev is asked", "questions"),
    ("Judge quality", "quality"),
    ("API", "api-reference"),
]
OPERATING = [("Status", "status"), ("Review queue", "review"), ("Operator", "operator")]


@dataclass(frozen=True)
class NavLink:
    label: str
    url: str
    current: str  # the value of aria-current, or ""


def _links(entries: list[tuple[str, str]], path: str) -> list[NavLink]:
    links = []
    for label, name in entries:
        url = reverse(name)
        links.append(NavLink(label, url, "page" if path == url else "true" if path.startswith(url) else ""))
    return links


def navigation(request: HttpRequest) -> dict[str, dict[str, list[NavLink]]]:
    """Gives templates the links of the header and footer."""
    groups = {"primary": PRIMARY, "secondary": SECONDARY, "operating": OPERATING}
    return {"navigation": {name: _links(entries, request.path) for name, entries in groups.items()}}
