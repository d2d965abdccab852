"""Cancelling, declining, claiming and reopening, and what the pages say of bonds and pauses."""

import html

import pytest

from governance.chain.units import checksum
from tests.support.api import sign_in
from tests.support.market import DAY, HOUR, USDG, on_the_old_release

ALWAYS_REVERTS = "0x60006000fd"


def read(client, url):
    return " ".join(html.unescape(client.get(url).text).split())


def standing(client, task):
    return client.get(f"/api/v1/tasks/{task}/").json()["standing"]


def test_a_worker_declines_and_then_the_poster_cancels(act, market, client, sync):
    market.enrol()
    before, task = market.balance(market.poster), market.post()
    market.hire(task, market.worker)
    assert "has a worker" in act(f"/actions/cancel/{task}/", market.poster).blocker
    sign_in(client, market.worker)
    assert f"/actions/decline/{task}/" in read(client, f"/tasks/{task}/")
    assert act(f"/actions/decline/{task}/", market.poster).blocker.startswith("Only the hired worker")
    act(f"/actions/decline/{task}/", market.worker).sign()
    assert standing(client, task)["headline"].startswith("Open again.")

    sign_in(client, market.poster)
    assert f"/actions/cancel/{task}/" in read(client, f"/tasks/{task}/")
    act(f"/actions/cancel/{task}/", market.poster).sign()
    assert market.balance(market.poster) == before
    page = read(client, f"/tasks/{task}/")
    assert "Refunded. The poster cancelled it." in page
    assert "Declined by" in page

    market.hire(late := market.post(), market.worker)
    market.skip(HOUR)
    assert act(f"/actions/decline/{late}/", market.worker).blocker.startswith("It is too late.")


@on_the_old_release
def test_an_older_set_offers_no_way_out_and_its_clock_runs_in_a_pause(act, market, client, sync):
    task = market.post()
    assert "cannot cancel" in act(f"/actions/cancel/{task}/", market.poster).blocker
    assert "does not let" in act(f"/actions/decline/{task}/", market.worker).blocker
    assert act("/actions/claim/", market.poster).blocker.startswith("Nothing is kept")
    assert "cannot be withdrawn" in act("/tasks/new/?template=writing", market.poster).text
    sign_in(client, market.poster)
    assert "/actions/cancel/" not in read(client, f"/tasks/{task}/")
    market.pause()
    sync()
    assert "the clock keeps running" in read(client, f"/tasks/{task}/")
    assert not standing(client, task)["clockStopped"]


def test_a_refused_payment_is_shown_as_owed_until_anyone_claims_it(act, market, client, sync):
    task, token = market.post(bounty=10 * USDG), market.usdg.address
    before, code = market.balance(market.poster), market.node.request("eth_getCode", token, "latest")
    market.node.request("anvil_setCode", token, ALWAYS_REVERTS)
    market.finalize(task)
    assert "frozen" in act("/actions/claim/", market.poster).blocker
    market.node.request("anvil_setCode", token, code)
    assert standing(client, task)["money"].startswith(
        "All 10.00 USDG is owed to the poster. The token refused"
    )
    link = f"/actions/claim/?account={market.poster}"
    assert link in read(client, f"/tasks/{task}/")
    assert link in read(client, f"/accounts/{market.poster}/")

    act(link, market.proposer).sign()
    assert market.balance(market.poster) == before + 10 * USDG
    assert standing(client, task)["money"] == "All 10.00 USDG went back to the poster."
    assert link not in read(client, f"/accounts/{market.poster}/")


@pytest.mark.slow
def test_a_poster_hears_what_both_bonds_risk_and_what_became_of_them(act, market, client, sync):
    task = market.delivered()
    market.grade(task)
    market.dispute(task, market.poster)
    market.rule(task, confidence=5_500)
    page = act(f"/actions/appeal/{task}/", market.poster)
    assert "your dispute bond of 2.50 USDG goes to the worker" in page.warnings
    assert page.context["lose"] == "5.00 USDG"
    assert standing(client, task)["ifNobodyActs"].endswith("dispute bond of 2.50 USDG goes back.")
    page.sign()
    market.rule(task)
    sync()
    final = standing(client, task)
    assert "No money moves for 1 hour" in final["nextStep"]
    assert "appeal bond of 2.50 USDG will be forfeited" in final["money"]
    market.skip(HOUR + 2)
    page = act(f"/actions/finalize/{task}/", market.proposer)
    assert "and gets the poster's dispute bond" in page.text
    page.sign()
    assert standing(client, task)["money"].endswith(
        "The poster's dispute bond of 2.50 USDG went to the worker. "
        "The poster's appeal bond of 2.50 USDG was forfeited, as the ruling was upheld."
    )


