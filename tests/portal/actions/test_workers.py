from contextlib import closing

import pytest

from decisions.documents.result import result_hash
from governance.archive.results import stored_result
from governance.brain.calls import question_on_application
from governance.chain.identifiers import worker_id
from governance.chain.signing import Signer
from governance.models import Proposal, Task
from portal.actions import registry
from tests.support.market import BRAIN, BRIEF, DAY, USDG, on_both_releases
from tests.support.results_portal import ResultsPortal

JOIN = "/workers/join/"
ABOUT = {"name": "Vowel counter", "about": "Writes small Python functions."}
CHECKED = BRIEF | {"brief": "Write f.\n\n```python checks\nassert f() == 1\n```"}


@pytest.fixture
def hired(market):
    def hired(brief=BRIEF):
        task = market.post(brief)
        market.hire(task, market.enrol())
        return task

    return hired


def test_the_bond_and_the_question_are_shown_before_anything_is_typed(act, market):
    page = act(JOIN, market.worker)
    assert "risk a bond of 100 BRAIN" in page.text
    assert page.context["question"].instructions in page.text
    assert 'id="sign"' not in page.response.text


def test_one_flow_stakes_and_applies_and_its_preview_is_the_real_question(act, market):
    page = act(JOIN, market.worker, price="0,3", **ABOUT)
    assert page.sign() == "/applications/1/"
    assert len(page.sent) == 4
    stake = market.read(market.staking.call("get", market.worker))
    assert (stake["staked"], stake["price"]) == (500 * BRAIN, 300_000)
    asked = question_on_application(
        market.network, market.contracts, market.worker, Proposal.objects.get().application
    )
    assert page.context["question"].request == asked.request


@pytest.mark.parametrize("on_a_successor", [False, True])
def test_a_founding_worker_stakes_without_applying(act, market, on_a_successor):
    if on_a_successor:
        market.stake()
        market.add_set(workers=(market.worker,))
    else:
        market.allow()
    act(JOIN, market.worker, **ABOUT).sign()
    assert market.read(market.staking.call("worker", worker_id(market.worker)))[1]
    assert market.read(market.bonds.call("count")) == 0


def test_a_flow_that_was_left_after_staking_does_not_stake_again(act, market):
    market.stake()
    page = act(JOIN, market.worker, **ABOUT)
    page.sign()
    assert page.sent == ["Let ProposalBonds take exactly 100 BRAIN", "Apply, with a bond of 100 BRAIN"]


def test_the_flow_needs_the_stake_and_the_bond_together(act, market):
    spare = market.balance(market.worker, market.brain_token) - 550 * BRAIN
    market.send(market.brain_token.call("transfer", market.admin, spare), market.worker)
    assert (
        act(JOIN, market.worker, **ABOUT).blocker == "This takes 600 BRAIN, and your account holds 550 BRAIN."
    )


def test_the_flow_stops_while_applications_are_shut_or_one_is_open(act, market):
    market.apply_to_work()
    assert "already open, as number 1" in act(JOIN, market.worker, **ABOUT).blocker
    market.veto(market.queue(market.board.call("setWorkerAllowed", market.admin, True)))
    assert act(JOIN, market.proposer, **ABOUT).blocker.startswith("A veto has shut all applications")


@pytest.mark.parametrize("hidden", ["\u202e", "\u200f", "\u200b"])
def test_a_name_with_a_hidden_character_is_refused_and_the_character_named(act, market, hidden):
    page = act(JOIN, market.worker, name=f"Go{hidden}od", about="Fine.")
    assert f"U+{ord(hidden):04X}" in page.form.errors["name"][0]


def test_work_is_delivered_as_typed_with_the_room_left_shown(act, market, hired):
    page = act(f"/actions/deliver/{hired()}/", market.worker, text=" 13\r\né\r\n")
    assert "7 bytes written, and room for about" in page.text
    assert page.sign() == "/tasks/1/"
    assert market.task(1)["resultHash"] == result_hash(" 13\né\n")
    assert stored_result(Task.objects.get()) == " 13\né\n"


def test_a_delivery_that_cannot_pass_is_warned_of_or_refused(act, market, hired):
    url = f"/actions/deliver/{hired(CHECKED)}/"
    assert act(url, market.worker).blocker == "Write or paste your work."
    assert "has no Python code block" in act(url, market.worker, text="It returns one.").text
    assert "too long for Jev" in act(url, market.worker, text="語" * 33_000).warnings
    assert "larger than 100,000 bytes" in act(url, market.worker, text="x" * 100_001).form.errors["text"][0]
    assert act(url, market.poster, text="13").blocker == "Only the hired worker can deliver or decline."


