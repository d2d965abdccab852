import pytest

from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.signing import RawCall
from governance.deployment.plan import EXECUTOR, Create
from governance.deployment.terms import Terms
from tests.support.evm import STRANGER, refused
from tests.support.market import DAY, HOUR, USDG


def fee(market, bps=100):
    return market.board.call("setFee", bps, STRANGER)


def execute(market, change):
    return market.send(market.executor.call("execute", change))


def test_a_change_runs_once_from_its_eta_until_14_days_after(market):
    first, last, late = (market.queue(fee(market, bps)) for bps in (1, 2, 3))
    market.skip(2 * HOUR - 1)
    with refused("NotReady"):
        execute(market, first)
    market.skip(1)
    execute(market, first)
    with refused("Closed"):
        execute(market, first)
    with refused("Closed"):
        market.veto(first)
    market.skip(14 * DAY)
    execute(market, last)
    market.skip(1)
    with refused("Expired"):
        execute(market, late)
    assert market.read(market.board.call("feeBps")) == 2


def test_queueing_needs_the_latest_unused_yes_at_the_threshold_on_that_exact_call(market):
    call = fee(market)
    with refused("BelowThreshold"):
        market.queue(call, market.decide_change(call, confidence=5_999))
    with refused("BadDecision"):
        market.queue(call, market.decide_change(call, yes=False))
    with refused("BadDecision"):
        market.queue(call, market.decide_change(fee(market, 101)))
    superseded, latest = market.decide_change(call), market.decide_change(call, confidence=6_000)
    with refused("StaleDecision"):
        market.queue(call, superseded)
    with refused("NotBrain"):
        market.send(market.executor.call("queue", latest, call.to, call.data), market.admin)
    change = market.queue(call, latest)
    with refused("DecisionUsed"):
        market.queue(call, latest)
    stored = {"target": call.to, "data": call.data, "eta": market.now() + 2 * HOUR}
    assert market.read(market.executor.call("getChange", change)) == stored | {
        "executed": False,
        "vetoed": False,
    }
    subject = market.read(market.executor.call("changeSubject", call.to, call.data))
    assert subject == market.contracts.change_subject(call.to, call.data)


def test_a_change_cannot_leave_the_set_or_move_a_seat(market):
    for target in (market.usdg, market.staking, market.log, market.bonds, market.gate):
        with refused("ForbiddenTarget"):
            market.queue(RawCall(target.address, b"1234"))
    for call in (
        RawCall(market.board.address, b"123"),
        market.board.call("setGuardian", STRANGER),
        market.executor.call("setGuardian", STRANGER),
        market.board.call("setOwner", STRANGER),
        RawCall(market.registry.address, market.registry.call("setOwner", STRANGER).data + b"\0"),
    ):
        with refused("ForbiddenCall"):
            market.queue(call)


def test_an_unknown_change_is_named_as_such(market):
    for change in (0, 1):
        with refused("UnknownChange"):
            execute(market, change)
        with refused("UnknownChange"):
            market.veto(change)


def test_a_veto_shuts_the_whole_function_until_the_admin_clears_it(market):
    vetoed, sibling = market.queue(fee(market, 1)), market.queue(fee(market, 2))
    unrelated = market.queue(market.board.call("setWorkerAllowed", STRANGER, True))
    market.skip(3 * HOUR)
    market.veto(vetoed)
    execute(market, unrelated)
    with refused("VetoedCall"):
        execute(market, sibling)
    with refused("VetoedCall"):
        market.queue(fee(market, 3))
    assert not market.read(market.executor.call("getChange", sibling))["vetoed"]
    clear = market.executor.call("clearVeto", market.board.address, fee(market).function.selector)
    with refused("NotAdmin"):
        market.send(clear, market.guardian)
    market.send(clear, market.admin)
    with refused("Closed"):
        execute(market, vetoed)
    execute(market, sibling)
    assert market.read(market.board.call("feeBps")) == 2


def test_a_pause_does_not_stop_a_queued_change(market):
    change = market.queue(fee(market))
    market.pause()
    market.execute(change)
    assert market.read(market.board.call("feeBps")) == 100


def test_a_failed_change_gives_its_reason_and_can_be_run_later(market):
    with refused("CallFailed") as refusal:
        market.change(fee(market, 1_001))
    assert "above 10%" in str(refusal.value)
    change = market.queue(market.executor.call("transfer", STRANGER, 1_001 * USDG))
    with refused("CallFailed"):
        market.execute(change)
    market.send(market.usdg.call("transfer", market.executor.address, USDG), market.poster)
    execute(market, change)
    assert market.balance(STRANGER) == 1_001 * USDG


