"""Sealed tests and keys, from their upload to settlement. Only a test that the work fails names a zebra."""

import logging
import re

import pytest
from django.core.management import call_command

from decisions.documents.seals import seal_key, seal_tests
from governance.archive.sealed import LONGEST_HOLD
from governance.audit.checks import LAG
from governance.brain.hiring import AWAITS_UPLOAD, SEALED_DEFECT
from governance.brain.sources import draw_brief
from governance.house.generators import generate
from governance.models import Alert, Ask, Decision, Job, Task
from governance.models.tasks import Status
from portal.presenters.search import search
from portal.search.indexing import update_index
from tests.portal.test_withholding import leaks
from tests.support.deciding import workers
from tests.support.market import DAY, on_both_releases
from tests.support.sealing import CODE, FITTED, QUESTION, TESTS, post_sealed, upload_sealed
from tests.support.uploads import deliver
from tests.support.visitors import signed_in, words
from tests.support.watching import watchers_verdict


@pytest.fixture(autouse=True)
def _no_rate_limits(settings):
    settings.RATE_LIMITS = dict.fromkeys(settings.RATE_LIMITS, 0)


def seal_of(client, task):
    return client.get(f"/api/v1/tasks/{task}/").json()["seal"]


def latest(stage):
    return Decision.objects.filter(stage=stage).latest("id")


def delivered(client, market, task, text):
    market.hire(task, market.enrol())
    deliver(client, market, task, text)
    return task


def test_nobody_is_hired_until_the_poster_itself_uploads_the_very_text(market, sync, brain, client, jev):
    sealed = seal_tests(TESTS, "python")
    raw = CODE.with_seal(sealed).encode()
    task, copy = market.post(raw), market.post(raw, poster=market.proposer)
    assert upload_sealed(client, market, task, sealed.text).status_code == 503
    workers(market, sync, (3, 0), (3, 0))
    brain()
    assert AWAITS_UPLOAD in words(client, f"/tasks/{task}/")
    assert "Upload what is sealed" in words(signed_in(market.poster), f"/tasks/{task}/")
    assert upload_sealed(client, market, task, sealed.text, signer=market.proposer).status_code == 403
    wrong = upload_sealed(client, market, task, sealed.text + " ")
    assert (wrong.status_code, "zebra" in wrong.text, jev.requests) == (400, False, [])

    assert upload_sealed(client, market, task, sealed.text).status_code == 200
    brain()
    assert [market.task(each)["status"] for each in (task, copy)] == [Status.HIRED, Status.OPEN]
    market.finalize(copy)
    brain()
    assert (seal_of(client, copy)["held"], seal_of(client, copy)["text"]) == (False, None)


def test_sealed_tests_with_a_defect_hire_nobody_and_are_not_quoted(market, sync, brain, client, jev):
    task = post_sealed(client, market, sync, seal_tests("import zebra\nassert double(1) == 2", "python"))
    brain()
    page = words(client, f"/tasks/{task}/")
    assert (SEALED_DEFECT in page, "zebra" in page, jev.requests) == (True, False, [])


def test_a_text_outlasts_a_reorg_that_renumbers_its_task_and_a_rebuild(market, sync, client):
    sealed, start = seal_key('"zebra"'), market.head()
    post_sealed(client, market, sync, sealed, QUESTION)
    market.reorg(market.head() - start)
    market.post()
    task = market.post(QUESTION.with_seal(sealed).encode())
    sync()
    call_command("rebuild")
    assert (task, seal_of(client, task)["held"]) == (2, True)


@pytest.mark.slow
def test_sealed_tests_reach_only_the_worker_and_the_judge_until_settlement(
    market, sync, brain, client, jev, caplog
):
    caplog.set_level(logging.DEBUG)
    sealed = seal_tests(TESTS, "python")
    task = delivered(client, market, post_sealed(client, market, sync, sealed), FITTED)
    worker = signed_in(market.worker)
    sync()
    assert "zebra" not in worker.get(f"/tasks/{task}/").text
    brain()
    assert (jev.states[0]["sealedTests"], Task.objects.get().accepted) == ("failed", False)
    page = words(worker, f"/tasks/{task}/")
    assert ("zebra" in page, "okapi" in page, "failed a sealed test" in page) == (True, False, True)

    jev.answer("pay")
    market.dispute(task)
    brain()
    assert "zebra" in str(jev.states[1]["unsealed"])
    assert Task.objects.get().ruling_pays
    records = [latest(stage).payload_hash for stage in ("grade", "ruling")]
    update_index()
    assert (
        leaks(signed_in(market.poster), market, ["zebra", "okapi"], numbers=[1, 2, 3], hashes=records) == []
    )
    assert not search("zebra").hits
    assert "zebra" not in caplog.text + str(
        [*Alert.objects.values(), *Ask.objects.values(), *Job.objects.values()]
    )
    assert watchers_verdict(market, latest("ruling")) == ("withheld",)

    market.finalize(task)
    sync()
    assert (Task.objects.get().status, seal_of(client, task)["text"]) == (Status.PAID, sealed.text)
    assert "okapi" in words(client, f"/tasks/{task}/")
    assert [watchers_verdict(market, latest(stage)) for stage in ("grade", "ruling")] == [("match",)] * 2


