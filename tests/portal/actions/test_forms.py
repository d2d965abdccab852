"""What every action's form shares: it signs what was reviewed, once, and says only what is so."""

import pytest

from portal.pages.actions import CHANGED
from portal.presenters.accounts import agenda_of
from tests.support.market import BRAIN, USDG
from tests.support.uploads import hired
from tests.support.visitors import signed_in

NEW = "/tasks/new/?template=writing"
AGAIN = "You have already posted this brief, as task 1."


def test_an_entry_that_changed_since_the_review_is_not_signed(act, market):
    page = act(NEW, market.poster)
    reviewed = dict(page.fields)
    for name, typed in {"levels": "A\nB\nC", "brief": "Other.", "title": "Other", "paid_levels": "1"}.items():
        page.fields = reviewed | {name: typed}
        assert page.press() == {"refusal": CHANGED}
    # A browser sends other line ends, and nothing for a field that the page leaves out.
    page.fields = reviewed | {"levels": reviewed["levels"].replace("\n", "\r\n")}
    del page.fields["salt"]
    assert "transaction" in page.press()

    page = act(
        "/proposals/new/?setting=setFee", market.proposer, feeBps="2%", rationale="Less.", title="Mine"
    )
    page.fields["title"] = ""
    assert page.press() == {"refusal": CHANGED}


@pytest.mark.parametrize("sealed", [{}, {"answer_key": "13"}], ids=["plain", "sealed"])
def test_the_same_brief_posted_again_is_warned_of(act, market, sealed):
    left_open = act(NEW, market.poster, **sealed)
    act(NEW, market.poster, **sealed).sign()
    assert AGAIN in act(NEW, market.poster, **sealed).warnings
    assert left_open.press() == {"refusal": CHANGED}
    assert AGAIN not in act(NEW, market.poster, brief="Another.", **sealed).warnings
    assert AGAIN not in act(NEW, market.proposer, **sealed).warnings
    market.cancel(1)
    assert AGAIN not in act(NEW, market.poster, **sealed).warnings


def test_a_step_is_absent_only_once_nothing_waits_and_the_mirror_has_read_that_far(act, market, client, sync):
    market.send(market.usdg.call("approve", market.board.address, 2 * USDG), market.poster)
    step = act(NEW, market.poster).press()

    def look(through=""):
        return client.get("/actions/progress/", {"watch": step["watch"], "through": through}).json()

    assert look(look()["through"]) == {"done": False, "absent": True}
    market.node.request("evm_setAutomine", False)
    try:
        market.node.request("eth_sendTransaction", step["transaction"])
        assert look() == {"done": False}
    finally:
        market.node.request("evm_setAutomine", True)
        market.mine()
    through = look()["through"]
    assert look(through) == {"done": False, "absent": False}
    sync()
    assert look(through) == {"done": True, "url": "/tasks/1/"}


def test_one_who_may_not_act_is_shown_only_the_refusal(act, market):
    task, stranger = market.delivered(), "0x" + "ab" * 20
    market.grade(task, yes=False)
    page = act(f"/actions/dispute/{task}/", stranger)
    assert page.blocker == "Only the poster or the worker can dispute the grade."
    assert "You could win" not in page.text

    market.dispute(task)
    market.rule(task, yes=False)
    page = act(f"/actions/appeal/{task}/", stranger)
    assert page.blocker == "Only the side that the ruling went against can appeal."
    assert "You could win" not in page.text

    market.veto(change := market.queue(market.board.call("setFee", 100, market.admin)))
    page = act(f"/actions/execute/{change}/", stranger)
    assert "vetoed" in page.blocker
    assert "takes effect at once" not in page.text


def test_delivering_twice_is_told_that_the_work_is_delivered(act, market):
    task = hired(market)
    page = act(f"/actions/deliver/{task}/", market.worker, text="13")
    market.submit(task)
    assert page.press()["refusal"].startswith("The work for task 1 has already been delivered,")
    assert act(f"/actions/raise-bar/{task}/", market.poster).blocker == page.press()["refusal"]


def test_an_empty_required_field_is_marked_once_anything_is_typed(act, market, client):
    page = act(NEW, market.poster, title=" ")
    assert 'aria-invalid="true"' in str(page.form["title"])
    assert "Title: This field is required." in page.text
    for untouched in (client.get("/actions/unstake/"), client.post("/actions/unstake/", {"untouched": ""})):
        assert ("aria-invalid" in untouched.text, "Fill in “Amount”." in untouched.text) == (False, True)


def test_top_up_fills_in_the_shortfall(act, market, sync):
    market.stake(amount=500 * BRAIN)
    market.send(market.staking.call("requestUnstake", 123 * BRAIN + 1), market.worker)
    sync()
    (top_up,) = agenda_of(market.worker, market.node.now()).items
    assert signed_in(market.worker).get("/actions/add-stake/").context["form"].is_valid()
    act(top_up.url, market.worker).sign()
    assert market.read(market.staking.call("get", market.worker))["staked"] == 500 * BRAIN


def test_the_price_is_said_to_exclude_smaller_bounties(act, market):
    market.stake()
    for url in ("/workers/join/", "/actions/set-price/"):
        assert "You are not offered for a bounty below it" in act(url, market.worker).text


def test_the_faucet_names_what_it_gives(act, market):
    page = act("/actions/faucet/", newcomer := "0x" + "ab" * 20)
    assert ("5 test ETH" in page.text, market.node.balance(newcomer)) == (True, 5 * 10**18)
    page.sign()
    assert page.sent == ["Draw 1,000 test USDG", "Draw 1,000 test BRAIN"]
    held = market.balance(newcomer), market.balance(newcomer, market.brain_token)
    assert held == (1_000 * USDG, 1_000 * BRAIN)


def test_a_refused_veto_speaks_only_of_who_may_veto(act, market):
    change = market.queue(market.board.call("setFee", 100, market.admin))
    page = act(f"/actions/veto/{change}/", market.poster, reason="No.")
    assert "Only the guardian" in page.blocker
    assert "unpause" not in page.blocker


@pytest.mark.parametrize("power", ["name-watcher", "replace-brain", "replace-guardian"])
def test_one_without_the_seat_is_not_told_what_its_power_would_do(act, market, power):
    address = "0x" + "ab" * 20
    page = act(f"/actions/{power}/", market.poster, address=address)
    assert page.blocker.startswith("Only the")
    assert "What would happen" not in page.text


def test_naming_a_watcher_starts_from_the_present_one(act, market):
    assert "already" in act("/actions/name-watcher/", market.guardian).blocker
