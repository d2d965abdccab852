import json

import pytest

from governance.chain.identifiers import ZERO_ADDRESS, worker_id
from governance.constitution.decoding import decode_call
from governance.constitution.presets import preset_rules
from governance.constitution.review import review, undone
from tests.support.settings_calls import CONTRACTS, LIVE, ROUTER, STRANGER, setting

OURS, THEIRS = preset_rules({"preset": "ours"}).floors, preset_rules({"preset": "brainchain"}).floors
OTHER = STRANGER.lower()


@pytest.mark.parametrize(
    ("function", "changes", "title"),
    [
        ("setFee", {"feeBps": 500}, "Raise the fee from 3% to 5%"),
        ("setFee", {}, "Call setFee and change nothing"),
        (
            "setFee",
            {"feeBps": 100, "feeRouter": OTHER},
            f"Change the fee recipient to {STRANGER} and lower the fee from 3% to 1%",
        ),
        (
            "setParameters",
            {"timelock": 172_740},
            "Lower the timelock from 2 days to 1 day 23 hours 59 minutes",
        ),
        (
            "setConfig",
            {"hireThresholdBps": 1600, "gradeThresholdBps": 7100, "ruleThresholdBps": 7100, "minBounty": 1},
            "Lower the minimum bounty from 1.00 USDG to 0.000001 USDG, "
            "raise the hire threshold from 15% to 16% and set 2 more values",
        ),
        ("setPaused", {"paused": True}, "Pause the task board"),
        ("setWorkerAllowed", {"allowed": True}, f"Allow worker {STRANGER} to take tasks"),
        ("setWorkerAllowed", {"allowed": False}, f"Stop worker {STRANGER} from taking tasks"),
        ("setModel", {"active": False}, "Model claude: stop hiring it"),
        ("transfer", {"amount": 2_500_000}, f"Send 2.50 USDG from the treasury to {STRANGER}"),
    ],
)
def test_the_title_leads_with_what_the_call_really_does(function, changes, title):
    assert review(setting(function, **changes), LIVE, OURS).title == title


@pytest.mark.parametrize(
    ("function", "field", "limit", "step", "binds_brainchain"),
    [
        ("setConfig", "hireThresholdBps", 1000, -1, True),
        ("setConfig", "gradeThresholdBps", 6000, -1, True),
        ("setConfig", "ruleThresholdBps", 6000, -1, True),
        ("setConfig", "gradeWindow", 3600, -1, True),
        ("setConfig", "disputeWindow", 3600, -1, True),
        ("setConfig", "ruleWindow", 3600, -1, True),
        ("setConfig", "minBounty", 100_000, -1, True),
        ("setFee", "feeBps", 500, 1, True),
        ("setModel", "price", 5_000_000, 1, True),
        ("setParameters", "changeThresholdBps", 6000, -1, True),
        ("setParameters", "timelock", 86_400, -1, True),
        ("setParameters", "houseTasksPerDay", 20, 1, True),
        ("setParameters", "maxHouseBounty", 10_000_000, 1, True),
        ("setParameters", "houseSpendPerDay", 50_000_000, 1, True),
        ("setAppealConfig", "window", 3600, -1, False),
        ("setAppealConfig", "bondBps", 500, -1, False),
        ("setAppealConfig", "bondBps", 5000, 1, False),
        ("transfer", "amount", 100_000_000, 1, False),
    ],
)
def test_a_floor_is_met_at_its_limit_and_breached_one_unit_past(
    function, field, limit, step, binds_brainchain
):
    past = setting(function, **{field: limit + step})
    assert review(setting(function, **{field: limit}), None, OURS).keeps_floors
    assert [check.field.name for check in review(past, None, OURS).floors if not check.met] == [field]
    assert review(past, None, THEIRS).keeps_floors is not binds_brainchain


def test_a_breach_names_the_value_and_the_floor():
    breaches = review(setting("setFee", feeBps=900), LIVE, OURS).breaches
    assert breaches == ("The fee of 9% breaches the floor: at most 5%.",)


def test_a_model_with_no_account_is_a_breach():
    assert not review(setting("setModel", account=ZERO_ADDRESS), LIVE, THEIRS).keeps_floors


