"""The rule is tested on a made-up clock, so nothing here waits."""

import os
import time
from collections import deque

import pytest

from governance.chain.pacing import (
    FORGOTTEN_AFTER,
    NodeLimit,
    Pacer,
    Priority,
    current_priority,
    page_priority,
    priority,
)

START = 1_000_000.0


class LimitedNode:
    """Serves `calls` in any `seconds`, and refuses everything for `penalty` seconds once that is passed."""

    def __init__(self, calls, seconds, penalty=0):
        self.calls, self.seconds, self.penalty = calls, seconds, penalty
        self.recent, self.shut_until = deque(), 0

    def serves(self, now, count):
        while self.recent and self.recent[0] <= now - self.seconds:
            self.recent.popleft()
        if now >= self.shut_until:
            if len(self.recent) + count <= self.calls:
                self.recent.extend([now] * count)
                return True
            self.shut_until = now + self.penalty
        return False


def read_flat_out(node, limit, seconds, start=START, batch=100):
    """The calls served and the refusals met by a reader that always wants more, at 50 ms a request."""
    now, served, refusals, waited = start, 0, 0, 0
    while now < start + seconds:
        was_paced = bool(limit.rate)
        calls, wait = limit.take(now, batch, Priority.BACKGROUND, waited)
        if not calls:
            now, waited = now + wait + 0.001, waited + wait
            continue
        if node.serves(now, calls):
            served += calls
            limit.count(now, now, 0 if was_paced else calls)
            limit.resume(now + 0.05)
        else:
            refusals += 1
            limit.count(now, now, -calls if was_paced else 0)
            limit.slow_down(now + 0.05, now)
        now, waited = now + 0.05, 0
    return served, refusals


@pytest.mark.parametrize(
    ("calls", "seconds", "penalty", "share"),
    [(100, 6, 0, 0.85), (3, 1, 0, 0.85), (300, 1, 0, 0.85), (600, 60, 0, 0.85), (25, 1, 3, 0.75)],
)
def test_once_it_has_learned_a_limit_it_uses_most_of_it_and_is_seldom_refused(calls, seconds, penalty, share):
    node, limit = LimitedNode(calls, seconds, penalty), NodeLimit()
    read_flat_out(node, limit, 180)
    served, refusals = read_flat_out(node, limit, 600, START + 180)
    assert served > share * 600 * calls / seconds
    assert refusals < 30


def test_a_four_minute_ban_is_probed_gently_and_recovered_from():
    node, limit = LimitedNode(100, 6), NodeLimit()
    read_flat_out(node, limit, 60)
    node.shut_until = START + 300
    assert read_flat_out(node, limit, 240, START + 60) <= (0, 36)
    served, refusals = read_flat_out(node, limit, 60, START + 300)
    assert (served > 550, refusals) == (True, 0)


def spent(level):
    """A node's limit once calls of that level have taken all that they may."""
    limit = NodeLimit(rate=16)
    while limit.take(START, 100, level)[0]:
        pass
    return limit


@pytest.mark.parametrize("level", [Priority.NORMAL, Priority.PAGE, Priority.BACKGROUND])
def test_an_urgent_call_goes_at_once_whatever_else_is_queueing(level):
    assert spent(level).take(START, 4, Priority.URGENT) == (4, 0)


def test_waiting_calls_go_in_order_of_priority():
    limit = spent(Priority.URGENT)
    waits = [limit.take(START, 1, level)[1] for level in Priority]
    assert 0 < waits[0] < waits[1] < waits[2] < waits[3]


def test_history_is_not_starved_for_ever():
    limit = spent(Priority.BACKGROUND)
    assert [limit.take(START, 1, Priority.BACKGROUND, waited)[0] for waited in (1, 4)] == [0, 1]


def test_a_veto_tries_every_second_through_a_long_pause():
    limit = NodeLimit()
    limit.slow_down(START, START, retry_after=30)
    assert [limit.take(START + 1, 1, level)[0] for level in (Priority.NORMAL, Priority.URGENT)] == [0, 1]


def test_calls_that_were_refused_together_slow_it_down_once():
    limit = NodeLimit(rate=16)
    for _ in range(30):
        limit.slow_down(START + 0.1, START)
    assert (limit.rate, limit.pause) == (8, 0.25)


def test_a_limit_that_is_not_met_for_an_hour_is_forgotten():
    limit = NodeLimit()
    limit.slow_down(START, START)
    limit.forget_if_stale(START + FORGOTTEN_AFTER)
    assert limit == NodeLimit()


def test_a_pages_patience_covers_all_of_its_calls_and_any_others_starts_afresh():
    def extension():
        first = current_priority()[1].give_up_at()
        time.sleep(0.001)
        with priority(Priority.BACKGROUND):
            return current_priority()[1].give_up_at() - first

    assert page_priority(lambda request: extension())(None) == 0 < extension()


def refused_for_a_minute(pacer):
    pacer.report(time.monotonic(), refused=1, retry_after=60)


def may_go(pacer):
    with priority(Priority.NORMAL):
        return bool(pacer.turn(1, give_up=0))


@pytest.fixture
def url(tmp_path, settings):
    settings.DATA_DIR = tmp_path
    return f"https://node.example/{tmp_path.name}-{time.time_ns()}"


def test_one_process_being_refused_holds_back_the_others_on_that_node_only(url):
    refused_for_a_minute(Pacer(url))
    assert (may_go(Pacer(url)), may_go(Pacer(url + "-other"))) == (False, True)


@pytest.mark.services
@pytest.mark.skipif(not os.environ.get("TEST_REDIS_URL"), reason="needs Redis")
def test_machines_that_share_only_redis_share_the_limit(url, settings, tmp_path):
    settings.CACHE_URL = os.environ["TEST_REDIS_URL"]
    refused_for_a_minute(Pacer(url))
    settings.DATA_DIR = tmp_path / "elsewhere"
    assert not may_go(Pacer(url))


def test_calls_are_still_made_and_paced_with_neither_redis_nor_a_data_folder(url, settings, tmp_path):
    (tmp_path / "pacing").write_text("A file where the folder should be.")
    settings.CACHE_URL = f"unix://{tmp_path}/no-redis"
    pacer = Pacer(url)
    assert may_go(pacer)
    refused_for_a_minute(pacer)
    assert not may_go(pacer)