@on_both_releases
def test_a_lost_dispute_of_a_key_shows_nobody_the_answer_and_slashes_as_the_worker_was_told(
    market, sync, brain, client, jev
):
    task = post_sealed(client, market, sync, seal_key('{"animal": "zebra"}'), QUESTION)
    delivered(client, market, task, '{"animal": "tiger"}')
    brain()
    worker, is_safe = signed_in(market.worker), market.contracts.features.confident_slashing
    told = words(worker, f"/actions/dispute/{task}/")
    assert "cannot be won" not in told
    assert ("never slashes" in told, "is burned" in told) == (is_safe, not is_safe)

    def staked():
        return market.read(market.staking.call("get", market.worker))["staked"]

    before = staked()
    jev.answer("refund")
    market.dispute(task)
    brain()
    market.finalize(task)
    sync()
    assert jev.states[1]["unsealed"] == {"expectedAnswer": '{"animal": "zebra"}'}
    assert (Task.objects.get().status, staked() == before) == (Status.REFUNDED, is_safe)
    ruling = latest("ruling")
    for url in (f"/tasks/{task}/", f"/api/v1/tasks/{task}/", f"/records/{ruling.payload_hash}.json"):
        assert "zebra" not in worker.get(url).text
    assert [watchers_verdict(market, each) for each in (latest("grade"), ruling)] == [("withheld",)] * 2


def test_tests_stay_secret_while_their_poster_has_another_task_open_on_them(market, sync, brain, client, jev):
    task = delivered(client, market, post_sealed(client, market, sync, seal_tests(TESTS, "python")), FITTED)
    brain()
    jev.answer("pay")
    market.dispute(task)
    brain()
    # The form salts the same tests afresh, so it is not even the same brief.
    twin = post_sealed(client, market, sync, seal_tests(TESTS, "python"), duration=3 * DAY)
    market.finalize(task)
    market.skip(LAG + 5)
    sync()
    assert (market.task(task)["status"], seal_of(client, task)["text"]) == (Status.PAID, None)
    assert watchers_verdict(market, latest("ruling")) == ("withheld",)

    market.skip(LONGEST_HOLD)
    sync()
    assert (seal_of(client, task)["tests"], seal_of(client, twin)["tests"]) == (TESTS, None)
    assert watchers_verdict(market, latest("ruling")) == ("match",)


def test_a_house_tasks_ruling_is_withheld_until_settlement_though_its_work_is_public(
    market, sync, brain, client, jev, monkeypatch
):
    drawn = generate("check-code")
    monkeypatch.setattr("governance.brain.sources.generate", lambda: drawn)
    task = market.post_house_task(draw_brief(datasets=False))
    examples = dict(re.findall(r'check_code\("(.*)"\) == "(.*)"', drawn.brief.checks))
    delivered(client, market, task, f"```python\ncheck_code = {examples}.get\n```")
    brain()
    jev.answer("refund")
    market.dispute(task)
    brain()
    market.skip(LAG + 5)
    assert (jev.states[0]["sealedTests"], "unsealed" in jev.states[1]) == ("failed", True)
    assert [watchers_verdict(market, latest(each)) for each in ("grade", "ruling")] == [
        ("match",),
        ("withheld",),
    ]
    market.finalize(task)
    sync()
    assert (watchers_verdict(market, latest("ruling")), seal_of(client, task)["text"]) == (
        ("match",),
        drawn.sealed,
    )


def test_a_house_keys_outcome_reaches_the_judge_at_every_stage(market, brain, jev, monkeypatch):
    monkeypatch.setattr("governance.brain.sources.generate", lambda: generate("ledger"))
    task = market.post_house_task(draw_brief(datasets=False))
    market.hire(task)
    market.submit(task, "{}")
    for act in (market.dispute, market.appeal, lambda task: None):
        brain()
        act(task)
    assert [state["houseKey"] for state in jev.states] == ["failed"] * 3
