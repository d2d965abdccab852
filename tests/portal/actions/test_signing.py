"""What every action shares: approvals, simulation, a fresh look at the press, and following."""

import gzip

import pytest
from django.conf import settings

from governance.models import Cursor
from portal.actions.preparing import BUSY
from portal.pages.actions import CHANGED, REVERTED
from tests.support.market import BRAIN, DAY, HOUR, USDG
from tests.support.public_node import Limits


def test_an_approval_is_for_the_exact_amount_and_leaves_nothing_over(act, market):
    page = act("/tasks/new/?template=writing", market.poster, bounty="7.25")
    page.send(page.press())
    allowance = market.usdg.call("allowance", market.poster, market.board.address)
    assert market.read(allowance) == 7_250_000
    assert page.sign() == "/tasks/1/"
    assert market.read(allowance) == 0


def test_an_allowance_that_is_enough_needs_no_approval(act, market):
    market.send(market.usdg.call("approve", market.board.address, 2 * USDG), market.poster)
    page = act("/tasks/new/?template=writing", market.poster)
    page.sign()
    assert page.sent == ["Post the task, and put 2.00 USDG in escrow"]


def test_a_short_balance_stops_before_the_approval_and_the_faucet_mends_it(act, market):
    newcomer = "0x" + "ab" * 20
    page = act("/tasks/new/?template=writing", newcomer)
    assert page.blocker == "This takes 2.00 USDG, and your account holds 0.00 USDG."
    assert "Get test tokens in a new tab" in page.text
    act("/actions/faucet/", newcomer).sign()
    assert market.balance(newcomer, market.brain_token) >= 600 * BRAIN
    assert act("/tasks/new/?template=writing", newcomer).blocker == ""
    assert act("/actions/faucet/", newcomer).blocker.startswith("The faucet pays once a day.")


def test_a_refusal_by_the_contract_is_found_before_the_approval(act, market):
    market.pause()
    assert act("/tasks/new/?template=writing", market.poster).blocker == "The board is paused."


def test_the_main_call_is_simulated_again_after_its_approval(act, market):
    page = act("/tasks/new/?template=writing", market.poster)
    page.send(page.press())
    market.pause()
    assert page.press() == {"refusal": "The board is paused."}


def test_a_page_left_open_across_a_veto_prepares_no_transaction(act, market):
    change = market.queue(market.board.call("setFee", 100, market.admin))
    page = act("/proposals/new/?setting=setFee", market.proposer, feeBps="2%", rationale="Cheaper.")
    market.veto(change)
    assert page.press().keys() == {"refusal"}
    assert page.press()["refusal"].startswith("A veto has shut this function")


def test_terms_that_changed_since_the_review_are_not_signed_unseen(act, market):
    page = act("/proposals/new/?setting=setFee", market.proposer, feeBps="2%", rationale="Cheaper.")
    market.send(market.bonds.call("setConfig", 900 * BRAIN, 7 * DAY), market.admin)
    assert page.press() == {"refusal": CHANGED}


def test_a_review_for_one_account_is_not_signed_by_another(act, market):
    page = act("/tasks/new/?template=writing", market.poster)
    page.fields["sender"] = market.proposer
    assert page.press() == {"refusal": CHANGED}


def test_an_idle_chain_is_simulated_at_the_time_of_the_clock(act, market):
    task = market.post(duration=HOUR)
    assert act(f"/actions/finalize/{task}/", market.worker).blocker.startswith("It is too early")
    market.skip(2 * HOUR, mine=False)
    page = act(f"/actions/finalize/{task}/", market.worker)
    assert "the poster gets 10.00 USDG back" in page.text
    assert page.sign() == f"/tasks/{task}/"


def test_somebody_elses_event_does_not_end_the_wait(act, market):
    market.send(market.usdg.call("approve", market.board.address, 2 * USDG), market.poster)
    page = act("/tasks/new/?template=writing", market.poster)
    step = page.press()
    market.post(poster=market.proposer)
    page.sync()
    assert page.progress(step, "0x" + "5a" * 32) == {"done": False}


def test_a_transaction_that_reverts_when_mined_ends_the_wait(act, market):
    market.send(market.usdg.call("approve", market.board.address, 2 * USDG), market.poster)
    page = act("/tasks/new/?template=writing", market.poster)
    step = page.press()
    market.pause()
    sent = market.node.request("eth_sendTransaction", step["transaction"])
    market.node.wait_for(sent)
    assert page.progress(step, sent) == {"failed": REVERTED}


def test_during_a_first_sync_a_receipt_ends_the_wait(act, market):
    market.send(market.usdg.call("approve", market.board.address, 2 * USDG), market.poster)
    page = act("/tasks/new/?template=writing", market.poster)
    step = page.press()
    sent = market.node.request("eth_sendTransaction", step["transaction"])
    market.node.wait_for(sent)
    assert page.progress(step, sent) == {"done": False}
    Cursor.objects.update(percent_read=42)
    assert page.progress(step, sent) == {"done": True, "url": "/"}


@pytest.mark.slow
def test_a_node_with_no_room_is_called_busy(client, market, sync, public_node):
    sync()
    node = public_node(Limits(calls=1, seconds=600))
    answer = client.post("/api/v1/transactions/faucet/", {"from": market.poster}, "application/json")
    assert (answer.status_code, answer["Retry-After"], answer.json()["error"]) == (503, "5", BUSY)
    assert client.get("/proposals/new/").context["blocker"] == BUSY
    assert len(node.calls) <= 1


def test_a_node_that_is_down_is_a_sentence(act, market, settings):
    from tests.support.proxy import Proxy

    with Proxy(market.network.rpc) as proxy:
        settings.RPC_URL = proxy.url
    assert act("/proposals/new/", market.proposer).blocker.startswith(
        "This cannot be checked against the chain"
    )


def test_an_old_sets_action_goes_to_that_sets_board(act, market):
    task, old = market.post(), market.board.address
    market.add_set()
    page = act(f"/sets/{old}/actions/raise-bar/{task}/", market.poster)
    assert page.sign() == f"/sets/{old}/tasks/{task}/"


def test_what_names_no_action_or_row_is_not_found(client, sync):
    for path in ("nothing/", "dispute/", "dispute/9/", "faucet/1/"):
        assert client.get(f"/actions/{path}").status_code == 404
    assert "failed" in client.get("/actions/progress/?watch=junk").json()


def test_anyone_settles_expires_and_executes(act, market):
    call, stranger = market.board.call("setFee", 100, market.admin), market.worker
    adopted, forgotten = market.propose(call), market.propose(market.board.call("setPaused", True))
    change = market.queue(call, market.decide_change(call))
    assert act(f"/actions/settle/{adopted}/", stranger).blocker.startswith("No bond moves so soon")
    market.skip(3_601)
    page = act(f"/actions/settle/{adopted}/", stranger)
    assert "100 BRAIN returns to the proposer" in page.text
    assert page.sign() == f"/proposals/{adopted}/"
    assert act(f"/actions/execute/{change}/", stranger).blocker == "The timelock has not ended yet."
    market.skip(8 * DAY)
    assert act(f"/actions/expire/{forgotten}/", stranger).sign() == f"/proposals/{forgotten}/"
    assert act(f"/actions/execute/{change}/", stranger).sign() == f"/changes/{change}/"
    assert market.read(market.board.call("feeBps")) == 100


def test_the_wallet_scripts_are_small():
    scripts = list(settings.STATICFILES_DIRS[0].glob("js/wallet*.js"))
    assert 0 < sum(len(gzip.compress(each.read_bytes())) for each in scripts) <= 15_000
