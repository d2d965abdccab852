import json

import pytest
from django.db.models import F

from decisions.advice.points.database import export_lines, set_mode, set_org
from governance.archive.results import stored_result
from governance.brain import house_work
from governance.house.providers import CAP_REACHED, DOWN_FOR, PROVIDER_DOWN, spent_today, why_unavailable
from governance.models import Alert, HouseCall, Job, Task, Transaction
from governance.models.tasks import Status
from portal.practice import accounts
from tests.support.chat import SERVED_MODEL, fails, says
from tests.support.market import DAY, USDG
from tests.support.wrong_clock import clock_off_by

CENT = 10**7


@pytest.fixture
def work(market, brain, chat, jev, settings):
    """Call it to post a task, which Jev gives to claude, and to see how far it gets."""
    settings.HOUSE_MODELS = {"claude": [("small", None)], "gpt": [("other", None)]}
    jev.answer("claude")

    def work(**post):
        number = market.post(**post)
        brain()
        return Task.find(1, number)

    return work


def ledger(*fields):
    return [tuple(json.loads(line)[field] for field in fields) for line in export_lines()]


def test_a_house_model_does_the_work_and_submits_it_from_its_own_key(work, chat, brain):
    chat.script(says("17", cost=0.02))
    task = work()
    brain(impatient=True)
    assert (task.status, task.deliverer) == (Status.GRADED, accounts.BY_NAME["claude"].address)
    assert stored_result(task) == "17"
    [request] = chat.requests
    assert request["model"] == "small"
    assert "Name a prime number between 10 and 20." in request["messages"][-1]["content"]
    assert list(HouseCall.objects.values_list("served_by", "cost_nano_usd")) == [(SERVED_MODEL, 2 * CENT)]
    assert Transaction.objects.filter(function="submit").count() == 1
    assert not ledger("point")


def test_a_house_model_delivers_in_the_time_that_a_pause_gave_back(work, market, chat, brain):
    market.post()
    market.pause()
    market.skip(2 * DAY)
    market.pause(False)
    chat.script("17")
    brain()
    assert Task.find(1, 1).status == Status.GRADED


def test_a_clock_that_jumps_ahead_as_the_work_begins_does_not_end_the_task(work, chat, brain, monkeypatch):
    def under_a_wrong_clock(*given, real=house_work.do_task, **named):
        with clock_off_by(30 * DAY):
            return real(*given, **named)

    chat.script("17")
    with monkeypatch.context() as patch:
        patch.setattr(house_work, "do_task", under_a_wrong_clock)
        assert work().status == Status.HIRED
    brain(impatient=True)
    assert Task.objects.get().status == Status.GRADED


def test_work_that_is_stored_is_not_done_again_after_a_crash(work, chat, brain, monkeypatch):
    chat.script("17", "19")
    with monkeypatch.context() as patch:
        patch.setattr(house_work, "send", lambda *details, **options: 1 / 0)
        task = work()
    assert task.status == Status.HIRED
    brain(impatient=True)
    assert (stored_result(Task.objects.get()), len(chat.requests)) == ("17", 1)


def test_a_provider_that_fails_is_recovered_from_in_act_mode(work, chat, other_chat, jev):
    set_mode("recovery.path", "act")
    jev.answer({"retry_other_provider": 0.97, "stop": 0.03})
    chat.script(fails(503))
    other_chat.script("17")
    assert stored_result(work()) == "17"
    assert ledger("point", "org", "issue", "mode", "pick", "rule", "action", "did") == [
        (
            "recovery.path",
            "claude",
            1,
            "act",
            "retry_other_provider",
            "ask_human",
            "retry_other_provider",
            "jev",
        )
    ]
    assert not house_work.open_flags()


def test_a_provider_that_fails_is_left_to_the_rule_in_shadow_mode(work, chat, other_chat, jev, brain):
    set_mode("recovery.path", "shadow")
    jev.answer({"retry_other_provider": 0.97, "stop": 0.03})
    chat.script(fails(404), "17")
    task = work()
    brain(impatient=True)
    assert (task.status, len(chat.requests), other_chat.requests) == (Status.HIRED, 1, [])
    assert ledger("mode", "pick", "action", "did") == [
        ("shadow", "retry_other_provider", "ask_human", "rule")
    ]
    assert "HTTP 404" in Alert.objects.get(title="The house model claude needs help with task 1").body
    assert "its operator has been told" in Job.objects.note_on(task.about)

    [flag] = house_work.open_flags()
    house_work.try_again(flag)
    brain()
    assert stored_result(Task.objects.get()) == "17"


