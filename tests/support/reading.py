"""A page as its reader sees it: `shown = read(client, "/decisions/1/")`, then `shown.lede` and so on."""

from collections import defaultdict
from html.parser import HTMLParser

from django.db import connection
from django.test.utils import CaptureQueriesContext

_VOID = {"meta", "link", "img", "input", "br", "hr", "col", "source", "wbr"}
_INLINE = {"a", "bdi", "code", "del", "ins", "mark", "span", "strong", "time"}


class Shown(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.elements = html, []
        self._open, self._texts = [], defaultdict(list)
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attributes, pieces = dict(attrs), []
        self.elements.append((tag, attributes))
        self.handle_data("" if tag in _INLINE else " ")
        if tag not in _VOID:
            self._open.append(pieces)
            for name in (tag, *(f".{each}" for each in (attributes.get("class") or "").split())):
                self._texts[name].append(pieces)

    def handle_endtag(self, tag):
        if tag not in _VOID:
            self._open.pop()

    def handle_data(self, data):
        for pieces in self._open:
            pieces.append(data)

    def all(self, name):
        """The text of each element with this tag, or with this `.class`."""
        return [" ".join("".join(pieces).split()) for pieces in self._texts[name]]

    @property
    def text(self):
        return self.all("main")[0]

    @property
    def heading(self):
        return self.all("h1")[0]

    @property
    def lede(self):
        return self.all(".lede")[0]

    @property
    def rows(self):
        """Of a page's only table."""
        return self.all("tr")[1:]

    @property
    def links(self):
        return [
            attributes["href"] for tag, attributes in self.elements if tag == "a" and "href" in attributes
        ]

    def card(self, heading):
        (found,) = (text for text in self.all(".card") if text.startswith(heading))
        return found


def read(client, path, **query):
    response = client.get(path, query_params=query)
    assert response.status_code == 200, f"{path} answered {response.status_code}"
    return Shown(response.content.decode())


def queries_for(client, path):
    with CaptureQueriesContext(connection) as queries:
        read(client, path)
    return len(queries)
