import os
import socket
import time
from unittest.mock import patch

import pytest
from django.http import HttpResponse

from portal.web.throttling import Counters, client_of, throttled
from tests.support.product import own_redis


@pytest.fixture
def limit(settings):
    def limit(**limits):
        settings.RATE_LIMITS = settings.RATE_LIMITS | limits

    return limit


def test_past_the_limit_a_program_gets_json_and_a_browser_a_page(client, db, limit):
    limit(read=2)
    assert [client.get("/nowhere").status_code for _ in range(3)] == [404, 404, 429]
    refused = client.get("/api/v1/tasks/", headers={"accept": "text/html"})
    assert refused.json()["code"] == "throttled"
    assert "2 requests a minute" in refused.json()["error"]
    assert 0 < int(refused["Retry-After"]) <= 60
    assert refused["Access-Control-Allow-Origin"] == "*"
    assert b"<h1" in client.get("/nowhere", headers={"accept": "text/html"}).content


def test_one_client_uses_up_neither_another_s_allowance_nor_its_own_writes_nor_health(client, db, limit):
    limit(read=1)
    assert [client.get("/nowhere").status_code for _ in range(2)] == [404, 429]
    assert client.get("/nowhere", REMOTE_ADDR="192.0.2.9").status_code == 404
    assert client.post("/nowhere").status_code == 404
    assert client.get("/health").status_code != 429


def test_a_view_can_have_a_tighter_limit_and_zero_lifts_it(rf, limit):
    view = throttled("preview")(lambda request: HttpResponse())
    limit(preview=1)
    assert [view(rf.post("/")).status_code for _ in range(2)] == [200, 429]
    limit(preview=0)
    assert view(rf.post("/")).status_code == 200


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "client"),
    [
        (0, "192.0.2.1", "198.51.100.7", "192.0.2.1"),
        (1, "192.0.2.1", "203.0.113.5, 198.51.100.7", "198.51.100.7"),
        (2, "192.0.2.1", "203.0.113.5, 198.51.100.7, 192.0.2.2", "198.51.100.7"),
        (1, "192.0.2.1", "", "192.0.2.1"),
        (1, "192.0.2.1", "junk", "192.0.2.1"),
        (3, "192.0.2.1", "198.51.100.7", "192.0.2.1"),
        (0, "2001:db8:0:1:aaaa::1", "", "2001:db8:0:1::/64"),
        (0, "::ffff:192.0.2.1", "", "192.0.2.1"),
    ],
)
def test_only_what_our_own_proxies_wrote_names_the_client(rf, settings, proxies, peer, forwarded, client):
    settings.PROXY_COUNT = proxies
    assert client_of(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)) == client


@pytest.mark.skipif(not os.environ.get("TEST_REDIS_URL"), reason="needs TEST_REDIS_URL")
def test_processes_share_one_count_through_redis():
    with own_redis(os.environ["TEST_REDIS_URL"]) as url:
        first, second = Counters(url), Counters(url)
        assert (first.hit("key", 2), second.hit("key", 2)) == (0, 0)
        assert 0 < first.hit("key", 2) <= 60


def test_a_count_that_began_under_a_wrong_clock_does_not_outlast_its_minute():
    counters = Counters("")
    with patch("time.time", return_value=time.time() + 7 * 3_600):
        assert counters.hit("key", 1) == 0
    assert [bool(counters.hit("key", 1)) for _ in range(3)] == [False, False, True]


def test_while_the_shared_count_hangs_requests_are_served_and_still_limited(caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        counters = Counters(f"redis://127.0.0.1:{silent.getsockname()[1]}/0")
        assert [bool(counters.hit("key", 2)) for _ in range(3)] == [False, False, True]
    assert caplog.text.count("Redis does not answer") == 1
