import json

import pytest

from decisions.keccak import keccak_hex
from governance.archive.records import visible_record
from governance.archive.results import result_by_hash, result_uri, store_result, visible_result
from governance.archive.visibility import may_see
from governance.brain.worker import run_next_job
from governance.models import AnswerKey, Ask, Task

WORK = "the delivered work"
DIGEST = keccak_hex(WORK.encode())


@pytest.fixture
def public(sync):
    def public():
        sync()
        return may_see(Task.objects.order_by("id").first())

    return public


def uploaded(market, sync, number):
    market.hire(number, market.worker)
    sync()
    store_result(Task.objects.order_by("id").last(), WORK, DIGEST)
    market.submit(number, uri=result_uri(DIGEST), result_hash=DIGEST)
    return number


def test_work_is_public_while_it_stands_accepted_and_once_it_is_paid(market, public):
    number = market.delivered()
    seen = [public()]
    for step in (market.grade, market.dispute, market.rule, market.appeal, market.rule, market.finalize):
        step(number)
        seen.append(public())
    assert seen == [False, True, True, False, False, False, True]


def test_rejected_work_is_seen_only_by_the_worker_who_delivered_it(market, public):
    number = market.delivered(model=market.enrol())
    market.grade(number, False)
    market.finalize(number)
    assert not public()
    viewers = [
        viewer
        for viewer in (market.worker, market.poster, market.admin, "", None)
        if may_see(Task.objects.get(), viewer)
    ]
    assert viewers == [market.worker]


def test_a_house_tasks_work_is_public_from_its_grade_accepted_or_not(market, public):
    number = market.post_house_task()
    market.hire(number)
    market.submit(number)
    assert not public()
    market.grade(number, False)
    assert public()


def test_work_is_revealed_only_once_its_grade_is_confirmed(market, public):
    market.configure(confirmations=30)
    market.grade(market.delivered())
    assert not public()
    market.mine(30)
    assert public()


def test_on_an_idle_chain_quiet_time_confirms(market, public):
    market.configure(confirmations=30)
    market.grade(market.delivered())
    market.skip(30 * 15 + 5, mine=False)
    assert public()


def test_the_same_text_accepted_elsewhere_is_not_shown_on_the_rejected_task(market, sync):
    market.enrol()
    market.grade(uploaded(market, sync, market.post()), False)
    sync()
    assert (result_by_hash(DIGEST), result_by_hash(DIGEST, market.worker)) == (None, WORK)
    market.grade(uploaded(market, sync, market.post()), True)
    sync()
    assert result_by_hash(DIGEST) == WORK
    assert [visible_result(task) for task in Task.objects.order_by("id")] == [None, WORK]


def test_a_house_tasks_key_is_kept_from_its_worker_until_the_grade(market, sync, brain):
    market.enrol()
    number = market.post_house_task()
    AnswerKey.objects.create(brief_hash=market.task(number)["briefHash"], reference=b"the key", exact=False)
    uploaded(market, sync, number)
    sync()
    while not (ask := Ask.objects.filter(stage="grade", record__isnull=False).first()):
        assert run_next_job()
    before = visible_record(ask.record_id, market.worker)
    assert (before.withheld, b"the key" in before.body) == (True, False)
    brain()
    assert (
        json.loads(json.loads(visible_record(ask.record_id).body)["request"]["state"])["reference"]
        == "the key"
    )


def test_a_record_whose_task_a_reorg_replaced_stays_withheld(market, sync, brain, jev):
    before = market.head()
    jev.answer([0.9, 0.05, 0.05])
    market.delivered(WORK)
    brain()
    old = Ask.objects.get(stage="grade").record_id
    market.reorg(market.head() - before)
    market.grade(market.delivered("other work"))
    sync()
    assert may_see(Task.objects.get())
    assert WORK.encode() not in visible_record(old).body
