import pytest

from governance.chain.identifiers import BURN_ADDRESS
from governance.chain.signing import RawCall
from tests.support.evm import STRANGER, refused
from tests.support.market import BRAIN, DAY, HOUR

CALL = RawCall(STRANGER, b"any call at all")


def expire(market, proposal):
    return market.send(market.bonds.call("expire", proposal))


def fate(market, proposal):
    state = market.read(market.bonds.call("get", proposal))["state"]
    return state, *(
        market.balance(each, market.brain_token) // BRAIN for each in (market.proposer, BURN_ADDRESS)
    )


RETURNED, BURNED = (2, 10_000, 0), (3, 9_900, 100)


@pytest.mark.parametrize(
    ("yes", "confidence", "end"), [(True, 6_000, RETURNED), (True, 5_999, BURNED), (False, 10_000, BURNED)]
)
def test_a_bond_returns_only_when_adopted_under_the_terms_it_was_posted_on(market, yes, confidence, end):
    proposal = market.propose(CALL)
    market.force(market.executor.call("setParameters", 9_000, HOUR, 0, 0, 0))
    market.send(market.bonds.call("setConfig", 1, 1), market.admin)
    market.skip(7 * DAY)
    decision = market.decide_change(CALL, yes, confidence)
    market.skip(DAY)
    with refused("Decided"):
        expire(market, proposal)
    market.send(market.bonds.call("settle", proposal, decision))
    assert fate(market, proposal) == end
    with refused("BadState"):
        market.settle(proposal, decision)
    with refused("BadState"):
        expire(market, proposal)


def test_decisions_outside_the_window_settle_nothing_and_the_bond_expires(market):
    early = market.decide_change(CALL, yes=False)
    market.skip(1)
    proposal = market.propose(CALL)
    with refused("StaleDecision"):
        market.send(market.bonds.call("settle", proposal, early))
    market.skip(7 * DAY)
    with refused("TooEarly"):
        expire(market, proposal)
    market.skip(1)
    with market.env.anchor():
        expire(market, proposal)
    with refused("BadDecision"):
        market.settle(proposal, market.decide_change(CALL, yes=False))
    expire(market, proposal)
    assert fate(market, proposal) == RETURNED


def test_one_proposal_of_a_call_is_open_at_a_time(market):
    first = market.propose(CALL)
    with refused("AlreadyProposed") as refusal:
        market.propose(CALL, proposer=market.poster)
    assert "proposal 1" in str(refusal.value)
    market.settle(first, market.decide_change(CALL))
    assert market.propose(CALL) == 2


def test_a_call_proposed_again_in_the_second_it_was_settled_can_still_expire(market):
    first = market.propose(CALL)
    decision = market.decide_change(CALL)
    market.settle(first, decision)
    second = market.propose(CALL)
    with refused("DecisionUsed"):
        market.settle(second, decision)
    market.skip(7 * DAY + 1)
    expire(market, second)
    assert fate(market, second) == RETURNED


def test_long_junk_can_be_proposed_and_loses_its_bond(market):
    junk = RawCall(market.board.address, b"\xff" * 131_072)
    proposal = market.propose(junk, uri=b"\xfe" * 32_768)
    market.settle(proposal, market.decide_change(junk, yes=False))
    assert fate(market, proposal) == BURNED


def test_the_bond_terms_follow_the_admin_and_keep_to_bounds(market):
    market.send(market.log.call("transferOwnership", STRANGER), market.admin)
    market.send(market.log.call("acceptOwnership"))
    assert market.read(market.bonds.call("owner")) == STRANGER
    with refused("NotOwner"):
        market.send(market.bonds.call("setConfig", 1, 1), market.admin)
    for terms in ((0, 1), (1, 0), (1, 365 * DAY + 1)):
        with refused("BadConfig"):
            market.send(market.bonds.call("setConfig", *terms))


def test_no_bond_burns_within_an_hour_of_its_decision_nor_in_a_pause_for_30_days(market):
    proposal = market.propose(CALL)
    settle = market.bonds.call("settle", proposal, market.decide_change(CALL, yes=False))
    market.skip(HOUR)
    with refused("TooEarly"):
        market.send(settle)
    market.skip(1)
    with market.env.anchor():
        market.send(settle)
    market.pause()
    market.skip(30 * DAY - HOUR - 2)
    with refused("IsPaused"):
        market.send(settle)
    market.skip(1)
    market.send(settle)
    assert fate(market, proposal) == BURNED


def test_the_brain_can_return_the_bond_of_a_proposal_that_it_has_not_decided(market):
    dismiss = market.bonds.call("dismiss", proposal := market.propose(CALL))
    with refused("NotBrain"):
        market.send(dismiss, market.proposer)
    with market.env.anchor():
        market.decide_change(CALL, yes=False)
        with refused("Decided"):
            market.send(dismiss, market.brain)
    assert [name for name, _ in market.events(market.send(dismiss, market.brain))] == ["Dismissed", "Expired"]
    assert fate(market, proposal) == RETURNED
    with refused("BadState"):
        market.send(dismiss, market.brain)
