import pytest

from governance.chain.identifiers import BURN_ADDRESS
from tests.support.evm import STRANGER, ExactMarket, refused
from tests.support.market import BRAIN, DAY, USDG
from tests.support.odd_token import FEE, NO_CALL, REFUSING, SILENT, creation, misbehave


@pytest.fixture(scope="module")
def odd_market():
    return ExactMarket(token=creation())


@pytest.fixture
def odd(odd_market):
    with odd_market.env.anchor():
        yield odd_market


def accepted_task(market):
    task = market.delivered()
    market.grade(task)
    return task


def test_a_token_that_returns_nothing_works(odd):
    misbehave(odd, SILENT)
    odd.post_house_task()
    odd.stake()
    odd.propose(NO_CALL)
    task = accepted_task(odd)
    odd.finalize(task)
    payee = odd.task(task)["payee"]
    assert (odd.balance(payee), odd.read(odd.board.call("owed", payee))) == (9_700_000, 0)


@pytest.mark.parametrize("habit", [REFUSING, FEE])
def test_nothing_is_credited_unless_the_whole_amount_arrives(odd, habit):
    task = accepted_task(odd)
    odd.dispute(task)
    odd.rule(task)
    misbehave(odd, habit)
    for pay_in in (
        odd.post,
        odd.post_house_task,
        odd.stake,
        lambda: odd.propose(NO_CALL),
        lambda: odd.appeal(task),
    ):
        with refused("TransferMismatch"):
            pay_in()


def owed(market, account, contract=None):
    return market.read((contract or market.board).call("owed", account))


def test_a_payment_that_returns_false_is_kept_and_cannot_be_claimed_away(odd):
    task = accepted_task(odd)
    payee = odd.task(task)["payee"]
    misbehave(odd, REFUSING)
    odd.finalize(task)
    with refused("TransferMismatch"):
        odd.send(odd.board.call("claim", payee))
    assert (owed(odd, payee), owed(odd, odd.executor.address)) == (9_700_000, 300_000)


def test_a_frozen_payees_shares_add_up_and_anyone_can_send_them_once_it_is_thawed(odd):
    first, second = accepted_task(odd), accepted_task(odd)
    payee, treasury = odd.task(first)["payee"], odd.balance(odd.executor.address)
    claim = odd.board.call("claim", payee)
    misbehave(odd, frozen=payee)
    for task in (first, second):
        kept = odd.event(odd.finalize(task), "PayoutKept")
        assert kept == {"id": task, "account": payee, "amount": 9_700_000}
    assert odd.balance(odd.executor.address) == treasury + 600_000
    with refused("Error"):
        odd.send(claim)
    misbehave(odd)
    assert odd.event(odd.send(claim, STRANGER), "Claimed") == {"account": payee, "amount": 19_400_000}
    assert (odd.balance(payee), odd.balance(odd.board.address)) == (19_400_000, 0)
    with refused("NothingOwed"):
        odd.send(claim)


def test_a_refused_bond_or_burn_is_kept_too(odd):
    proposal, decision = odd.propose(NO_CALL), odd.decide_change(NO_CALL)
    task = odd.delivered(model=odd.enrol())
    odd.grade(task, yes=False)
    odd.dispute(task)
    odd.rule(task, yes=False)
    misbehave(odd, REFUSING)
    odd.settle(proposal, decision)
    odd.finalize(task)
    assert owed(odd, odd.proposer, odd.bonds) == owed(odd, BURN_ADDRESS, odd.staking) == 100 * BRAIN
    assert odd.read(odd.staking.call("held", odd.worker)) == 0


def test_a_token_cannot_reenter_the_board(odd):
    first, second = odd.post(), odd.post()
    misbehave(odd, calls_back=odd.board.call("finalize", second))
    odd.finalize(first)
    assert (odd.task(second)["status"], owed(odd, odd.poster)) == (1, 10 * USDG)


def test_the_faucet_pays_once_in_24_hours(market):
    market.send(market.usdg.call("faucet"))
    market.send(market.brain_token.call("faucet"))
    market.skip(DAY - 1)
    with refused("TooSoon") as refusal:
        market.send(market.usdg.call("faucet"))
    assert int.from_bytes(refusal.value.data[4:]) == market.now() + 1
    market.skip(1)
    market.send(market.usdg.call("faucet"))
    assert (market.balance(STRANGER), market.balance(STRANGER, market.brain_token)) == (
        2_000 * USDG,
        1_000 * BRAIN,
    )
    assert [market.read(token.call("decimals")) for token in (market.usdg, market.brain_token)] == [6, 18]


def test_a_practice_token_spends_only_what_is_held_and_approved(market):
    with refused("Error"):
        market.send(market.usdg.call("transfer", market.poster, 1))
    market.send(market.usdg.call("approve", market.board.address, 2 * USDG - 1), market.poster)
    post = market.board.call("post", USDG, market.now() + DAY, b"", "")
    market.send(post, market.poster)
    with refused("Error"):
        market.send(post, market.poster)
