"""The real server, on a socket, with views that work for as long as the test says."""

import asyncio
import itertools
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPResponse
from types import SimpleNamespace
from unittest.mock import AsyncMock

import httpx
import pytest
import uvicorn
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import re_path

from portal import urls
from portal.actions.registry import ACTIONS
from portal.serving import server, worker
from portal.serving.lanes import Lane, lane_of
from portal.serving.page_cache import PageCache
from tests.support.product import wait_for
from tests.support.wrong_clock import clock_off_by

THREADS = sum(lane.value[0] for lane in Lane)
URGENT = ["/health", "/results", "/guardian/", "/actions/veto/1/"]


class Views:
    """`?hold` works until it is let go, and `?stream` has no end. Any other answer counts the calls."""

    def __init__(self):
        self.calls, self.go = Counter(), threading.Event()

    def __call__(self, request):
        self.calls[request.path] += 1
        if "hold" in request.GET:
            self.go.wait(60)
        if "stream" in request.GET:
            return StreamingHttpResponse(self._pieces())
        response = HttpResponse(f"{self.calls[request.path]}{request.body.decode()}")
        if "cookie" in request.GET:
            response.set_cookie("own", "1")
        return response

    def _pieces(self):
        try:
            yield from itertools.repeat(b"x" * 500_000)
        finally:
            self.calls["closed"] += 1


@pytest.fixture
def site(settings, transactional_db):
    """Each client names itself as a proxy would, since every connection here is from one address."""
    views, clock = Views(), SimpleNamespace(now=0.0)

    class Routes:
        urlpatterns = (re_path("^(?!static/|api/v1/transactions/|sealed)", views), *urls.urlpatterns)
        handler400 = urls.handler400

    settings.ROOT_URLCONF, settings.PROXY_COUNT, views.csrf_exempt = Routes, 1, True
    application = server.Server(WSGIHandler())
    application.cache = PageCache(lambda: clock.now)
    running = uvicorn.Server(uvicorn.Config(application, log_config=None, **worker.Worker.CONFIG_KWARGS))
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        address = listener.getsockname()
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, running, "should_exit", True)
        stack.callback(views.go.set)
        http = stack.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{address[1]}", timeout=30, trust_env=False)
        )

        def begin(line, rest="\r\n"):
            """The flooding client sends this much of a request."""
            link = stack.enter_context(socket.create_connection(address, timeout=30))
            link.sendall(
                f"{line} HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-For: 192.0.2.1\r\n{rest}".encode()
            )
            return link

        yield SimpleNamespace(views=views, clock=clock, http=http, begin=begin, settings=settings)


def is_dropped(link):
    with suppress(ConnectionError):
        return link.recv(1) == b""
    return True


def test_one_clients_dear_and_slow_requests_leave_room_for_everyone(site):
    held = ["/tasks/new/", "/tasks/", "/guardian/feed.atom"]
    links = [site.begin(f"POST {path}?hold") for path in held for _ in range(THREADS)]
    wait_for(lambda: [site.views.calls[path] for path in held] == [1, 3, 2])
    assert {site.http.post(path).status_code for path in [*URGENT, "/tasks/", "/workers/join/"]} == {200}
    assert site.views.calls["/tasks/new/"] == 1
    site.views.go.set()
    assert {link.recv(12) for link in links} == {b"HTTP/1.1 200"}


def test_clients_that_send_or_read_slowly_hold_no_thread(site):
    heads = [site.begin("GET /health", "") for _ in range(THREADS)]
    bodies = [site.begin("POST /results", "Content-Length: 4\r\n\r\nab") for _ in range(THREADS)]
    readers = [site.begin("GET /export?stream") for _ in range(THREADS)]
    assert {link.recv(12) for link in readers} == {b"HTTP/1.1 200"}
    for path in [*URGENT, "/tasks/", "/tasks/new/"]:
        assert site.http.get(path, headers={"X-Forwarded-For": "192.0.2.1"}).text == "1"
    heads[0].sendall(b"\r\n")
    bodies[0].sendall(b"cd")
    assert heads[0].recv(12) == b"HTTP/1.1 200"
    (reply := HTTPResponse(bodies[0])).begin()
    assert reply.read() == b"2abcd"
    for link in readers:
        link.close()
    wait_for(lambda: site.views.calls["closed"] == THREADS)


