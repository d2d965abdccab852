"""The second grader on a real chain: its say, the wait for it, and who reads its reason."""

import pytest

from governance.brain.second_grader import LONGEST_WAIT
from governance.models import Decision, GraderAttempt, Task
from portal import monitoring
from portal.settings import SECOND_GRADER as DEFAULT
from tests.support.chat import fails, says
from tests.support.deciding import alert_titles, record_of
from tests.support.market import on_both_releases
from tests.support.visitors import signed_in, words

POOR = says({"reason": "It says zebra.", "probabilities": {"0": 0.9, "1": 0.1, "2": 0}})


@pytest.fixture(autouse=True)
def _as_shipped(settings):
    settings.SECOND_GRADER = DEFAULT
    settings.RATE_LIMITS = dict.fromkeys(settings.RATE_LIMITS, 0)


def latest():
    return Decision.objects.latest("id")


@on_both_releases
def test_it_acts_by_default_on_a_new_set_alone_and_both_sides_are_told(market, sync, brain, chat):
    is_new, task = market.contracts.features.second_grader, market.post()
    market.hire(task, market.enrol())
    sync()
    worker = signed_in(market.worker)
    for page in ("/tasks/new/?template=writing", f"/actions/deliver/{task}/"):
        told = words(worker, page)
        assert ("The work is read by" in told, "a second grader, deepseek" in told) == (True, is_new)
    chat.script(POOR)
    market.submit(task, "13")
    brain()
    assert (len(chat.requests), Task.objects.get().accepted) == (is_new, not is_new)
    number = latest().number
    for url in (
        f"/tasks/{task}/",
        f"/api/v1/tasks/{task}/",
        f"/decisions/{number}/",
        f"/api/v1/decisions/{number}/",
    ):
        assert ["zebra" in each.get(url).text for each in (worker, signed_in(market.poster))] == [
            is_new,
            False,
        ]


def test_it_is_asked_once_stored_and_counted_however_often_jev_fails(
    market, brain, jev, chat, client, monkeypatch
):
    monkeypatch.setattr(monitoring, "grader_totals", monitoring.AttemptTotals(GraderAttempt))
    chat.always = POOR
    jev.fail(422, times=5)
    market.delivered()
    for _ in range(6):
        brain()
        market.skip(901)
    assert (len(jev.requests), len(chat.requests), record_of(latest())["second"]["paid"]) == (6, 1, 0)
    assert GraderAttempt.objects.get().input_tokens > 0
    assert "portal_second_grader_asks_total 1.0" in client.get("/metrics").text
    assert "The second grader" in words(client, f"/decisions/{latest().number}/")


def test_it_is_waited_for_15_minutes_and_then_jev_decides_at_the_tasks_own_bar(
    market, brain, jev, chat, client
):
    chat.script(fails(401), fails(401), POOR)
    chat.always = fails(401)
    first = market.delivered()
    for wait in (60, 180):
        brain()
        assert "Waiting for the second grader" in words(client, f"/tasks/{first}/")
        market.skip(wait)
    brain()
    assert (market.task(first)["accepted"], "second" in record_of(latest())) == (False, True)

    jev.answer([0.1, 0.15, 0.75])
    second = market.delivered()
    brain()
    market.skip(LONGEST_WAIT - 30)
    brain()
    assert len(jev.requests) == 1
    market.skip(31)
    brain()
    assert (market.task(second)["accepted"], latest().confidence_bps) == (True, 7_500)
    assert "the first judge decided alone" in words(client, f"/decisions/{latest().number}/")
    assert "The second grader cannot be asked" in alert_titles()


def test_the_wait_never_costs_a_task_its_grade(market, brain, chat):
    chat.always = fails(401)
    task = market.delivered()
    market.skip(market.task(task)["gradeWindow"] - 400)
    brain()
    market.skip(101)
    brain()
    assert (len(chat.requests), market.task(task)["accepted"]) == (1, True)


def test_a_grader_in_the_shadow_has_a_say_on_an_appeal(market, brain, jev, chat, settings):
    settings.SECOND_GRADER = "shadow"
    chat.script(fails(401), *[says({"reason": "Right.", "probabilities": {"pay": 1, "refund": 0}})] * 2)
    task = market.delivered()
    brain()
    jev.answer({"pay": 0.25, "refund": 0.75})
    market.dispute(task)
    brain()
    assert (Task.objects.get().ruling_pays, "shadow" in record_of(latest())) == (False, True)
    jev.answer({"pay": 0.7, "refund": 0.3})
    market.appeal(task)
    brain()
    assert (Task.objects.get().ruling_pays, latest().confidence_bps) == (True, 8_500)
