"""Against the real contracts."""

import json

from governance.chain.identifiers import ZERO_ADDRESS, house_model_id, worker_id
from governance.constitution.catalogue import SETTERS, Unit
from governance.constitution.presets import preset_rules
from governance.constitution.review import read_live, review
from tests.support.settings_calls import STRANGER, setting

CHANGES = {
    "setConfig": {"minBounty": 2**128 - 1},
    "setAppealConfig": {"bondBps": 1000},
    "setFee": {"feeBps": 1},
    "setPaused": {"paused": True},
    "setWorkerAllowed": {"allowed": True},
    "setModel": {"price": 7},
    "setParameters": {"houseTasksPerDay": 1},
}


def reviewed(market, call):
    live = read_live(market.node, market.network, market.contracts, call)
    return review(call, json.loads(json.dumps(live)), preset_rules({"preset": "ours-test"}).floors)


def as_sent(market, call):
    return market.contracts.contract(call.setter.contract).call(call.name, *call.args)


def test_every_setting_is_read_before_a_change_and_after_it(market):
    for function, changes in CHANGES.items():
        call = setting(function, market.contracts, **changes)
        known = {each.field.name for each in reviewed(market, call).changed if each.before}
        assert known >= changes.keys()
        market.force(as_sent(market, call))
        assert not [each for each in reviewed(market, call).changed if each.field.is_setting]


def test_live_holds_only_what_the_call_touches_in_the_calls_own_forms(market):
    def live(function, **changes):
        call = setting(function, market.contracts, **changes)
        return read_live(market.node, market.network, market.contracts, call)

    assert live("setAppealConfig") == {"appealConfig": {"window": "86400", "bondBps": 2500}}
    assert live("setModel", id=house_model_id("newcomer")) == {"model": None}
    assert live("transfer") == {"treasury": str(market.balance(market.executor.address))}


def edge_values(field):
    if field.unit.is_number:
        edges = {0, field.least - 1, field.least, *((field.most, field.most + 1) if field.most else [10**15])}
        return sorted(edges - {-1} - ({10**15} if field.bits == 32 else set()))
    return {Unit.ADDRESS: [ZERO_ADDRESS], Unit.MODEL: [worker_id(STRANGER.lower())]}.get(field.unit, [])


def test_the_review_foresees_exactly_the_calls_that_the_contracts_refuse(market):
    calls = [
        setting(function, market.contracts, **{field.name: value})
        for function, setter in SETTERS.items()
        for field in setter.fields
        for value in edge_values(field)
    ]
    sent = [as_sent(market, call) for call in calls]
    reverts = market.node.simulate_all(sent, market.executor.address, market.now())
    assert any(reverts)
    assert not all(reverts)
    for call, revert in zip(calls, reverts, strict=True):
        assert bool(reviewed(market, call).refusals) == bool(revert), call.as_state()