def test_on_a_watched_network_the_result_goes_to_that_networks_brain(act, market, hired):
    task = hired()
    with closing(ResultsPortal(market)) as theirs:
        market.configure(operated=False, practice=False, brain=theirs.url)
        act(f"/actions/deliver/{task}/", market.worker, text="13").sign()
    assert theirs.uploads == [(task, "13")]
    assert Task.objects.get().result_uri == f"{theirs.url}/records/{result_hash('13')}.txt"


def test_nothing_is_submitted_while_the_brain_does_not_take_the_upload(act, market, hired):
    task = hired()
    with closing(ResultsPortal(market)) as theirs:
        market.configure(operated=False, practice=False, brain=theirs.url)
        theirs.status = 503
        page = act(f"/actions/deliver/{task}/", market.worker, text="13")
        page.fields["signature"] = Signer(market.keys[market.worker]).sign_message(page.press()["message"])
        assert page.press()["refusal"].startswith("The upload was refused, and nothing was sent.")


@on_both_releases
def test_the_slash_that_a_dispute_shows_is_the_one_that_is_taken(act, market, hired):
    task = hired()
    market.submit(task)
    market.grade(task, yes=False)
    page = act(f"/actions/dispute/{task}/", market.worker)
    assert "You could win9.70 USDG You could lose100 BRAIN" in page.text
    needs_confidence = market.contracts.features.confident_slashing
    assert ("An unsure ruling keeps a rejection, so it slashes you too." in page.warnings) != needs_confidence
    assert "cannot be won" not in page.warnings
    page.sign()
    market.rule(task, yes=False, confidence=7_000 if needs_confidence else 5_100)
    market.finalize(task)
    assert market.read(market.staking.call("get", market.worker))["staked"] == 400 * BRAIN


def test_a_dispute_over_failed_checks_cannot_be_won(act, market, hired, brain):
    task = hired(CHECKED)
    market.submit(task, "No code.")
    brain()
    assert (
        "This cannot be won. The work failed the task's checks"
        in act(f"/actions/dispute/{task}/", market.worker).warnings
    )


def test_a_worker_sets_a_price_adds_stake_unstakes_and_withdraws(act, market):
    worker = market.enrol()
    before = market.balance(worker, market.brain_token)
    assert act("/actions/set-price/", worker, price="1").sign() == f"/workers/{worker}/"
    act("/actions/add-stake/", worker, amount="50").sign()
    assert market.read(market.staking.call("get", worker))["price"] == USDG
    assert "no more than your stake of 550 BRAIN" in act("/actions/unstake/", worker, amount="551").blocker
    page = act("/actions/unstake/", worker, amount="550")
    assert "you can no longer be hired" in page.warnings
    page.sign()
    assert act("/actions/withdraw/", worker).blocker.startswith("Your stake is locked until")
    market.skip(3 * DAY + 5)
    act("/actions/withdraw/", worker).sign()
    assert market.balance(worker, market.brain_token) == before + 500 * BRAIN


def test_each_party_is_offered_what_applies_at_each_step(market, sync, hired):
    def offers():
        sync()
        row, viewers = Task.find(1, task), {"poster": market.poster, "worker": market.worker, "anyone": None}
        return {
            who: names
            for who, viewer in viewers.items()
            if (names := " ".join(each.action.name for each in registry.on_task(row, viewer, market.now())))
        }

    task = market.post()
    assert offers() == {"poster": "raise-bar cancel"}
    task = hired()
    assert offers() == {"worker": "deliver decline"}
    market.submit(task)
    assert offers() == {}
    market.grade(task, yes=False)
    assert offers() == {"worker": "dispute"}
    market.dispute(task)
    market.rule(task)
    assert offers() == {"poster": "appeal"}
    market.skip(2 * DAY)
    assert offers() == dict.fromkeys(("poster", "worker", "anyone"), "finalize")
    market.finalize(task)
    assert offers() == {}


def test_a_workers_page_offers_its_buttons_to_that_worker_alone(client, market, sync, django_user_model):
    url = f"/workers/{market.enrol()}/"
    sync()
    assert "/actions/unstake/" not in client.get(url).text
    client.force_login(django_user_model.objects.create(username="worker", address=market.worker))
    assert "/actions/unstake/" in client.get(url).text


def test_a_proposals_page_offers_the_bond_back_once_its_time_is_up(client, market, sync):
    url = f"/applications/{market.apply_to_work()}/"
    sync()
    assert "/actions/expire/1/" not in client.get(url).text
    market.skip(8 * DAY)
    sync()
    assert "/actions/expire/1/" in client.get(url).text


def test_finalizing_is_not_offered_while_an_old_sets_windows_are_unknown(market, sync):
    number = market.delivered()
    sync()
    task = Task.find(1, number)
    task.grade_window = 0
    assert list(registry.on_task(task, None, task.submitted_at + 1)) == []
