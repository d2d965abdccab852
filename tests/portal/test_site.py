"""What holds for every page. They are found from the URL map and by links, so a new one is covered."""

import re
from collections import Counter, deque
from urllib.parse import urljoin, urlsplit

import pytest
from django.urls import Resolver404, URLResolver, get_resolver, resolve

from decisions.text import HIDDEN
from tests.support.eventful import SECRET, make_eventful
from tests.support.reading import Shown

# Enough of each route to reach every kind of decision in the history.
VISITS = {"decision": 40, "proposal": 6, "change": 6}
MUST_REACH = {"home", "decision", "proposal", "application", "motion", "change", "constitution", "questions"}
JUNK = dict.fromkeys(("q", "set", "state", "stage", "status", "proposer", "after"), "\x00\u202e<script>")


def hostile(text):
    return f"{text}\u202e\x00<script>x</script>\"'><img src=x onerror=x>"


def plain_paths(patterns=None, prefix="/"):
    """Every route that takes no argument."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern).removeprefix("^").removesuffix("$")
        if isinstance(each, URLResolver):
            yield from plain_paths(each.url_patterns, route)
        elif not re.search(r"[<(\\]", route):
            yield route


def crawl(client, broken):
    """Yields each page's path, route and content. Links that lead nowhere are added to `broken`."""
    waiting = deque((path, None) for path in plain_paths() if not path.startswith("/api/v1/"))
    seen, visits = set(), Counter()
    while waiting:
        path, source = waiting.popleft()
        if path in seen or path.startswith("/static/"):
            continue
        seen.add(path)
        try:
            match = resolve(path)
        except Resolver404:
            broken.append((path, source))
            continue
        visits[match.route] += 1
        if visits[match.route] > (1 if path.startswith("/sets/") else VISITS.get(match.url_name, 3)):
            continue
        response = client.get(path, follow=True)
        if response.status_code >= (400 if source else 500) and path != "/health":
            broken.append((path, source))
        elif response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            shown = Shown(response.content.decode())
            waiting += (
                (urlsplit(urljoin(path, link)).path, path)
                for link in shown.links
                if not urlsplit(link).scheme
            )
            yield path, match, shown


def faults_of(shown):
    scripts = [attributes for tag, attributes in shown.elements if tag == "script"]
    ids = Counter(attributes["id"] for _, attributes in shown.elements if "id" in attributes)
    checks = {
        "not exactly one h1": len(shown.all("h1")) != 1 or not shown.heading,
        "no title of its own": not shown.all("title")[0].partition("·")[0].strip(),
        "not the site's name": "testserver" in shown.all("title")[0],
        "an inline script": any("src" not in each and "json" not in each.get("type", "") for each in scripts),
        "an injected element": any("onerror" in attributes for _, attributes in shown.elements),
        "a hidden character": HIDDEN.search(shown.html),
        "withheld work": SECRET in shown.html,
        "an id used twice": any(count > 1 for count in ids.values()),
    }
    return [fault for fault, found in checks.items() if found]


@pytest.mark.slow
def test_every_page_answers_and_shows_hostile_text_as_text(market, brain, jev, client):
    make_eventful(market, brain, jev, hostile)
    broken = []
    pages = list(crawl(client, broken))

    assert {match.url_name for _, match, _ in pages} >= MUST_REACH
    faults = {path: found for path, _, shown in pages if (found := faults_of(shown))}
    assert not faults, str(faults)
    spelled_out = {
        match.url_name for _, match, shown in pages if "U+202E" in shown.text and "<script>" in shown.text
    }
    assert spelled_out >= MUST_REACH - {"constitution", "questions"}
    assert not broken, str(broken)


@pytest.mark.parametrize("query", [{}, JUNK], ids=["plain", "junk in the query"])
@pytest.mark.slow
def test_every_page_answers_on_an_empty_network(sync, client, query):
    faults = {}
    for path in plain_paths():
        response = client.get(path, query_params=query)
        if response.status_code >= 500:
            faults[path] = response.status_code
        elif response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            # A field keeps what was typed in it, hidden characters and all.
            html = re.sub(r'value="[^"]*"', "", response.content.decode())
            if found := faults_of(Shown(html)):
                faults[path] = found
    assert faults == {}
