"""One account's junk must not hold up anyone else, or run up the judge's bill."""

import pytest

from governance.brain import quotas
from governance.models import Cursor, Job, Task
from governance.models.tasks import Status
from governance.scheduling.jobs import BACKGROUND
from tests.support.deciding import workers
from tests.support.market import BRIEF, DAY, HOUR
from tests.support.reading import Shown

PROVEN = (3, 0)


@pytest.fixture(autouse=True)
def small_quota(monkeypatch, settings):
    monkeypatch.setattr(quotas, "ROUNDS_AN_HOUR", 2)
    settings.HOUSE_TASKS = False


def unsure(state, question):
    return dict.fromkeys(question["criteria"], 1 / len(question["criteria"]))


@pytest.mark.slow
def test_a_poster_whose_tasks_come_to_nothing_waits_and_others_do_not(market, sync, brain, jev, client):
    workers(market, sync, PROVEN, PROVEN)
    jev.answer(unsure)
    junk = [market.post() for _ in range(5)]
    brain()
    assert len(jev.requests) == 2
    waiting = next(each for each in junk if not Task.find(1, each).holds)
    assert "2 hire rounds in the last hour" in Shown(client.get(f"/tasks/{waiting}/").text).text

    market.post(poster=market.new_account())
    brain(impatient=True)
    assert len(jev.requests) == 3
    market.skip(HOUR + 1)
    brain()
    assert len(jev.requests) == 3 + 2 + 1


@pytest.mark.slow
def test_accepted_work_does_not_count_against_its_poster(market, sync, brain):
    workers(market, sync, PROVEN, PROVEN)
    for _ in range(4):
        task = market.post()
        brain()
        market.submit(task)
        brain()
    assert list(Task.objects.values_list("accepted", flat=True)) == [True] * 4


def test_the_sandbox_counts_against_the_quota_too(market, brain, monkeypatch):
    tried = []
    monkeypatch.setattr(
        "decisions.sandbox.defects.brief_defect", lambda brief: tried.append(brief) or "Broken."
    )
    for _ in range(4):
        market.post(BRIEF | {"brief": "Write f.\n\n```python checks\nassert f(\n```"})
    brain()
    assert len(tried) == 2


def test_a_flood_of_proposals_waits_and_another_proposers_does_not(market, brain, jev, client):
    jev.answer("keep")
    for fee in range(4):
        last = market.propose(market.board.call("setFee", fee, market.admin))
        brain()
    market.propose(market.board.call("setFee", 99, market.admin), proposer=market.new_account())
    brain()
    assert len(jev.requests) == 3
    assert "so this one waits" in Shown(client.get(f"/proposals/{last}/").text).text


@pytest.mark.slow
def test_a_posters_later_tasks_are_tried_less_often(market, brain, monkeypatch):
    monkeypatch.setattr(quotas, "SHORTEST_INTERVAL", 1)
    for _ in range(12):
        market.post(duration=2 * DAY)
    market.post(poster=market.new_account())
    brain()
    Job.objects.update(retries=0, cause="")
    began = Cursor.load().now
    brain(impatient=True)
    waits = [Job.objects.get(about=task.about).due_at - began for task in Task.objects.order_by("id")]
    assert waits[11] >= 11
    assert max(waits[0], waits[12]) < waits[11]
    assert set(Task.objects.values_list("status", flat=True)) == {Status.OPEN}


def test_slow_briefs_hold_one_thread_a_poster_and_half_in_all(settings, db):
    settings.QUEUE_THREADS = {BACKGROUND: 4}
    first, second, third = (Task(id=1, poster=name) for name in "abc")
    with quotas.turn_to_fetch(first) as wait:
        assert wait is None
        with quotas.turn_to_fetch(first) as wait:
            assert "its turn" in wait.note
        with quotas.turn_to_fetch(second) as wait, quotas.turn_to_fetch(third) as beyond_half:
            assert (wait, beyond_half.cause) == (None, "turn")
        with quotas.turn_to_fetch(third) as wait:
            assert wait is None
