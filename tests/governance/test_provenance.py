"""A stolen brain key, from the first forgery to honest payouts, and what must not be taken for one."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from governance import provenance
from governance.brain import keys, worker
from governance.chain.network import current_network
from governance.chain.reverts import Revert
from governance.guardian.stops import stops_due
from governance.mirror import writing
from governance.models import Alert, Broadcast, Change, Cursor, Decision, Proposal, Task, UnknownDecision
from governance.models.proposals import Bond
from governance.models.tasks import Status
from governance.problems.finding import current_problems
from tests.support.deciding import age_transactions, alert_titles
from tests.support.guarding import PASSWORD, dropped_by_a_reorg, fee, is_vetoed, keystore
from tests.support.market import DAY, HOUR, USDG, on_the_old_release

STOLEN = "The brain's key may be stolen: our brain did not make decision"


@pytest.fixture(autouse=True)
def _setting(settings):
    settings.HOUSE_TASKS = False
    keys.remember.cache_clear()


@pytest.fixture
def guard(market, sync, watcher):
    """Call it to let the watcher send all that it wants to."""
    ours = watcher()

    def guard():
        while True:
            sync()
            nonce = market.node.nonce(market.watcher)
            ours.step()
            market.mine()
            if market.node.nonce(market.watcher) == nonce:
                return

    return guard


@pytest.fixture
def later(market, brain):
    def later(seconds):
        market.skip(seconds)
        for _ in range(2):
            age_transactions()
            brain(impatient=True)

    return later


@pytest.fixture
def replace_the_brain(market, settings, tmp_path):
    def replace():
        market.brain = market.new_account()
        market.send(market.log.call("setBrain", market.brain), market.admin)
        market.configure(practice=False, accounts={})
        settings.BRAIN_KEYSTORE = str(keystore(market, market.brain, tmp_path / "brain.json"))
        settings.BRAIN_KEYSTORE_PASSWORD = PASSWORD

    return replace


def is_paused(market):
    return market.read(market.board.call("paused"))


def judge_by_the_work(jev):
    """13 is right, and anything else wrong. Every change is adopted."""

    def answer(state, question):
        options = list(question["criteria"]) if question["type"] != "score" else None
        passes = state.get("result", "13") == "13"
        if options is None:
            return [0.01, 0.01, 0.98] if passes else [0.98, 0.01, 0.01]
        top = next(each for each in options if each in (("pay", "adopt") if passes else ("refund",)))
        return {each: 0.98 if each == top else 0.02 / (len(options) - 1) for each in options}

    jev.answer(answer)


@pytest.mark.slow
def test_from_theft_to_honest_payouts(market, brain, jev, guard, later, replace_the_brain, client):
    judge_by_the_work(jev)
    honest, accomplice = market.enrol(), market.enrol(market.new_account())
    good, robbed = market.delivered("13", model=honest), market.post()
    market.propose(proposed := fee(market, 200))
    opening = {each: market.balance(each) for each in (honest, accomplice, market.poster)}
    treasury = market.balance(market.executor.address)
    with market.stolen_key():
        first = market.hire(robbed, accomplice)
        market.submit(robbed, "rubbish")
        forged_grade = market.grade(robbed)
        market.grade(good, yes=False)
        forged_keep = market.decide_change(proposed, yes=False)
        payment = market.executor.call("transfer", accomplice, 10 * USDG)
        changes = [market.queue(payment), market.queue(market.executor.call("transfer", accomplice, USDG))]

    guard()
    alert = Alert.objects.get()
    assert (alert.severity, alert.title) == ("critical", f"{STOLEN} {first}")
    assert is_paused(market)
    assert all(is_vetoed(market, each) for each in changes)
    assert "may be stolen" in current_problems()[0].sentence
    page = client.get(f"/decisions/{forged_grade}/").text
    assert "Our brain did not make this decision" in page
    assert "% sure" not in page
    assert client.get(f"/api/v1/decisions/{forged_grade}/").json()["judge"]["kind"] == "forged"
    market.skip(2 * DAY)
    for call in (market.board.call("finalize", robbed), market.bonds.call("settle", 1, forged_keep)):
        with pytest.raises(Revert, match=r"(?i)paused"):
            market.send(call, accomplice)

    # The procedure of docs/stolen-key.md.
    market.pause()
    replace_the_brain()
    market.send(market.log.call("voidDecisions", first), market.admin)
    later(60)
    assert [market.task(each)["status"] for each in (good, robbed)] == [Status.SUBMITTED] * 2
    market.send(market.executor.call("clearVeto", payment.to, payment.data[:4]), market.admin)
    market.pause(False)
    guard()
    later(60)
    later(2 * DAY)

    assert [market.task(each)["status"] for each in (good, robbed)] == [Status.PAID, Status.REFUNDED]
    gains = {each: market.balance(each) - before for each, before in opening.items()}
    task = Task.find(1, good)
    assert gains == {honest: task.payout, accomplice: 0, market.poster: 10 * USDG}
    assert market.balance(market.executor.address) == treasury + task.fee
    assert (Proposal.objects.get().state, is_paused(market)) == (Bond.RETURNED, False)
    assert provenance.problems() == []


def test_without_a_watcher_we_still_finalize_settle_and_execute_nothing(market, brain, jev, later):
    market.propose(proposed := fee(market, 200))
    market.skip_to(market.read(market.bonds.call("get", 1))["deadline"] - 60)
    task = market.delivered()
    with market.stolen_key():
        market.grade(task)
        market.decide_change(proposed, yes=False)
        change = market.queue(fee(market, 250))
    market.skip(120)
    for _ in range(2):
        later(DAY)
    assert market.task(task)["status"] == Status.GRADED
    assert (Proposal.objects.get().state, Change.find(1, change).executed_at) == (Bond.OPEN, None)


def test_our_answer_takes_the_place_of_a_forgery_and_a_copy_of_it_is_one(market, brain, jev, guard, later):
    judge_by_the_work(jev)
    market.propose(proposed := fee(market, 200))
    brain()
    ours = Decision.objects.get()
    with market.stolen_key():
        market.decide_change(proposed, yes=False)
    later(60)
    later(HOUR + 60)
    assert (Proposal.objects.get().state, Change.objects.count(), len(jev.requests)) == (Bond.RETURNED, 1, 1)

    with market.stolen_key():
        copy = {"input_hash": ours.input_hash, "payload_hash": ours.payload_hash}
        again = market.queue(proposed, market.decide_change(proposed, True, ours.confidence_bps, **copy))
    guard()
    assert (is_vetoed(market, 1), is_vetoed(market, again)) == (False, True)


def test_a_pause_that_the_guardian_lifts_returns_only_for_a_new_forgery(market, guard):
    first, second = market.delivered(), market.delivered()
    with market.stolen_key():
        market.queue(fee(market, 200))
        guard()
        assert not is_paused(market)
        market.grade(first)
        guard()
        market.pause(False)
        guard()
        assert not is_paused(market)
        market.grade(second)
    guard()
    assert is_paused(market)
    assert sum(title.startswith(STOLEN) for title in alert_titles()) == 3


def test_no_pause_is_sent_for_a_forgery_that_was_voided_since_the_mirror_looked(market, sync, guard):
    task = market.delivered()
    with market.stolen_key():
        market.grade(task)
    sync()
    (pause,) = stops_due(current_network(), Cursor.load())
    assert pause.is_still_needed(market.node)
    market.void(pause.forgery.number)
    assert not pause.is_still_needed(market.node)


@on_the_old_release
def test_where_a_pause_would_cost_workers_there_is_none_and_a_new_brain_rules(
    market, jev, guard, later, replace_the_brain
):
    judge_by_the_work(jev)
    task = market.delivered("rubbish")
    with market.stolen_key():
        market.grade(task)
        change = market.queue(fee(market, 200))
    guard()
    assert (is_paused(market), is_vetoed(market, change)) == (False, True)
    replace_the_brain()
    market.dispute(task)
    later(60)
    later(2 * DAY)
    assert (market.task(task)["status"], provenance.problems()) == (Status.REFUNDED, [])


@pytest.mark.slow
def test_a_reorg_a_new_key_and_a_rebuild_raise_no_alarm(market, sync, brain, guard, later, replace_the_brain):
    task = market.delivered()
    sync()
    with dropped_by_a_reorg(market):
        brain()
    later(5)
    replace_the_brain()
    second = market.delivered()
    later(5)
    writing.forget(current_network(), Cursor.load())
    guard()
    assert [market.task(each)["status"] for each in (task, second)] == [Status.GRADED] * 2
    assert (UnknownDecision.objects.count(), alert_titles(), is_paused(market)) == (0, [], False)


def test_a_key_that_we_never_held_is_no_theft_but_is_not_acted_on(market, guard, later):
    task = market.delivered()
    worker.run_due_jobs("brain") if False else keys.remember(market.brain)
    market.brain = market.new_account()
    market.send(market.log.call("setBrain", market.brain), market.admin)
    with market.stolen_key():
        market.grade(task)
    guard()
    later(2 * DAY)
    assert [(each.severity, each.title) for each in Alert.objects.all()] == [
        ("warning", "Another key is deciding")
    ]
    assert (is_paused(market), market.task(task)["status"]) == (False, Status.GRADED)


def test_an_upgraded_database_trusts_its_past_even_when_it_is_read_again(market, sync, guard):
    with market.stolen_key():
        market.grade(market.delivered())
    sync()
    UnknownDecision.objects.all().delete(), Alert.objects.all().delete()
    import_module("governance.migrations.0014_unknown_decisions").trust_what_is_mirrored(apps, None)
    writing.forget(current_network(), Cursor.load())
    guard()
    assert (alert_titles(), is_paused(market)) == ([], False)


def test_after_a_restore_unknown_decisions_raise_one_alert_and_wait_for_the_operator(
    market, sync, guard, later, capsys
):
    def vouch(*arguments):
        call_command("vouch", "--json", *arguments)
        return [each["decision"] for each in json.loads(capsys.readouterr().out)["waiting"]]

    Cursor.objects.update(is_taking_over=True)
    with market.stolen_key():
        tasks = [market.delivered(), market.delivered()]
        grades = [market.grade(each) for each in tasks]
        change = market.queue(fee(market, 200))
    guard()
    later(2 * DAY)
    assert alert_titles() == ["Decisions that this database does not know wait for your word"]
    assert (is_paused(market), is_vetoed(market, change), Broadcast.objects.count()) == (False, False, 0)
    assert vouch() == [1, 2, 3, 4, 5]
    with pytest.raises(CommandError, match="Decision 50 of that set is not waiting"):
        vouch("--through", "50")

    assert vouch("--through", str(grades[0])) == [4, 5]
    later(0)
    assert [market.task(each)["status"] for each in tasks] == [Status.PAID, Status.GRADED]
    assert vouch("--through", "5") == []
    later(0)
    assert (market.read(market.board.call("feeBps")), provenance.problems()) == (200, [])
