from governance.chain.identifiers import HOUSE_MODEL_NAMES, NO, YES, ZERO_ADDRESS, house_model_id, worker_id
from tests.support.evm import STRANGER, refused
from tests.support.market import GRADE, HIRE


def test_decisions_count_from_one_and_the_latest_is_kept_for_each_kind(market):
    assert [market.record(kind, YES, NO, 10_000, input_hash=YES) for kind in (HIRE, GRADE, HIRE)] == [1, 2, 3]
    assert [market.read(market.log.call("latestOf", YES, kind)) for kind in (1, 2, 3)] == [3, 2, 0]
    assert tuple(market.read(market.log.call("get", 2)).values()) == (
        GRADE,
        YES,
        YES,
        NO,
        10_000,
        market.now(),
    )
    for decision in (0, 4):
        with refused("UnknownDecision"):
            market.read(market.log.call("get", decision))


def test_a_decision_needs_a_known_kind_and_a_real_confidence(market):
    for kind, confidence, error in ((0, 1, "BadKind"), (5, 1, "BadKind"), (4, 10_001, "BadConfidence")):
        with refused(error):
            market.record(kind, NO, NO, confidence)


def test_a_replaced_brain_loses_its_power_everywhere(market):
    task = market.post()
    decision = market.record(HIRE, market.contracts.task_subject(task), house_model_id("gpt"))
    with refused("NotOwner"):
        market.send(market.log.call("setBrain", STRANGER), market.brain)
    with refused("ZeroAddress"):
        market.send(market.log.call("setBrain", ZERO_ADDRESS), market.admin)
    market.send(market.log.call("setBrain", STRANGER), market.admin)
    with refused("NotBrain"):
        market.record(HIRE, NO, NO)
    with refused("NotBrain"):
        market.send(market.board.call("hire", task, decision), market.brain)
    market.send(market.board.call("hire", task, decision), STRANGER)


def test_the_admin_changes_only_when_the_new_one_accepts(market):
    with refused("NotOwner"):
        market.send(market.log.call("transferOwnership", STRANGER))
    market.send(market.log.call("transferOwnership", STRANGER), market.admin)
    with refused("NotPendingOwner"):
        market.send(market.log.call("acceptOwnership"), market.admin)
    assert market.read(market.log.call("owner")) == market.admin
    market.send(market.log.call("acceptOwnership"))
    assert [market.read(market.log.call(seat)) for seat in ("owner", "pendingOwner")] == [
        STRANGER,
        ZERO_ADDRESS,
    ]


def test_a_model_is_listed_once_and_needs_an_account_and_an_id_unlike_a_workers(market):
    gpt = house_model_id("gpt")
    market.force(market.registry.call("setModel", gpt, STRANGER, 5, False))
    assert market.read(market.registry.call("ids")) == list(HOUSE_MODEL_NAMES)
    assert market.read(market.registry.call("get", gpt)) == {"account": STRANGER, "price": 5, "active": False}
    with refused("ZeroAddress"):
        market.force(market.registry.call("setModel", gpt, ZERO_ADDRESS, 5, True))
    for model in (NO, worker_id("0x" + "f" * 40)):
        with refused("AccountShapedId"):
            market.force(market.registry.call("setModel", model, STRANGER, 5, True))
