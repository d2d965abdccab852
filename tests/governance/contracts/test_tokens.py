from pathlib import Path

import pytest

from governance.chain.abi import Member, Param
from governance.chain.calls import Call
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.signing import RawCall
from tests.support.evm import STRANGER, ExactMarket, compile_once, refused
from tests.support.market import BRAIN, DAY, USDG

NORMAL, SILENT, REFUSING, FEE = range(4)
MISBEHAVE = Member(
    "", "misbehave", tuple(Param("", kind) for kind in ("uint256", "address", "address", "bytes"))
)
NO_CALL = RawCall(ZERO_ADDRESS)


@pytest.fixture(scope="module")
def odd_market():
    import boa

    env = boa.Env()
    bytecode = bytes.fromhex(compile_once(Path(__file__).with_name("OddToken.vy"))["bytecode"][2:])
    token = env.deploy_code(sender=ExactMarket.deployer, bytecode=bytecode)[0].lower()
    return ExactMarket(env, usdg=token, brain_token=token)


@pytest.fixture
def odd(odd_market):
    with odd_market.env.anchor():
        yield odd_market


def misbehave(market, habit=NORMAL, *, frozen=ZERO_ADDRESS, calls_back=NO_CALL):
    market.send(Call(market.usdg.address, MISBEHAVE, (habit, frozen, calls_back.to, calls_back.data)))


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
    assert odd.balance(odd.task(task)["payee"]) == 9_700_000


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


def test_a_payment_that_returns_false_does_not_settle_the_task(odd):
    task = accepted_task(odd)
    misbehave(odd, REFUSING)
    with refused("TransferMismatch"):
        odd.finalize(task)


def test_a_frozen_payee_holds_up_its_own_task_only_and_is_paid_when_thawed(odd):
    task, other = accepted_task(odd), odd.post()
    payee = odd.task(task)["payee"]
    misbehave(odd, frozen=payee)
    with refused("Error"):
        odd.finalize(task)
    odd.finalize(other)
    misbehave(odd)
    odd.finalize(task)
    assert (odd.balance(payee), odd.balance(odd.board.address)) == (9_700_000, 0)


def test_a_token_cannot_reenter_the_board(odd):
    first, second = odd.post(), odd.post()
    misbehave(odd, calls_back=odd.board.call("finalize", second))
    with refused(""):
        odd.finalize(first)
    misbehave(odd)
    odd.finalize(first)
    odd.finalize(second)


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
