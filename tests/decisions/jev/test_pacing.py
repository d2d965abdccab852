import multiprocessing
import random
import shutil
import subprocess
import tempfile
import time

import pytest

from decisions.calls import Cause
from decisions.jev import pacing
from decisions.jev.answers import Reply
from decisions.jev.client import ask
from decisions.jev.endpoints import configured_endpoint
from decisions.jev.pacing import AccountUsage, RateLimits
from decisions.jev.request import Noul, Request
from tests.support.wrong_clock import clock_off_by

REQUEST = Request.about({}, {"q": Noul("Is it?")})


@pytest.fixture
def redis_server(settings):
    import redis

    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    with tempfile.TemporaryDirectory() as folder:
        command = ["redis-server", "--port", "0", "--unixsocket", f"{folder}/socket", "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
            try:
                settings.CACHE_URL = f"unix://{folder}/socket"
                while server.poll() is None:
                    try:
                        redis.Redis.from_url(settings.CACHE_URL).ping()
                        break
                    except redis.ConnectionError:
                        time.sleep(0.01)
                yield server
            finally:
                server.kill()


def test_no_window_ever_holds_more_than_its_limit():
    chance, usage, now, sent = random.Random(1), AccountUsage(), 0, []
    for _ in range(3_000):
        now += chance.randrange(300)
        tokens = chance.randrange(1, 700)
        if not usage.take(now, tokens, RateLimits(100, 1_000), binding=chance.random() < 0.5):
            sent.append((now, tokens))
    assert max(sum(start <= at < start + 60_000 for at, _ in sent) for start, _ in sent) == 100
    assert 900 < max(sum(n for at, n in sent if start <= at < start + 1_000) for start, _ in sent) <= 1_000


def test_advisory_asks_leave_room_for_binding_ones():
    usage, limits = AccountUsage(), RateLimits(8, 1_000)
    assert [usage.take(0, 1, limits, binding=False) for _ in range(7)] == [0] * 6 + [60_000]
    assert [usage.take(0, 1, limits, binding=True) for _ in range(3)] == [0, 0, 60_000]


def test_advisory_asks_yield_to_a_binding_one_that_waits():
    usage, limits = AccountUsage(), RateLimits(100, 1_000)
    usage.take(0, 500, limits, binding=False)
    wait = usage.take(0, 900, limits, binding=True)
    assert usage.take(wait, 1, limits, binding=False) > 0
    assert usage.take(wait, 900, limits, binding=True) == 0


def test_a_request_above_a_seconds_allowance_goes_alone_and_is_paid_off():
    usage, limits = AccountUsage(), RateLimits(100, 1_000)
    assert usage.take(0, 3_000, limits, binding=True) == 0
    assert usage.take(0, 1, limits, binding=True) == 3_000


def test_an_ask_waits_for_room_within_its_budget(jev, settings):
    settings.JEV_TOKENS_PER_SECOND = 400
    assert [type(ask(REQUEST, binding=True)) for _ in range(2)] == [Reply, Reply]


def test_with_no_room_in_its_budget_an_ask_sends_nothing(jev, settings):
    settings.JEV_REQUESTS_PER_MINUTE = 1
    ask(REQUEST)
    failure = ask(REQUEST, budget=1)
    assert (failure.cause, failure.cost_nano_usd, len(jev.requests)) == (Cause.NO_CAPACITY, 0, 1)
    assert 1 < failure.retry_after <= 61


def admitted(tries):
    return sum(pacing.admit(configured_endpoint(), 1, binding=True) is None for _ in range(tries))


@pytest.mark.parametrize("store", ["file", "redis"])
def test_processes_share_one_allowance(jev, settings, request, store):
    if store == "redis":
        request.getfixturevalue("redis_server")
    jev.close()
    settings.JEV_REQUESTS_PER_MINUTE = 50
    with multiprocessing.get_context("fork").Pool(3) as processes:
        assert sum(processes.map(admitted, [30] * 3)) == 50


def forget(settings):
    """What a restart does to a Redis that saves nothing."""
    import redis

    redis.Redis.from_url(settings.CACHE_URL).flushdb()


def test_a_redis_restart_forgets_no_request(jev, settings, redis_server):
    settings.JEV_REQUESTS_PER_MINUTE = 50
    assert admitted(30) == 30
    forget(settings)
    assert admitted(30) == 20


def test_after_a_restart_machines_that_share_an_account_wait_out_the_minute(
    jev, settings, redis_server, tmp_path
):
    for machine in "aba":
        settings.DATA_DIR = tmp_path / machine
        assert admitted(1) == 1
    forget(settings)
    for machine in "ac":
        settings.DATA_DIR = tmp_path / machine
        assert 0 < pacing.admit(configured_endpoint(), 1, binding=True).retry_after <= 60


def test_losing_redis_stops_asks_and_never_bypasses_the_limit(jev, redis_server):
    assert isinstance(ask(REQUEST), Reply)
    redis_server.kill()
    redis_server.wait()
    assert [ask(REQUEST, binding=binding).cause for binding in (True, False)] == [Cause.PACING_DOWN] * 2
    assert len(jev.requests) == 1


def test_a_pause_and_a_used_allowance_do_not_outlive_a_wrong_clock(jev, settings):
    settings.JEV_REQUESTS_PER_MINUTE, endpoint = 1, configured_endpoint()
    with clock_off_by(7 * 3_600):
        pacing.admit(endpoint, 1, binding=True)
        pacing.pause(endpoint, "Refused.")
    assert pacing.admit(endpoint, 1, binding=True).retry_after <= 60
    with clock_off_by(62):
        assert pacing.admit(endpoint, 1, binding=True) is None
