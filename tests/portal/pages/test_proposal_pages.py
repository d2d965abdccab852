import pytest

from decisions.documents.proposal import ProposalText
from governance.brain.proposals import move
from governance.chain.signing import RawCall
from governance.chain.units import checksum
from governance.models import Decision, Settings
from tests.support.deciding import an_hour_later
from tests.support.market import BRAIN, DAY
from tests.support.reading import read

LIE = {"title": "Fee 3% to 1%", "rationale": "Cheaper.", "current": "3%", "proposed": "1%"}


@pytest.fixture
def fee(market, sync):
    return lambda bps: market.board.call("setFee", bps, Settings.of()["feeRouter"])


def test_the_page_leads_with_the_call_and_not_the_claim(market, sync, fee, client):
    market.propose(fee(500), LIE)
    sync()
    shown = read(client, "/proposals/1/")

    assert shown.heading == "Raise the fee from 3% to 5%"
    assert shown.lede.startswith("Waiting for a decision. It is adopted if the judge is at least 60% sure.")
    assert "Fee 3% to 1%" in shown.card("What the proposer claims")
    assert shown.rows == ["Fee 3% 5%"]
    assert "1 unchanged value" in shown.all("summary")
    assert checksum(market.proposer) in shown.card("The bond")
    assert read(client, "/proposals/").rows[0].startswith("Raise the fee from 3% to 5%")


@pytest.mark.slow
def test_before_is_live_while_pending_and_as_judged_afterwards(market, brain, sync, fee, client):
    market.propose(fee(100))
    brain()
    market.execute(1)
    market.propose(fee(200))
    sync()

    assert read(client, "/proposals/1/").heading == "Lower the fee from 3% to 1%"
    assert read(client, "/changes/1/").heading == "Lower the fee from 3% to 1%"
    assert read(client, "/proposals/2/").heading == "Raise the fee from 1% to 2%"
    assert read(client, "/proposals/1/").lede.startswith("Adopted, then run.")


def test_adopted_and_not_queued_gives_the_reason_and_the_bonds_fate(market, brain, fee, client):
    market.propose(fee(900))
    brain()
    an_hour_later(market, brain)
    lede = read(client, "/proposals/1/").lede
    assert lede.startswith("Adopted, not queued.")
    assert lede.endswith("The fee of 9% breaches the floor: at most 5%. The bond of 100 BRAIN was returned.")


def test_a_weak_yes_burns_the_bond(market, brain, jev, fee, client):
    jev.answer({"adopt": 0.55, "keep": 0.45})
    market.propose(fee(100))
    brain()
    an_hour_later(market, brain)
    shown = read(client, "/proposals/1/")
    assert shown.lede == (
        "Not adopted. The judge was 55% sure the change should be adopted, and a change needs 60%."
        " The bond of 100 BRAIN was burned."
    )
    assert "Bond burned" in shown.card("Timeline")
    assert "The request carried these rules, as version 1" in read(client, "/decisions/1/").text


def test_a_refused_applicant_is_told_the_facts_that_the_judge_was_given(market, brain, jev, client):
    jev.answer({"allow": 0.1, "refuse": 0.9})
    market.stake()
    market.send(market.staking.call("requestUnstake", 400 * BRAIN), market.worker)
    market.apply_to_work()
    brain()
    facts = "the stake was 100 BRAIN (minimum 500) and the price was 0.20 USDG per task"
    for path in ("/applications/1/", "/decisions/1/"):
        assert facts in read(client, path).lede


def test_a_waiting_proposal_shows_why_and_its_failed_attempts(market, brain, jev, fee, client):
    jev.fail(529, times=100)
    market.propose(fee(100))
    brain()
    shown = read(client, "/proposals/1/")
    assert "The brain is waiting." in shown.text
    assert "Failed" in shown.card("Requests to the judge")


def test_an_undecided_proposal_expires_with_no_event(market, sync, fee, client):
    market.propose(fee(100))
    market.skip(8 * DAY)
    sync()
    lede = read(client, "/proposals/1/").lede
    assert lede.startswith("Expired.")
    assert "is due back" in lede


def test_calldata_with_a_trailing_byte_is_an_unknown_call(market, sync, fee, client):
    market.propose(RawCall(market.board.address, fee(100).data + b"\0"), LIE)
    sync()
    shown = read(client, "/proposals/1/")
    assert shown.heading == f"Make an unknown call to the TaskBoard contract {checksum(market.board.address)}"
    assert f"0x{fee(100).data.hex()}00" in shown.text


def test_a_number_under_the_wrong_list_redirects(market, sync, fee, client):
    market.propose(fee(100))
    market.apply_to_work()
    sync()
    in_set = f"/sets/{market.board.address}"
    assert client.get("/applications/1/").url == "/proposals/1/"
    assert client.get(f"{in_set}/proposals/2/").url == f"{in_set}/applications/2/"
    assert read(client, "/applications/2/").heading == f"Allow worker {checksum(market.worker)} to take tasks"
    assert client.get("/proposals/3/").status_code == 404
    assert len(read(client, "/proposals/").rows) == len(read(client, "/applications/").rows) == 1


@pytest.mark.slow
def test_the_list_filters_by_state_and_address(market, brain, sync, fee, client):
    market.propose(fee(100))
    brain()
    an_hour_later(market, brain)
    market.propose(fee(200), proposer=market.poster)
    sync()

    def listed(**query):
        return [row.split(" Proposal ")[1][0] for row in read(client, "/proposals/", **query).rows]

    assert listed(state="returned") == ["1"]
    assert listed(state="open") == listed(proposer=f" {checksum(market.poster)} ") == ["2"]
    assert listed(state="burned") == listed(state="expired") == []
    assert "An address is 0x followed by 40 hex digits." in read(client, "/proposals/", proposer="bob").text


def test_the_operators_motion_is_followed_to_its_change(market, brain, fee, client):
    motion = move(1, market.board.address, fee(100).data, ProposalText("Cut the fee", "It is high."))
    path = f"/proposals/motions/{motion.id}/"
    assert read(client, path).lede.startswith("Waiting for a decision.")
    brain()

    assert read(client, path).lede.startswith("Adopted, queued.")
    assert "Lower the fee from 3% to 1%" in read(client, "/proposals/motions/").rows[0]
    change = read(client, "/changes/1/")
    assert path in change.links
    assert "It is high." in change.card("What the operator claims")
    assert client.get(f"/proposals/motions/{10**30}/").status_code == 404


def test_a_decision_that_borrows_a_motions_record_is_not_its_outcome(market, brain, sync, fee, client):
    motion = move(1, market.board.address, fee(100).data, ProposalText("Cut the fee", "It is high."))
    brain()
    market.decide_change(fee(500), False, payload_hash=Decision.objects.get().payload_hash)
    sync()

    assert read(client, f"/proposals/motions/{motion.id}/").lede.startswith("Adopted, queued.")