def test_a_client_has_only_so_many_connections_and_so_long(site, monkeypatch):
    site.settings.PROXY_COUNT = 0
    monkeypatch.setattr(worker, "CONNECTIONS_EACH", 2)
    first, second = site.begin("GET /tasks/?hold"), site.begin("GET /", "")
    assert is_dropped(site.begin("GET /"))
    site.views.go.set()
    assert first.recv(12) == b"HTTP/1.1 200"
    first.close()
    second.close()
    wait_for(lambda: not worker.LimitedConnection.open_by_client)
    for module in (worker, server):
        monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.2)
    assert is_dropped(site.begin("GET /", ""))
    assert site.begin("POST /results", "Content-Length: 4\r\n\r\nab").recv(12) == b"HTTP/1.1 408"


def test_what_is_too_long_is_refused_unread_and_a_file_arrives_whole(site):
    for path in ("/sealed", "/api/v1/transactions/post/", "/tasks/new/"):
        link = site.begin(f"POST {path}", "Content-Type: application/json\r\nContent-Length: 2000000\r\n\r\n")
        assert link.recv(12) == b"HTTP/1.1 413"
    assert site.http.get("/?" + "a" * 5_000).status_code == 414
    file = next(site.settings.STATICFILES_DIRS[0].glob("js/*.js"))
    assert site.http.get(f"{site.settings.STATIC_URL}js/{file.name}").content == file.read_bytes()


@pytest.mark.slow
def test_only_pages_with_nothing_personal_are_shared_and_only_within_their_second(site):
    def twice(path, **headers):
        answers = []
        for _ in range(2):
            site.http.cookies.clear()
            answers.append(int(site.http.get(path, headers=headers).text))
        return answers

    assert twice("/tasks/") == [1, 1]
    assert twice("/tasks/", Cookie="any=1") == [2, 3]
    assert twice("/tasks/", Authorization="Bearer x") == [4, 5]
    assert twice("/tasks/", **{"HX-Request": "true"}) == [6, 6]
    assert twice("/tasks/", **{"Accept-Encoding": "identity"}) == [7, 7]
    assert twice("/tasks/?cookie") == [8, 9]
    assert twice("/api/v1/tasks/") == [1, 2]
    site.clock.now = 0.99
    assert twice("/tasks/") == [1, 1]
    site.clock.now = 1
    assert twice("/tasks/") == [10, 10]

    # A page's age counts from when it was begun.
    slow = site.begin("GET /slow/?hold", "Accept-Encoding: identity\r\n\r\n")
    wait_for(lambda: site.views.calls["/slow/"])
    site.clock.now = 2
    site.views.go.set()
    assert slow.recv(12) == b"HTTP/1.1 200"
    assert twice("/slow/?hold", Host="localhost", **{"Accept-Encoding": "identity"}) == [2, 2]


def test_the_desk_the_status_and_health_are_never_shared(market, sync, client, rf):
    async def is_shared(path, response):
        async def make():
            return response

        cache = PageCache(lambda: 0)
        request = rf.get(path)
        del request.META["HTTP_COOKIE"]
        await cache.get_or_make(request, make)
        return cache.get(request) is not None

    sync()
    paths = ["/", "/tasks/", "/decisions/", "/guardian/", "/status/", "/health", "/me/", "/tasks/new/"]
    assert [path for path in paths if asyncio.run(is_shared(path, client.get(path)))] == paths[:3]


def test_every_action_is_dear_unless_it_stops_something():
    lanes = {name: lane_of(f"/api/v1/transactions/{name}/") for name in ACTIONS}
    assert {name for name, lane in lanes.items() if lane != Lane.DEAR} == {"veto", "pause", "confirm-pause"}
    assert {lane_of(path) for path in [*URGENT, "/sealed", "/sets/0xAb/actions/veto/1/"]} == {Lane.URGENT}
    assert {lane_of(path) for path in ["/", "/actions/progress/", "/api/v1/transactions/"]} == {Lane.ORDINARY}


def test_a_worker_still_tells_gunicorn_that_it_lives_after_the_clock_is_set_back():
    notify = AsyncMock()
    config = uvicorn.Config(
        server.Server(WSGIHandler()), log_config=None, callback_notify=notify, **worker.Worker.CONFIG_KWARGS
    )
    config.load()
    running = uvicorn.Server(config)
    for error in (3_600, 0):
        with clock_off_by(error), ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, running.on_tick(0)).result()
    assert notify.await_count == 2
