from governance.chain.identifiers import ZERO_ADDRESS, house_model_id
from governance.deployment.terms import Terms
from tests.support.evm import STRANGER, refused
from tests.support.market import DAY, HOUR, USDG

CLAUDE = house_model_id("claude")


def test_posting_keeps_to_the_bounds_inclusively(market):
    market.post(bounty=USDG, duration=HOUR // 2)
    market.post(duration=3 * DAY)
    with refused("BadBounty"):
        market.post(bounty=USDG - 1)
    for duration in (HOUR // 2 - 1, 3 * DAY + 1, 2**64 - 1 - market.now()):
        with refused("BadDeadline"):
            market.post(duration=duration)
    assert market.balance(market.board.address) == 11 * USDG


def test_a_task_keeps_the_terms_that_it_was_posted_under(market):
    task = market.delivered(bounty=1_000_033)
    before = market.task(task), market.read(market.board.call("appealOf", task))
    market.set_config(gradeThresholdBps=9_900, ruleThresholdBps=9_900, gradeWindow=1, disputeWindow=1)
    market.force(market.board.call("setFee", 1_000, STRANGER))
    market.force(market.board.call("setAppealConfig", (0, 0)))
    assert (market.task(task), market.read(market.board.call("appealOf", task))) == before
    market.skip(HOUR)
    market.grade(task, confidence=7_000)
    market.finalize(task)
    assert market.balance(market.task(task)["payee"]) == 970_033
    assert market.balance(market.executor.address) == 1_000 * USDG + 30_000


def test_the_settings_keep_to_their_bounds(market):
    for field, (least, most) in {
        **dict.fromkeys(("hireThresholdBps", "gradeThresholdBps", "ruleThresholdBps"), (0, 10_000)),
        **dict.fromkeys(("gradeWindow", "disputeWindow", "ruleWindow"), (1, 7 * DAY)),
        "minDuration": (1, 3 * DAY - 1),
        "maxDuration": (3 * DAY, 30 * DAY),
    }.items():
        for inside, outside in ((least, least - 1), (most, most + 1)):
            market.set_config(**{field: inside})
            if outside >= 0:
                with refused("BadConfig"):
                    market.set_config(**{field: outside})
    with refused("BadConfig"):
        market.set_config(minBounty=0)
    market.force(market.board.call("setAppealConfig", (7 * DAY, 10_000)))
    for terms in ((7 * DAY + 1, 1), (1, 10_001), (1, 0)):
        with refused("BadConfig"):
            market.force(market.board.call("setAppealConfig", terms))
    for fee in ((1_001, STRANGER), (1, ZERO_ADDRESS)):
        with refused("BadFee"):
            market.force(market.board.call("setFee", *fee))


def test_only_the_executor_sets_the_terms(market):
    for call in (
        market.board.call("setConfig", Terms().config),
        market.board.call("setAppealConfig", (0, 0)),
        market.board.call("setFee", 0, STRANGER),
        market.board.call("setWorkerAllowed", STRANGER, True),
        market.board.call("setGuardian", STRANGER),
        market.board.call("setOwner", STRANGER),
        market.registry.call("setModel", CLAUDE, STRANGER, 1, True),
        market.registry.call("setOwner", STRANGER),
    ):
        for sender in (market.deployer, market.admin, market.brain, market.gate.address):
            with refused("NotOwner"):
                market.send(call, sender)
    with refused("NotGuardian"):
        market.send(market.board.call("setPaused", True), market.admin)
    market.force(market.board.call("setPaused", True))
    assert market.read(market.board.call("paused"))
