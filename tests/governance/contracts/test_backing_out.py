"""A poster's cancelling and raising of the bar, and a worker's declining."""

import pytest

from governance.chain.identifiers import NO, model_id
from tests.support.evm import refused
from tests.support.market import DAY, HIRE, USDG
from tests.support.task_steps import task_that_is


def recorded_hire(market, task, model="claude"):
    """The call that applies a hire which is recorded now."""
    decision = market.record(HIRE, market.contracts.task_subject(task), model_id(model))
    return market.board.call("hire", task, decision)


def test_a_cancelled_task_is_refunded_in_full_and_cannot_be_hired_for(market):
    task = market.post()
    hire = recorded_hire(market, task)
    assert [name for name, _ in market.events(market.cancel(task))] == ["Cancelled", "BountyRefunded"]
    assert market.balance(market.poster) == 10_000 * USDG
    with refused("BadStatus"):
        market.send(hire, market.brain)


def test_a_hire_that_was_recorded_before_the_bar_rose_fails(market):
    task = market.post()
    hire = recorded_hire(market, task)
    market.send(market.board.call("raiseGradeBar", task, 10_000), market.poster)
    with refused("StaleDecision"):
        market.send(hire, market.brain)
    market.hire(task)


@pytest.mark.parametrize(("asked", "bar"), [(0, 7_000), (7_000, 7_000), (7_001, 7_001)])
def test_a_bar_can_be_set_in_the_posting_but_not_lowered(market, asked, bar):
    post = market.board.call("postWithBar", USDG, market.now() + DAY, NO, "", asked)
    task = market.task(market.send_post(post, market.poster))
    assert (task["gradeThresholdBps"], task["ruleThresholdBps"]) == (bar, bar)


def test_a_worker_declines_within_15_minutes_and_the_task_gets_its_time_back(market):
    task = task_that_is(market, "hired")
    earlier = recorded_hire(market, task)
    market.skip(901)
    with refused("TooLate"):
        market.decline(task)
    market.skip(-1)
    declined = market.event(market.decline(task), "Declined")
    assert declined["deadline"] == market.step_ends_at(task) == market.now() + DAY - 60
    assert (market.task(task)["model"], market.read(market.staking.call("held", market.worker))) == (NO, 0)
    with refused("StaleDecision"):
        market.send(earlier, market.brain)
    with refused("ModelInactive"):
        market.hire(task, market.worker)
    market.hire(task)


def test_the_third_decline_refunds_the_task(market):
    task = market.post()
    for model in ("claude", "gpt", "gemini"):
        market.hire(task, model)
        receipt = market.decline(task)
    assert market.event(receipt, "BountyRefunded")["reason"] == 0
    assert market.balance(market.poster) == 10_000 * USDG


def test_a_worker_declines_ten_tasks_a_day_and_no_house_task(market):
    def hired(task):
        market.hire(task)
        return task

    with refused("HouseTask"):
        market.decline(hired(market.post_house_task()))
    for _ in range(10):
        market.decline(hired(market.post()))
    market.skip(DAY - 1)
    eleventh = hired(market.post())
    with refused("TooManyDeclines"):
        market.decline(eleventh)
    market.skip(1)
    market.decline(eleventh)
