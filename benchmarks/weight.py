"""The script and style that each page loads, imports included, in bytes as the web server sends them."""

import gzip
import re
from collections.abc import Iterator
from functools import cache
from urllib.parse import urljoin

from benchmarks.measurement import Measurement
from benchmarks.pages.sites import Visitor, histories, serving
from benchmarks.pages.timing import SMALL
from benchmarks.rig import EMBEDDED, new_market
from tests.support.reading import Shown

MOST_KB, NAMED = 45, 3
_IMPORT = re.compile(r"""(?:\bfrom|\bimport)\s*\(?\s*["']([^"']+\.(?:js|css))["']""")


def _weights(visitor: Visitor) -> dict[str, int]:
    @cache
    def fetch(url: str) -> tuple[int, str]:
        with visitor.open(url) as response:
            assert response.status == 200, f"{url} answered {response.status}"
            sent = response.read()
        return len(sent), (gzip.decompress(sent) if response.getheader("Content-Encoding") else sent).decode()

    def with_imports(url: str, found: set[str]) -> None:
        if url not in found:
            found.add(url)
            for name in _IMPORT.findall(fetch(url)[1]):
                with_imports(urljoin(url, name), found)

    weights = {}
    for label, url in visitor.site.urls.items():
        if "?" in url or url.startswith("/api/v1/") or not url.endswith("/") or visitor.status(url) != 200:
            continue
        loaded: set[str] = set()
        for tag, attributes in Shown(fetch(url)[1]).elements:
            if tag == "script" and "src" in attributes:
                with_imports(attributes["src"], loaded)
            elif tag == "link" and attributes.get("rel") in ("stylesheet", "modulepreload"):
                with_imports(attributes["href"], loaded)
        if loaded:
            weights[label] = sum(fetch(each)[0] for each in loaded)
    return weights


def measure() -> Iterator[Measurement]:
    with (
        histories(EMBEDDED, SMALL) as (history,),
        new_market() as market,
        serving(history, market.network_file) as site,
    ):
        weights = _weights(Visitor(site))
    yield Measurement("pages weighed", len(weights))
    yield Measurement("the lightest (KB)", min(weights.values()) / 1_000)
    for label in sorted(weights, key=weights.__getitem__, reverse=True)[:NAMED]:
        yield Measurement(f"{label} (KB)", weights[label] / 1_000, at_most=MOST_KB)
