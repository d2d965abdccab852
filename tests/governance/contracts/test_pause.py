from itertools import pairwise

import pytest

from tests.support.evm import STRANGER, refused
from tests.support.market import DAY, HOUR
from tests.support.task_steps import STEPS, finalize, task_that_is


def paused(market):
    return market.read(market.board.call("paused"))


@pytest.mark.parametrize(("status", "next_step"), list(pairwise(STEPS)))
def test_a_pause_stops_the_clock_and_the_brain_but_not_the_parties(market, status, next_step):
    task = task_that_is(market, status)
    ends_at = market.step_ends_at(task)
    market.pause()
    market.skip(10 * DAY)
    assert market.step_ends_at(task) == ends_at + 10 * DAY
    with refused("IsPaused"):
        finalize(market, task)
    if next_step in ("submitted", "disputed", "appealed"):
        with market.env.anchor():
            STEPS[next_step](market, task)
    else:
        with refused("IsPaused"):
            STEPS[next_step](market, task)
    market.pause(False)
    market.skip(ends_at + 10 * DAY - market.now() - 1)
    with refused("TooEarly"):
        finalize(market, task)
    STEPS[next_step](market, task)


def test_nothing_is_posted_cancelled_or_declined_in_a_pause(market):
    hired, waiting = task_that_is(market, "hired"), market.post()
    market.pause()
    market.skip(DAY)
    for act in (market.post, lambda: market.cancel(waiting), lambda: market.decline(hired)):
        with refused("IsPaused"):
            act()
    market.pause(False)
    market.decline(hired)


def test_a_step_that_begins_in_a_pause_has_its_whole_time_afterwards(market):
    task = task_that_is(market, "hired")
    market.pause()
    market.skip(HOUR)
    market.submit(task)
    market.skip(HOUR)
    market.pause()
    market.pause(False)
    assert market.step_ends_at(task) == market.now() + market.task(task)["gradeWindow"]


def test_after_30_paused_days_since_its_last_decision_a_task_settles_as_it_stands(market):
    old, decided, hired = market.delivered(), market.delivered(), market.post()
    market.pause()
    market.skip(20 * DAY)
    market.pause(False)
    market.grade(decided)
    market.hire(hired)
    posted = market.post()
    market.pause()
    for tasks, days, status in (([old], 10, 7), ([hired, posted, decided], 20, 6)):
        market.skip(days * DAY - 1)
        for task in tasks:
            with refused("IsPaused"):
                finalize(market, task)
        market.skip(1)
        for task in tasks:
            finalize(market, task)
        assert market.task(tasks[-1])["status"] == status
    assert market.balance(market.board.address) == 0


def test_the_watchers_pause_lapses_after_three_days_and_cannot_be_kept_up(market):
    task, announce = market.post(), market.board.call("endLapsedPause")
    ends_at = market.step_ends_at(task)
    assert market.event(market.pause(by=market.watcher), "PauseLapses")["at"] == market.now() + 3 * DAY
    market.skip(3 * DAY - 1)
    market.pause(by=market.watcher)
    with refused("TooEarly"):
        market.send(announce)
    assert paused(market)
    market.skip(1)
    assert not paused(market)
    market.skip(3 * DAY - 1)
    assert market.step_ends_at(task) == ends_at + 3 * DAY
    with market.env.anchor():
        assert market.events(market.send(announce)) == [("PausedSet", {"paused": False})]
        with refused("TooEarly"):
            market.send(announce)
    with market.env.anchor():
        assert market.event(finalize(market, task), "PausedSet") == {"paused": False}
    with refused("NotAllowed"):
        market.pause(by=market.watcher)
    market.skip(1)
    market.pause(by=market.watcher)
    assert (paused(market), market.read(market.board.call("pausedSeconds"))) == (True, 3 * DAY)


@pytest.mark.parametrize(("after", "paused_days"), [(2 * DAY, 7), (4 * DAY, 8)])
def test_the_safes_pause_does_not_lapse_whether_it_confirms_the_watchers_or_follows_it(
    market, after, paused_days
):
    market.pause(by=market.watcher)
    market.skip(after)
    market.pause()
    market.pause(by=market.watcher)
    market.force(market.board.call("pauseBriefly"))
    market.skip(5 * DAY)
    assert (paused(market), market.read(market.board.call("pausedSeconds"))) == (True, paused_days * DAY)


def test_the_watcher_can_pause_again_at_once_when_the_safe_has_acted(market):
    market.pause(by=market.watcher)
    market.pause(False)
    market.pause(by=market.watcher)
    market.skip(3 * DAY)
    market.send(market.gate.call("setWatcher", STRANGER), market.guardian)
    market.pause(by=STRANGER)
    assert paused(market)


def test_only_the_guardians_seat_and_the_owner_pause_the_board(market):
    for call in (market.board.call("setPaused", True), market.board.call("pauseBriefly")):
        with refused("NotGuardian"):
            market.send(call, market.watcher)
