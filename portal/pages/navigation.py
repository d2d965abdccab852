"""The links in every page's header and footer."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

# (label, URL name)
PRIMARY = [
    ("Tasks", "tasks"),
    ("Workers", "workers"),
    ("Proposals", "proposals"),
    ("Changes", "changes"),
    ("Decisions", "decisions"),
    ("Guardian", "guardian"),
]
SECONDARY = [
    ("Applications", "applications"),
    ("Constitution", "constitution"),
    ("How Jev is asked", "questions"),
    ("Judge quality", "quality"),
    ("Review queue", "review"),
    ("Status", "status"),
    ("API", "api-reference"),
    ("Operator", "operator"),
]


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    current: str  # the value of aria-current, or ""


def _links(entries: list[tuple[str, str]], path: str) -> list[Link]:
    links = []
    for label, name in entries:
        url = reverse(name)
        links.append(Link(label, url, "page" if path == url else "true" if path.startswith(url) else ""))
    return links


def navigation(request: HttpRequest) -> dict[str, dict[str, list[Link]]]:
    """A context processor."""
    return {
        "navigation": {"primary": _links(PRIMARY, request.path), "secondary": _links(SECONDARY, request.path)}
    }
