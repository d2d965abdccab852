from governance.chain.identifiers import BURN_ADDRESS, ZERO_ADDRESS, house_model_id, worker_id
from tests.support.evm import STRANGER, refused
from tests.support.market import BRAIN, DAY


def as_worker(market, *call):
    return market.send(market.staking.call(*call), market.worker)


def as_board(market, function):
    return market.send(market.staking.call(function, market.worker), market.board.address)


def test_staking_adds_up_and_stake_set_aside_stops_counting(market):
    offer = market.staking.call("worker", worker_id(market.worker))
    market.stake(amount=200 * BRAIN, price=1)
    assert market.read(offer) == (market.worker, False, 1)
    market.stake(amount=300 * BRAIN, price=2)
    assert market.read(offer) == (market.worker, True, 2)
    as_worker(market, "setPrice", 2**128 - 1)
    as_worker(market, "requestUnstake", 1)
    assert market.read(offer) == (market.worker, False, 2**128 - 1)
    assert market.read(market.staking.call("worker", house_model_id("gpt"))) == (ZERO_ADDRESS, False, 0)


def test_withdrawing_waits_for_the_restarted_cooldown_and_for_held_tasks(market):
    market.stake()
    as_worker(market, "requestUnstake", 100 * BRAIN)
    market.skip(DAY)
    as_worker(market, "requestUnstake", 400 * BRAIN)
    market.skip(3 * DAY - 1)
    with refused("Locked"):
        as_worker(market, "withdraw")
    market.skip(1)
    as_board(market, "hold")
    with refused("Locked"):
        as_worker(market, "withdraw")
    as_board(market, "release")
    as_worker(market, "withdraw")
    assert market.balance(market.worker, market.brain_token) == 10_000 * BRAIN
    with refused("BadAmount"):
        as_worker(market, "withdraw")


def test_a_slash_rounds_down_on_the_stake_and_the_part_set_aside_separately(market):
    market.stake(amount=23)
    as_worker(market, "requestUnstake", 9)
    as_board(market, "slash")
    worker = market.read(market.staking.call("get", market.worker))
    assert (worker["staked"], worker["unstaking"], market.balance(BURN_ADDRESS, market.brain_token)) == (
        12,
        8,
        3,
    )


def test_empty_or_excessive_amounts_are_refused(market):
    for call in (("stake", 0, 1), ("setPrice", 1), ("requestUnstake", 0), ("requestUnstake", 1)):
        with refused("BadAmount"):
            as_worker(market, *call)
    with refused("NotHeld"):
        as_board(market, "release")


def test_only_listed_boards_touch_a_stake_and_only_the_admin_lists_them(market):
    for function in ("hold", "release", "slash"):
        with refused("NotSlasher"):
            market.send(market.staking.call(function, market.worker), market.admin)
    for call in (("setSlasher", STRANGER, True), ("setConfig", 1, 1, 1), ("setOwner", STRANGER)):
        with refused("NotOwner"):
            market.send(market.staking.call(*call), market.deployer)
    market.send(market.staking.call("setConfig", 0, 365 * DAY, 10_000), market.admin)
    for terms in ((0, 365 * DAY + 1, 0), (0, 0, 10_001)):
        with refused("BadConfig"):
            market.send(market.staking.call("setConfig", *terms), market.admin)
