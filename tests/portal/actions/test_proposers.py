import pytest

from governance.brain.calls import question_on_change
from governance.chain.units import checksum
from governance.constitution.catalogue import SETTERS
from governance.models import Constitution, Proposal
from tests.support.market import HOUR, on_the_old_release

WHY = {"rationale": "It serves the market."}


def pasted(call):
    return {"target": call.to, "calldata": "0x" + call.data.hex(), **WHY}


@pytest.mark.parametrize("setting", sorted(SETTERS.keys() - {"transfer", "setWorkerAllowed"}))
def test_a_form_starts_from_the_live_values(act, market, setting):
    page = act(f"/proposals/new/?setting={setting}", market.proposer, **WHY)
    assert not page.form.errors
    assert page.blocker.startswith("Change a value.")


def test_a_setting_edited_in_human_units_is_proposed_with_its_own_before_and_after(act, market, jev):
    page = act("/proposals/new/", market.proposer, disputeWindow="12h", **WHY)
    assert "Dispute window 6 hours 12 hours" in page.text
    assert "keeps to every floor" in page.text
    assert page.sign() == "/proposals/1/"
    proposal = Proposal.objects.get()
    config = market.read(market.board.call("config")) | {"disputeWindow": 12 * HOUR}
    assert bytes(proposal.data) == market.board.call("setConfig", config).data
    assert (proposal.text.current, proposal.text.proposed) == (
        "Dispute window: 6 hours",
        "Dispute window: 12 hours",
    )
    arguments = (proposal.target, bytes(proposal.data), proposal.text, market.now())
    assert (
        page.context["question"].request
        == question_on_change(market.network, market.contracts, *arguments).request
    )
    assert jev.requests == []


def test_pasted_calldata_gets_the_same_review(act, market):
    call = market.board.call("setFee", 200, market.admin)
    page = act("/proposals/new/?setting=calldata", market.proposer, **pasted(call))
    assert "Fee 3% 2%" in page.text
    page.sign()
    assert bytes(Proposal.objects.get().data) == call.data


def test_a_call_that_could_never_run_is_shown_and_not_signed(act, market):
    queued, opened = (market.board.call("setFee", bps, market.admin) for bps in (100, 150))
    market.queue(queued)
    market.propose(opened)
    for call, cause in [
        (market.board.call("setFee", 900, market.admin), "breaches the floor"),
        (market.board.call("setFee", 900, market.admin), "The bond would come back if the judge adopted it"),
        (market.usdg.call("transfer", market.admin, 1), "does not decode"),
        (market.executor.call("setGuardian", market.admin), "lets no change call setGuardian"),
        (market.board.call("setFee", 100, "0x" + "0" * 40), "would revert"),
        (market.board.call("setWorkerAllowed", market.proposer, True), "is an application"),
        (queued, "already queued as change 1"),
        (opened, "already open as proposal 1"),
    ]:
        page = act("/proposals/new/?setting=calldata", market.proposer, **pasted(call))
        assert cause in page.blocker
        assert 'id="sign"' not in page.response.text


def test_overwriting_a_queued_change_is_warned_of(act, market):
    config = market.read(market.board.call("config"))
    market.queue(market.board.call("setConfig", config | {"gradeWindow": 9 * HOUR}))
    page = act("/proposals/new/", market.proposer, ruleWindow="9 hours", **WHY)
    assert page.warnings.endswith("overwrite what it does to the grade window.")


def test_an_address_is_taken_in_lower_case_and_refused_with_a_wrong_checksum(act, market):
    url, wrong = "/proposals/new/?setting=setFee", "0x" + checksum(market.admin)[2:].swapcase()
    assert act(url, market.proposer, feeRouter=market.admin, **WHY).blocker == ""
    assert (
        "fails its checksum" in act(url, market.proposer, feeRouter=wrong, **WHY).form.errors["feeRouter"][0]
    )


@on_the_old_release
def test_a_watched_networks_preview_does_not_pass_our_constitution_off_as_theirs(act, market):
    market.configure(operated=False, practice=False)
    page = act("/proposals/new/?setting=setFee", market.proposer, feeBps="2", **WHY)
    assert "none of its change records has been read" in page.text
    assert page.sign() == "/proposals/1/"
    assert not Constitution.objects.exists()