def test_a_worker_hears_that_losing_leaves_its_stake_below_the_minimum(act, market):
    market.enrol()
    task = market.delivered(model=market.worker)
    market.grade(task, yes=False)
    page = act(f"/actions/dispute/{task}/", market.worker)
    assert "That leaves 400 BRAIN, below the minimum of 500 BRAIN" in page.warnings
    page.sign()
    market.rule(task, yes=False, confidence=5_500)
    assert act(f"/actions/appeal/{task}/", market.worker).context["lose"] == "2.50 USDG and 100 BRAIN"


def test_a_pause_says_who_and_why_keeps_a_tasks_time_and_is_confirmed(act, market, client, sync):
    ended, task = market.post(duration=HOUR), market.post(duration=2 * DAY)
    market.skip(DAY - 600)
    act("/actions/pause/", market.watcher, reason="A <forged> grade.").sign()
    market.skip(2 * DAY)
    sync()
    page = read(client, f"/tasks/{task}/")
    for words in ("A <forged> grade.", checksum(market.watcher), "It lapses at", "stopped, with 1 day"):
        assert words in page
    assert standing(client, task)["clockStopped"]
    assert not standing(client, ended)["overdue"]
    assert "cannot confirm" in act("/actions/confirm-pause/", market.watcher, reason="Yes.").blocker
    act("/actions/confirm-pause/", market.guardian, reason="It was.").sign()
    market.skip(5 * DAY)
    sync()
    page = read(client, f"/tasks/{task}/")
    assert "stopped, with 1 day" in page
    assert "It was." in page
    assert "It lapses" not in page
    act("/actions/unpause/", market.guardian, reason="Mended.").sign()
    assert "paused" not in read(client, "/")
    assert standing(client, ended)["overdue"]
    assert standing(client, task)["by"] == str(market.step_ends_at(task))


def test_what_rests_on_a_void_decision_says_so_and_a_task_is_reopened(act, market, client, sync):
    task, call = market.delivered(), market.board.call("setFee", 200, market.executor.address)
    market.grade(task)
    forged, proposal = market.read(market.log.call("count")), market.propose(call)
    change = market.queue(call)
    assert "No bond moves so soon" in act(f"/actions/settle/{proposal}/", market.poster).blocker
    market.void(forged)
    market.skip(2 * DAY + HOUR)
    assert "reopened instead" in act(f"/actions/finalize/{task}/", market.poster).blocker
    assert client.get(f"/api/v1/decisions/{forged}/").json()["void"]
    assert "The admin voided it." in read(client, f"/proposals/{proposal}/")
    assert "/actions/settle/" not in read(client, f"/proposals/{proposal}/")
    assert "can never run" in read(client, f"/changes/{change}/")
    assert "Nothing needs you" in read(client, "/guardian/")
    assert f"/actions/reopen/{task}/" in read(client, f"/tasks/{task}/")
    act(f"/actions/reopen/{task}/", market.proposer).sign()
    assert standing(client, task)["headline"] == "Delivered, and waiting for its grade."


def test_an_application_is_vetoed_alone_unless_the_guardian_says_otherwise(act, market, client):
    first, second = (
        market.queue(market.board.call("setWorkerAllowed", each, True))
        for each in (market.worker, market.poster)
    )
    assert "Allow" in act(f"/actions/veto/{first}/", market.guardian).text.partition("Reason")[0]
    page = act(f"/actions/veto/{first}/", market.guardian, reason="No.", scope="function")
    assert f"It also stops change {second}" in page.warnings
    act(f"/actions/veto/{first}/", market.guardian, reason="No.").sign()
    assert "stopped this change alone" in read(client, f"/changes/{first}/")
    assert client.get(f"/api/v1/changes/{second}/").json()["shutBy"] is None
