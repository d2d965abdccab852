import time
from types import SimpleNamespace

import pytest

from governance.chain.clock import ChainClock
from governance.chain.units import HOUR
from tests.support.wrong_clock import clock_off_by


def see(clock, number, made_at):
    clock.observe(SimpleNamespace(number=number, timestamp=int(made_at)))


def hours(clock):
    return round(clock.offset / HOUR)


def test_an_old_block_on_an_idle_chain_says_nothing_about_the_clock():
    clock = ChainClock()
    for _ in range(2):
        see(clock, 5, time.time() - 9 * HOUR)
    assert clock.offset == 0
    see(clock, 6, time.time() - 12)
    assert clock.offset == 0


@pytest.mark.parametrize("off_by", [7, -7])
def test_a_fresh_block_corrects_a_clock_that_was_wrong_from_the_start(off_by):
    now = time.time()
    with clock_off_by(off_by * HOUR):
        clock = ChainClock()
        see(clock, 5, now - HOUR)
        see(clock, 6, now)
        assert hours(clock) == -off_by
    assert clock.offset == 0


@pytest.mark.parametrize(("jump", "correction"), [(7, -7), (-7, 0)])
def test_after_a_jump_with_no_block_the_earlier_time_is_used(jump, correction):
    clock = ChainClock()
    with clock_off_by(jump * HOUR):
        assert hours(clock) == correction
    assert clock.offset == 0


def test_a_block_shows_that_a_jump_was_right_as_after_a_sleep():
    clock = ChainClock()
    with clock_off_by(7 * HOUR):
        see(clock, 5, time.time())
        assert clock.offset == 0
