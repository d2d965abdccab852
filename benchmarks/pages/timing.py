"""Every URL is screened with a few requests, and the worst are then timed with many."""

import gzip
import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from random import Random
from statistics import median
from urllib.parse import urlsplit

from benchmarks.measurement import Measurement, percentile
from benchmarks.pages.sites import Site, Visitor, histories, serving
from benchmarks.rig import EMBEDDED, SERVICES, new_market, sized
from portal.api.queries import MAX_LIMIT
from tests.support.sweep import LISTS

SMALL, LARGE = 1_000, sized(100_000)
DATABASES = [each for each in (EMBEDDED, SERVICES) if os.environ.get("BENCH_DATABASE", each) == each]
MOST_MS, MOST_GROWTH = 50, 1.5
SCREENINGS, FINALISTS, SAMPLES, NAMED = 2, 8, 20, 5
COMBINATIONS = 2_000
EXPORTS = (
    *("/api/v1/decisions.csv", "/api/v1/decisions.jsonl", "/api/v1/treasury/entries.csv"),
    *(f"/api/v1/accounts/<busy poster>/tasks.{kind}" for kind in ("csv", "jsonl")),
)
UNDER_LOAD = ("/", "/tasks/", "/tasks/<last>/", "/decisions/", "/decisions/<grade>/", "/api/v1/tasks/")
VISITORS, SECONDS = 8, 2


def _worst(labels: list[str], badness: Callable[[str], float], count: int) -> list[str]:
    return sorted(labels, key=badness, reverse=True)[:count]


def _times(small: Site, large: Site) -> Iterator[Measurement]:
    few, many = Visitor(small), Visitor(large)
    urls = {label: url for label, url in large.urls.items() if not label.endswith((".csv", ".jsonl"))}
    # The first request also loads the page's templates.
    labels = [label for label, url in urls.items() if many.status(url) == 200]
    yield Measurement("URLs that answer a GET", len(labels))
    yield Measurement("combinations of filters", len(large.combined))
    drawn = Random(0).sample(list(large.combined), min(COMBINATIONS, len(large.combined)))
    combined = {label: many.milliseconds(large.combined[label]) for label in drawn}
    labels += _worst(list(combined), combined.__getitem__, 4 * FINALISTS)

    before: dict[str, list[float]] = {}
    after: dict[str, list[float]] = {}

    def both(label: str) -> list[str]:
        return [each.urls.get(label) or each.combined[label] for each in (small, large)]

    def sample(chosen: list[str], count: int) -> None:
        """The two sizes take turns, so that a busy moment falls on both."""
        for label in chosen:
            url_few, url_many = both(label)
            pairs = [(few.milliseconds(url_few), many.milliseconds(url_many)) for _ in range(count)]
            before[label], after[label] = map(list, zip(*pairs, strict=True))

    # 1,000 tasks do not fill every list, and a page with twice the rows may take twice the time.
    longer = {label: max(1, many.length(both(label)[1]) / few.length(both(label)[0])) for label in labels}
    sample(labels, SCREENINGS)
    yield Measurement("the median URL (ms)", median(map(median, after.values())))
    yield Measurement(f"URLs over {MOST_MS} ms", sum(min(times) > MOST_MS for times in after.values()))
    slowest = _worst(labels, lambda label: min(after[label]), FINALISTS)
    grown = _worst(labels, lambda label: min(after[label]) / min(before[label]) / longer[label], FINALISTS)
    sample(list({*slowest, *grown}), SAMPLES)
    p95 = {label: percentile(after[label], 95) for label in (*slowest, *grown)}
    growth = {label: median(after[label]) / median(before[label]) / longer[label] for label in p95}
    for label in _worst(list(p95), p95.__getitem__, NAMED):
        yield Measurement(f"{label}, p95 (ms)", p95[label], at_most=MOST_MS)
    for label in _worst(list(growth), growth.__getitem__, NAMED):
        yield Measurement(f"{label}, against {SMALL:,} tasks (times)", growth[label], at_most=MOST_GROWTH)


def _walk(site: Site, noun: str) -> Measurement:
    """The server remembers the records and calls that it has just read. These pages are all new to it."""
    visitor, url, times = Visitor(site), f"/api/v1/{noun}/?limit={MAX_LIMIT}", []
    while url and len(times) <= SAMPLES:
        started = time.perf_counter()
        body = visitor.open(url).read()
        times.append(1_000 * (time.perf_counter() - started))
        following = json.loads(gzip.decompress(body))["next"]
        url = following and urlsplit(following)._replace(scheme="", netloc="").geturl()
    label = f"page after page of {MAX_LIMIT} {noun}, p95 (ms)"
    return Measurement(label, percentile(times[1:], 95), at_most=MOST_MS)


def _export(site: Site, label: str) -> Iterator[Measurement]:
    visitor, started = Visitor(site), time.perf_counter()
    url = site.urls[label]
    visitor.cookies[url] = site.poster
    response = visitor.open(url, encoding="identity")
    assert response.status == 200, f"{url} answered {response.status}"
    response.readline()
    yield Measurement(f"{label}, first byte (ms)", 1_000 * (time.perf_counter() - started))
    rows, started = 0, time.perf_counter()
    while time.perf_counter() - started < SECONDS and response.readline():
        rows += 1
    seconds = time.perf_counter() - started
    visitor.connection.close()
    yield Measurement(f"{label} (rows/s)", rows / seconds)


def _load(site: Site) -> Measurement:
    def visit(_: int) -> int:
        visitor, urls, served = Visitor(site), cycle(site.urls[label] for label in UNDER_LOAD), 0
        while time.perf_counter() - started < SECONDS:
            served += visitor.status(next(urls)) == 200
        return served

    started = time.perf_counter()
    with ThreadPoolExecutor(VISITORS) as pool:
        served = sum(pool.map(visit, range(VISITORS)))
    return Measurement(f"{VISITORS} visitors at once (requests/s)", served / (time.perf_counter() - started))


def _measure(small: Site, large: Site) -> Iterator[Measurement]:
    yield from _times(small, large)
    yield from (_walk(large, noun) for noun in LISTS)
    yield _load(large)
    for label in EXPORTS:
        yield from _export(large, label)


def measure() -> Iterator[Measurement]:
    for database in DATABASES:
        with (
            histories(database, SMALL, LARGE) as (few, many),
            new_market() as market,
            serving(few, market.network_file) as small,
            serving(many, market.network_file) as large,
        ):
            if database == DATABASES[0]:
                yield from (Measurement(f"{name} held", count) for name, count in large.counts.items())
            yield from (each.on(database) for each in _measure(small, large))