def test_the_treasury_and_parameters_are_reached_only_through_a_change(market):
    parameters = market.executor.call("setParameters", 10_000, 30 * DAY, 1, 7, 7)
    for call in (parameters, market.executor.call("transfer", STRANGER, 1)):
        for sender in (market.admin, market.brain, market.deployer, market.gate.address):
            with refused("NotSelf"):
                market.send(call, sender)
    market.change(parameters)
    assert market.read(market.executor.call("timelock")) == 30 * DAY
    with refused("BelowThreshold"):
        market.queue(fee(market))


def test_the_parameters_keep_to_their_bounds(market):
    market.force(market.executor.call("setParameters", 5_000, HOUR, 0, 0, 0))
    for threshold, timelock, bounty in (
        (4_999, HOUR, 0),
        (10_001, HOUR, 0),
        (5_000, HOUR - 1, 0),
        (5_000, 30 * DAY + 1, 0),
        (5_000, HOUR, 1),
    ):
        with refused("BadConfig"):
            market.force(market.executor.call("setParameters", threshold, timelock, 0, bounty, 0))


def test_house_tasks_are_capped_for_each_utc_day(market):
    market.force(market.executor.call("setParameters", 6_000, HOUR, 3, 2 * USDG, 5 * USDG))
    with refused("NotBrain"):
        market.send(market.executor.call("postHouseTask", USDG, market.now() + DAY, b"", ""), market.admin)
    with refused("OverHouseBounty"):
        market.post_house_task(bounty=2 * USDG + 1)
    market.post_house_task()
    market.post_house_task()
    with refused("HouseSpendReached"):
        market.post_house_task(bounty=USDG + 1)
    task = market.post_house_task(bounty=USDG)
    market.skip(DAY - 1)
    with refused("HouseCapReached"):
        market.post_house_task(bounty=USDG)
    market.skip(1)
    market.post_house_task()
    assert market.task(task)["poster"] == market.executor.address
    assert market.balance(market.executor.address) == 993 * USDG
    assert market.read(market.usdg.call("allowance", market.executor.address, market.board.address)) == 0


def test_the_admin_replaces_the_guardian_in_both_seats(market):
    change = market.queue(fee(market))
    with refused("NotAdmin"):
        market.send(market.executor.call("setGuardian", STRANGER), market.guardian)
    with refused("ZeroAddress"):
        market.send(market.executor.call("setGuardian", ZERO_ADDRESS), market.admin)
    market.send(market.executor.call("setGuardian", STRANGER), market.admin)
    with refused("NotGuardian"):
        market.veto(change)
    with refused("NotGuardian"):
        market.pause()
    market.send(market.executor.call("veto", change))
    market.send(market.board.call("setPaused", True))


def test_the_board_is_bound_once_by_the_first_guardian(market):
    bind = market.executor.call("bindBoard", market.board.address)
    with refused("NotGuardian"):
        market.send(bind, market.deployer)
    with refused("BadBoard"):
        market.send(bind, market.gate.address)
    fresh = Create(EXECUTOR, (market.usdg.address, market.log.address, *Terms().parameters, "Be fair."))
    unbound = market.send(fresh.transaction({})).contract_address
    with refused("BadBoard"):
        market.send(RawCall(unbound, bind.data))


@pytest.mark.parametrize(("sender", "can_stop"), [("guardian", True), ("watcher", True), ("admin", False)])
def test_the_safe_and_its_watcher_can_veto_and_pause(market, sender, can_stop):
    sender = getattr(market, sender)
    veto = market.gate.call("veto", market.queue(fee(market)), "Too high.")
    for call in (veto, market.gate.call("setPaused", True, "Too high.")):
        if can_stop:
            _, said = market.events(market.send(call, sender))[-1]
            assert (said["by"], said["reason"]) == (sender, b"Too high.")
        else:
            with refused("NotAllowed"):
                market.send(call, sender)


def test_only_the_safe_unpauses_and_names_the_watcher(market):
    market.pause()
    with refused("NotAllowed"):
        market.send(market.gate.call("setPaused", False, ""), market.watcher)
    with refused("NotSafe"):
        market.send(market.gate.call("setWatcher", STRANGER), market.watcher)
    market.pause(False)
    market.send(market.gate.call("setWatcher", ZERO_ADDRESS), market.guardian)
    for sender in (market.watcher, ZERO_ADDRESS):
        with refused("NotAllowed"):
            market.send(market.gate.call("setPaused", True, ""), sender)


@pytest.mark.parametrize("sender", ["guardian", "watcher"])
def test_a_veto_of_one_change_leaves_its_function_open(market, sender):
    vetoed, sibling = market.queue(fee(market, 1)), market.queue(fee(market, 2))
    veto = market.gate.call("vetoChange", vetoed, "Not this one.")
    with refused("NotAllowed"):
        market.send(veto, market.admin)
    with refused("NotGuardian"):
        market.send(market.executor.call("vetoChange", vetoed), market.admin)
    market.send(veto, getattr(market, sender))
    with refused("Closed"):
        market.execute(vetoed)
    execute(market, sibling)
    with refused("Closed"):
        market.veto_alone(sibling)
    market.queue(fee(market, 1))