@pytest.mark.slow
def test_a_model_waits_out_its_providers_outage_and_is_not_offered_meanwhile(work, market, chat, brain):
    chat.always = fails(503)
    work()
    market.hire(market.post(), "claude")
    for _ in range(6):
        market.skip(301)
        brain()
    assert (why_unavailable("claude"), why_unavailable("gpt"), spent_today()) == (
        PROVIDER_DOWN,
        "",
        25 * CENT,
    )
    assert work().status == Status.OPEN
    assert [each.title for each in Alert.objects.all()] == [
        "The provider of the house model claude is failing"
    ]

    chat.always = says("17")
    market.skip(301)
    brain()
    assert [Task.find(1, number).status for number in (1, 2)] == [Status.GRADED] * 2
    assert (why_unavailable("claude"), house_work.open_flags()) == ("", [])


def test_a_task_is_tried_again_though_another_got_through_just_after_its_failure(
    work, chat, brain, monkeypatch
):
    def beside_another(task, brief, do_task=house_work.do_task, **options):
        outcome = do_task(task, brief, **options)
        HouseCall.objects.create(contract_set_id=1, task_number=99, model_name="claude", served_by="a model")
        return outcome

    monkeypatch.setattr(house_work, "do_task", beside_another)
    chat.script(fails(503), "17")
    work()
    brain(impatient=True)
    assert (stored_result(Task.objects.get()), house_work.open_flags()) == ("17", [])
    assert not Alert.objects.exists()


def test_a_model_with_no_task_to_try_is_offered_again_after_a_rest(work, chat):
    chat.always = fails(401)
    work()
    assert why_unavailable("claude") == PROVIDER_DOWN
    HouseCall.objects.update(at=F("at") - DOWN_FOR)
    assert why_unavailable("claude") == ""


def test_failures_that_may_be_charged_for_are_not_repeated_for_ever(work, chat, brain):
    chat.always = lambda request: "OK" if "prime" not in str(request) else fails(504)
    work()
    for _ in range(5):
        brain(impatient=True)
    assert (HouseCall.objects.exclude(cause="").count(), len(house_work.open_flags())) == (4, 1)


def test_stop_gives_the_task_up_without_an_alert(work, chat, jev):
    set_mode("recovery.path", "act")
    jev.answer({"stop": 0.97, "retry_same": 0.03})
    assert "has given this task up" in Job.objects.note_on(work().about)
    assert not Alert.objects.exists()


def test_a_model_that_is_switched_off_is_never_asked_about(work, chat):
    set_mode("recovery.path", "act")
    set_org("claude", jev=False)
    work()
    assert ledger("miss", "action") == [("org_off", "ask_human")]


@pytest.mark.parametrize(
    ("usdg", "pick", "used"), [(2, "large", "large"), (2, "small", "small"), (5, "small", "large")]
)
def test_jev_picks_the_tier_down_to_the_bountys_floor(work, chat, jev, settings, usdg, pick, used):
    settings.HOUSE_MODELS["claude"] = [("small", None), ("large", 5 * USDG)]
    set_mode("routing.tier", "act")
    jev.answer({pick: 1})
    chat.script("17")
    work(bounty=usdg * USDG)
    assert chat.requests[0]["model"] == used


def test_work_that_a_verdict_holds_is_neither_delivered_nor_quoted(work, chat, settings):
    settings.HOUSE_HOLD_WEAK_WORK = True
    chat.script("```python\ndef SECRET(:\n```")
    assert work().status == Status.HIRED
    assert house_work.open_flags()[0].reason == "A run verdict held its work back."
    assert "SECRET" not in Alert.objects.get().body


def test_a_reply_that_was_cut_off_is_not_delivered(work, chat):
    chat.script(says("1", finish="length"))
    assert work().status == Status.HIRED


def test_an_unknown_cost_counts_against_the_days_cap(work, chat, settings):
    settings.HOUSE_DAILY_NANO_USD = 40 * CENT
    chat.always = says("17", cost=None)
    assert work().status == Status.GRADED
    assert (spent_today(), why_unavailable("gpt")) == (25 * CENT, CAP_REACHED)
    assert work().status == Status.OPEN


def test_a_hired_model_does_not_spend_past_the_cap(work, market, brain, chat, settings):
    settings.HOUSE_DAILY_NANO_USD = 10 * CENT
    market.hire(market.post(), "claude")
    brain()
    assert (chat.requests, house_work.open_flags()[0].reason) == ([], CAP_REACHED)


def test_a_model_needs_both_a_provider_and_a_mapping(work, settings):
    assert not why_unavailable("claude")
    assert why_unavailable("grok")
    settings.CHAT_URL = ""
    assert why_unavailable("claude")