def test_any_other_call_is_a_breach():
    takeover = CONTRACTS.board.call("setOwner", OTHER)
    known = review(decode_call(CONTRACTS, takeover.to, takeover.data), LIVE, THEIRS)
    unknown = review(decode_call(CONTRACTS, OTHER, takeover.data), LIVE, THEIRS)
    assert known.title == f"Call setOwner on TaskBoard, naming {STRANGER}"
    assert unknown.title == f"Make an unknown call to {STRANGER}"
    assert (known.keeps_floors, unknown.keeps_floors, known.addresses) == (False, False, (OTHER,))


def test_fields_show_before_and_after_whether_live_is_the_mirrors_or_a_records():
    recorded = json.loads(f'{{"feeBps": "300", "feeRouter": "{ROUTER}"}}')
    for live in (LIVE, recorded):
        fields = review(setting("setFee", feeBps=250), live, OURS).fields
        assert [(each.label, each.before, each.after, each.changed) for each in fields] == [
            ("Fee", "3%", "2.5%", True),
            ("Fee recipient", ROUTER, ROUTER, False),
        ]


@pytest.mark.parametrize("live", [None, {}, {"feeBps": "three percent", "feeRouter": 7}])
def test_with_nothing_known_of_before_no_field_is_folded_away(live):
    found = review(setting("setFee"), live, OURS)
    assert found.title == f"Set the fee recipient to {ROUTER} and set the fee to 3%"
    assert ([each.before for each in found.changed], found.changes_who_is_paid) == ([None, None], True)


@pytest.mark.parametrize(
    ("function", "changes", "moves_funds", "changes_who_is_paid"),
    [
        ("transfer", {}, True, False),
        ("setFee", {"feeBps": 100}, False, False),
        ("setFee", {"feeRouter": OTHER}, False, True),
        ("setModel", {"price": 1}, False, False),
        ("setModel", {"account": OTHER}, False, True),
        ("setWorkerAllowed", {"allowed": True}, False, False),
    ],
)
def test_money_that_moves_or_changes_hands_is_flagged(function, changes, moves_funds, changes_who_is_paid):
    found = review(setting(function, **changes), LIVE, OURS)
    assert (found.moves_funds, found.changes_who_is_paid) == (moves_funds, changes_who_is_paid)


@pytest.mark.parametrize(
    ("function", "changes", "cause"),
    [
        ("setConfig", {"minDuration": 259_200}, "below the longest"),
        ("setConfig", {"ruleWindow": 604_801}, "ruling window to be at most 7 days"),
        ("setAppealConfig", {"bondBps": 0}, "bond above 0%"),
        ("setFee", {"feeRouter": ZERO_ADDRESS}, "recipient for a fee"),
        ("setModel", {"id": worker_id(OTHER)}, "for staked workers"),
        ("setParameters", {"houseSpendPerDay": 1}, "at most the daily house spend"),
        ("transfer", {"amount": 60_000_001}, "holds only 60.00 USDG"),
    ],
)
def test_a_call_that_the_contract_would_refuse_says_why(function, changes, cause):
    assert review(setting(function), LIVE, OURS).refusals == ()
    [refusal] = review(setting(function, **changes), LIVE, OURS).refusals
    assert cause in refusal


def test_a_later_call_drafted_from_todays_values_undoes_an_earlier_one():
    first, second = setting("setConfig", gradeThresholdBps=8000), setting("setConfig", minBounty=2_000_000)
    [lost] = undone(first, second, LIVE)
    assert (lost.label, lost.before, lost.after) == ("Grade threshold", "80%", "70%")
    assert undone(first, setting("setConfig", gradeThresholdBps=8000, minBounty=2_000_000), LIVE) == ()


def test_calls_about_different_things_do_not_undo_each_other():
    allow = setting("setWorkerAllowed", allowed=True)
    assert undone(allow, setting("setWorkerAllowed", allowed=False))
    assert not undone(allow, setting("setWorkerAllowed", allowed=False, account=ROUTER.lower()))
    assert not undone(allow, setting("setPaused"))
    assert not undone(setting("transfer", amount=1), setting("transfer", amount=2))
