import pytest

from governance.advice import kinds
from governance.advice.kinds import KindRecord, label_tasks, record_by_kind
from governance.advice.recurring import switch
from governance.chain.identifiers import model_id
from tests.support.market import BRIEF


@pytest.fixture
def hired(market, sync, jev):
    jev.answer(lambda state, question: {"maths" if "poem" not in state["brief"] else "writing": 1})

    def hired(*texts):
        tasks = [market.delivered(brief={**BRIEF, "brief": text}) for text in texts]
        sync()
        return tasks

    return hired


def test_nothing_is_sent_until_it_is_on_and_never_to_the_practice_judge(hired, jev, settings):
    hired("Name a prime.")
    label_tasks()
    switch("kinds", on=True)
    settings.NETWORK, settings.PRACTICE_JUDGE_URL, settings.JEV_URL = "practice", jev.url, ""
    label_tasks()
    assert not jev.requests


def test_each_hired_brief_is_asked_about_once_and_makes_the_workers_record(hired, market, sync, jev, client):
    market.post({**BRIEF, "brief": "Nobody was hired for this."})
    tasks = hired("Name a prime.", "Name a prime.", "Write a poem.")
    for task, accepted in zip(tasks, (True, False, True), strict=True):
        market.grade(task, accepted)
    for task in tasks:
        market.finalize(task)
    sync()
    assert record_by_kind(model_id("claude")) == []

    switch("kinds", on=True)
    label_tasks()
    label_tasks()
    assert len(jev.requests) == 2
    assert record_by_kind(model_id("claude")) == [
        KindRecord("Maths and logic", 1, 1),
        KindRecord("Writing", 1, 0),
    ]
    assert "Maths and logic" in client.get("/workers/claude/").text


def test_a_days_briefs_are_capped(hired, jev, monkeypatch):
    monkeypatch.setattr(kinds, "BRIEFS_A_DAY", 2)
    hired("One.", "Two.", "Three.")
    switch("kinds", on=True)
    label_tasks()
    label_tasks()
    assert len(jev.requests) == 2


def test_an_outage_ends_the_pass(hired, jev):
    hired("One.", "Two.")
    jev.fail(400, times=9)
    switch("kinds", on=True)
    label_tasks()
    assert len(jev.requests) == 1
