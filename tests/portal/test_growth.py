"""No route makes more queries as the history grows. They come from the URL map, so a new one is covered."""

import time

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from governance.models import Cursor, Decision
from portal.accounts.models import User
from tests.support.eventful import make_eventful
from tests.support.market import DAY
from tests.support.multiplying import Pattern
from tests.support.sweep import route_urls, search_urls


def queries_by_page(client):
    counts = {}
    for label, url in (route_urls() | search_urls()).items():
        # An export makes its queries for each batch, and the API's description reads no table.
        if url.endswith((".csv", "/decisions.jsonl", "/api/", "/schema/")):
            continue
        with CaptureQueriesContext(connection) as made:
            if client.get(url).status_code == 200:
                counts[label] = len(made)
    return counts


@pytest.mark.slow
def test_no_route_makes_more_queries_for_a_longer_history(market, brain, jev, client, settings):
    settings.RATE_LIMITS = dict.fromkeys(settings.RATE_LIMITS, 0)
    start = market.head()
    make_eventful(market, brain, jev)
    # By now this history's changes have expired, so only those of the last copy are pending.
    market.skip(20 * DAY)
    market.post()
    end = market.head()
    market.propose(market.board.call("setAppealConfig", (9_000, 2_000)))
    brain()
    pattern = Pattern(market.network, [market.worker], start, end)
    client.force_login(User.objects.create(username="operator", is_staff=True))

    counts, decisions = [], []
    for copies in (2, 5):
        pattern.fill(copies)
        Cursor.objects.update(current_at=time.time())
        counts.append(queries_by_page(client))
        decisions.append(Decision.objects.count())

    few, many = counts
    assert decisions[1] > 2 * decisions[0]
    assert many.keys() >= {"/", "/status/", "/guardian/", "/tasks/<last>/", "/api/v1/decisions/", "/review/"}
    assert {label: (few[label], count) for label, count in many.items() if count > few[label]} == {}
