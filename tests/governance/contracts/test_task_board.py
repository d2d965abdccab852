import pytest

from governance.chain.identifiers import BURN_ADDRESS, NO, YES, ZERO_ADDRESS, house_model_id
from tests.support.evm import STRANGER, refused
from tests.support.market import BRAIN, DAY, GRADE, HIRE, HOUR, RULING, USDG, data_uri
from tests.support.task_steps import STEPS, finalize, task_that_is

CLAUDE = house_model_id("claude")


@pytest.mark.parametrize(
    ("status", "last_second", "next_step"),
    [
        ("open", DAY - 1, "hired"),
        ("hired", DAY - 60, "submitted"),
        ("submitted", 1 * HOUR, "graded"),
        ("graded", 2 * HOUR, "disputed"),
        ("disputed", 3 * HOUR, "ruled"),
        ("ruled", DAY, "appealed"),
        ("appealed", 3 * HOUR, "overturned"),
    ],
)
def test_a_step_runs_to_its_last_second_and_finalizing_starts_after(market, status, last_second, next_step):
    market.set_config(gradeWindow=1 * HOUR, disputeWindow=2 * HOUR, ruleWindow=3 * HOUR)
    task = task_that_is(market, status)
    market.skip(last_second)
    with refused("TooEarly"):
        finalize(market, task)
    with market.env.anchor():
        STEPS[next_step](market, task)
    market.skip(1)
    with refused("TooLate"):
        STEPS[next_step](market, task)
    if status == "open":
        with refused("TooEarly"):
            finalize(market, task)
        market.skip(1)
    reason = {"open": 0, "hired": 1, "submitted": 2, "graded": 3, "disputed": 3}.get(status, 4)
    assert market.event(finalize(market, task), "BountyRefunded")["reason"] == reason
    assert (market.balance(market.poster), market.balance(market.worker)) == (10_000 * USDG, 10_000 * USDG)
    assert market.read(market.staking.call("held", market.worker)) == 0
    with refused("BadStatus"):
        finalize(market, task)


@pytest.mark.parametrize("status", list(STEPS)[:-1])
def test_each_call_works_from_one_status_only(market, status):
    task = task_that_is(market, status)
    calls = {
        ("raiseGradeBar", 9_000): "open",
        ("cancel",): "open",
        ("hire", 1): "open",
        ("decline",): "hired",
        ("gradeSealed", 1): "submitted",
        ("submit", NO, ""): "hired",
        ("grade", 1): "submitted",
        ("dispute",): "graded",
        ("rule", 1): "disputed",
        ("appeal",): "ruled",
        ("ruleAppeal", 1): "appealed",
    }
    for (function, *args), needs in calls.items():
        if needs != status:
            with refused("BadStatus"):
                market.send(market.board.call(function, task, *args), market.brain)


def test_a_task_that_does_not_exist_cannot_be_finalized(market):
    with refused("BadStatus"):
        finalize(market, 1)


@pytest.mark.parametrize(
    ("status", "call", "sender", "error"),
    [
        ("open", ("raiseGradeBar", 9_000), "brain", "NotPoster"),
        ("open", ("cancel",), "guardian", "NotPoster"),
        ("open", ("hire", 1), "poster", "NotBrain"),
        ("hired", ("decline",), "poster", "NotWorker"),
        ("submitted", ("gradeSealed", 1), "worker", "NotBrain"),
        ("hired", ("submit", NO, ""), "poster", "NotWorker"),
        ("submitted", ("grade", 1), "worker", "NotBrain"),
        ("graded", ("dispute",), "brain", "NotDisputant"),
        ("disputed", ("rule", 1), "admin", "NotBrain"),
        ("ruled", ("appeal",), "poster", "NotAppellant"),
        ("appealed", ("ruleAppeal", 1), "guardian", "NotBrain"),
    ],
)
def test_each_step_belongs_to_one_role(market, status, call, sender, error):
    task = task_that_is(market, status)
    with refused(error):
        market.send(market.board.call(call[0], task, *call[1:]), getattr(market, sender))


def test_a_task_keeps_its_hashes_and_the_time_of_each_step(market):
    times, brief, result = [market.now()], "0x" + "b1" * 32, "0x" + "e5" * 32
    task = market.post(brief_hash=brief)
    market.hire(task)
    market.skip(60)
    market.submit(task, result_hash=result)
    times.append(market.now())
    for step in (market.grade, market.dispute, market.rule, market.appeal):
        market.skip(60)
        step(task)
        times.append(market.now())
    kept = market.task(task) | market.read(market.board.call("appealOf", task))
    steps = ("posted", "submitted", "graded", "disputed", "ruled", "appealed")
    assert (kept["briefHash"], kept["resultHash"]) == (brief, result)
    assert [kept[f"{step}At"] for step in steps] == times


def test_the_largest_brief_and_result_fit(market):
    task = market.post(b"b" * 64_000)
    market.hire(task)
    uri = data_uri(b"r" * 100_000, "text/plain;charset=utf-8")
    assert market.event(market.submit(task, uri=uri), "WorkSubmitted")["resultURI"] == uri.encode()


def test_raising_the_grade_bar_lifts_a_lower_ruling_bar_with_it(market):
    market.set_config(ruleThresholdBps=8_000)
    task = market.post()
    for bar, ruling_bar in ((7_001, 8_000), (10_000, 10_000)):
        market.send(market.board.call("raiseGradeBar", task, bar), market.poster)
        assert (market.task(task)["gradeThresholdBps"], market.task(task)["ruleThresholdBps"]) == (
            bar,
            ruling_bar,
        )
    for bar in (9_999, 10_000, 10_001):
        with refused("BadThreshold"):
            market.send(market.board.call("raiseGradeBar", task, bar), market.poster)


def test_a_weak_hire_or_nobody_leaves_the_task_open(market):
    task = market.post()
    weak = market.hire(task, confidence=1_499)
    market.hire(task, None, confidence=10_000)
    assert market.task(task)["status"] == 1
    with refused("DecisionUsed"):
        market.send(market.board.call("hire", task, weak), market.brain)
    market.hire(task, confidence=1_500)
    assert (market.task(task)["status"], market.task(task)["model"]) == (2, CLAUDE)


def test_a_worker_must_be_allowed_and_at_the_minimum_stake(market):
    task = market.post()
    market.enrol(amount=500 * BRAIN - 1)
    with refused("ModelInactive"):
        market.hire(task, market.worker)
    market.stake(amount=1)
    market.allow(allowed=False)
    with refused("ModelInactive"):
        market.hire(task, market.worker)
    market.allow()
    market.hire(task, market.worker)
    assert market.read(market.staking.call("held", market.worker)) == 1


def test_a_deactivated_model_delivers_what_it_has_and_gets_nothing_new(market):
    task = market.post()
    market.hire(task)
    market.force(market.registry.call("setModel", CLAUDE, STRANGER, 1, False))
    market.submit(task)
    market.force(market.registry.call("setModel", CLAUDE, market.admin, 1, False))
    market.grade(task)
    assert market.event(market.finalize(task), "BountyPaid")["account"] == STRANGER
    with refused("ModelInactive"):
        market.hire(market.post())
    with refused("UnknownModel"):
        market.hire(market.post(), "nobody-we-know")


def test_a_decision_must_be_the_latest_of_its_kind_on_this_task(market):
    task, other = market.post(), market.post()
    subject = market.read(market.board.call("subjectOf", task))
    assert subject == market.contracts.task_subject(task)
    superseded = market.record(HIRE, subject, CLAUDE)
    market.record(HIRE, subject, NO)
    for decision, error in (
        (superseded, "StaleDecision"),
        (market.record(GRADE, subject, CLAUDE), "BadDecision"),
        (market.record(HIRE, market.contracts.task_subject(other), CLAUDE), "BadDecision"),
        (99, "UnknownDecision"),
    ):
        with refused(error):
            market.send(market.board.call("hire", task, decision), market.brain)


@pytest.mark.parametrize(
    ("status", "event", "function", "kind"),
    [
        ("hired", "submitted", "grade", GRADE),
        ("graded", "disputed", "rule", RULING),
        ("ruled", "appealed", "ruleAppeal", RULING),
    ],
)
def test_a_decision_from_before_the_event_is_stale(market, status, event, function, kind):
    task = task_that_is(market, status)
    early = market.record(kind, market.contracts.task_subject(task), YES)
    market.skip(1)
    STEPS[event](market, task)
    with refused("StaleDecision"):
        market.send(market.board.call(function, task, early), market.brain)


def test_a_hire_from_before_the_posting_is_stale(market):
    early = market.record(HIRE, market.contracts.task_subject(1), CLAUDE)
    market.skip(1)
    with refused("StaleDecision"):
        market.send(market.board.call("hire", market.post(), early), market.brain)


def test_a_ruling_cannot_answer_its_own_appeal_in_the_same_second(market):
    task = task_that_is(market, "disputed")
    ruling = market.rule(task, yes=False)
    market.appeal(task)
    with refused("DecisionUsed"):
        market.send(market.board.call("ruleAppeal", task, ruling), market.brain)


@pytest.mark.parametrize(
    ("yes", "confidence", "status"), [(True, 7_000, 6), (True, 6_999, 7), (False, 10_000, 7)]
)
def test_only_a_yes_at_the_threshold_is_paid(market, yes, confidence, status):
    task = market.delivered()
    market.grade(task, yes, confidence)
    assert market.balance(market.board.address) == 10 * USDG
    market.finalize(task)
    assert market.task(task)["status"] == status


PAY, REFUND, WEAK_PAY, WEAK_REFUND = (True, 7_000), (False, 7_000), (True, 6_999), (False, 6_999)
UNHEARD = "unheard"


@pytest.mark.parametrize(
    ("accepted", "opener", "ruling", "appeal", "outcome", "lost"),
    [
        (True, "poster", None, None, "paid", set()),
        (False, "worker", None, None, 3, set()),
        (True, "poster", REFUND, None, 4, set()),
        (True, "poster", WEAK_REFUND, None, "paid", set()),
        (True, "poster", WEAK_PAY, None, "paid", set()),
        (True, "poster", PAY, None, "paid", {"dispute bond"}),
        (True, "worker", REFUND, None, 4, {"stake"}),
        (True, "worker", PAY, None, "paid", set()),
        (False, "poster", PAY, None, "paid", set()),
        (False, "poster", REFUND, None, 4, set()),
        (False, "worker", WEAK_PAY, None, 3, set()),
        (False, "worker", WEAK_REFUND, None, 3, set()),
        (False, "worker", REFUND, PAY, "paid", set()),
        (False, "worker", REFUND, REFUND, 4, {"appeal bond", "stake"}),
        (False, "worker", REFUND, WEAK_PAY, 4, {"stake"}),
        (False, "worker", REFUND, UNHEARD, 4, set()),
        (False, "worker", WEAK_PAY, WEAK_REFUND, 3, set()),
        (False, "worker", WEAK_PAY, REFUND, 4, {"appeal bond", "stake"}),
        (False, "worker", PAY, REFUND, 4, {"stake"}),
        (True, "poster", PAY, PAY, "paid", {"appeal bond", "dispute bond"}),
        (True, "poster", PAY, WEAK_REFUND, "paid", {"dispute bond"}),
        (True, "poster", PAY, REFUND, 4, set()),
        (True, "poster", PAY, UNHEARD, "paid", set()),
    ],
)
def test_how_a_dispute_ends(market, accepted, opener, ruling, appeal, outcome, lost):
    holders = {"poster": market.poster, "worker": market.worker, "treasury": market.executor.address}
    expected = {name: market.balance(address) for name, address in holders.items()}
    task, bond = task_that_is(market, "submitted"), 2_500_000
    market.grade(task, accepted)
    market.dispute(task, getattr(market, opener))
    if ruling:
        market.rule(task, *ruling)
    if appeal:
        market.appeal(task)
    if appeal and appeal != UNHEARD:
        market.rule(task, *appeal)
    receipt = market.finalize(task)

    def moves(amount, payer, payee):
        expected[payer] -= amount
        expected[payee] += amount

    if outcome == "paid":
        moves(9_700_000, "poster", "worker")
        moves(300_000, "poster", "treasury")
    else:
        assert market.event(receipt, "BountyRefunded")["reason"] == outcome
    if "dispute bond" in lost:
        moves(bond, "poster", "worker")
    if "appeal bond" in lost:
        moves(bond, "poster" if outcome == "paid" else "worker", "treasury")
    assert {name: market.balance(address) for name, address in holders.items()} == expected
    assert market.balance(BURN_ADDRESS, market.brain_token) == 100 * BRAIN * ("stake" in lost)


def test_a_lost_bond_goes_to_the_other_party_when_there_is_no_fee_recipient(market):
    market.force(market.board.call("setFee", 0, ZERO_ADDRESS))
    task = task_that_is(market, "appealed")
    market.rule(task, yes=False)
    market.finalize(task)
    assert market.balance(market.poster) == 10_002_500_000


@pytest.mark.parametrize(
    ("status", "appeal_terms", "bounty"),
    [
        ("graded", (1, 2_500), USDG),
        ("disputed", (1, 2_500), USDG),
        ("ruled", (1, 2_500), USDG),
        ("ruled", (0, 2_500), USDG),
        ("ruled", (DAY, 1), 9_999),
        ("overturned", (DAY, 2_500), USDG),
    ],
)
def test_whatever_the_terms_nothing_settles_for_an_hour_after_a_decision(
    market, status, appeal_terms, bounty
):
    market.set_config(minBounty=1, disputeWindow=1, ruleWindow=1)
    market.force(market.board.call("setAppealConfig", appeal_terms))
    task = task_that_is(market, status, bounty=bounty)
    if status in ("ruled", "overturned") and appeal_terms != (1, 2_500):
        with refused("BadStatus"):
            market.appeal(task)
    market.skip(HOUR)
    with refused("TooEarly"):
        finalize(market, task)
    market.skip(1)
    finalize(market, task)


@pytest.mark.parametrize("delists", [True, False])
def test_the_admin_cannot_freeze_a_bounty_through_the_staking_contract(market, delists):
    task = task_that_is(market, "ruled")
    if delists:
        market.send(market.staking.call("setSlasher", market.board.address, False), market.admin)
    else:
        market.send(market.staking.call("setSlasher", market.admin, True), market.admin)
        market.send(market.staking.call("release", market.worker), market.admin)
    market.finalize(task)
    assert market.balance(market.poster) == 10_000 * USDG


@pytest.mark.parametrize("accepted", [False, True])
def test_a_dispute_over_a_sealed_refusal_never_slashes(market, accepted):
    task = task_that_is(market, "submitted")
    market.grade_sealed(task, accepted)
    market.dispute(task, market.worker)
    market.rule(task, yes=False)
    market.finalize(task)
    assert market.balance(BURN_ADDRESS, market.brain_token) == 100 * BRAIN * accepted


@pytest.mark.parametrize(("appeal_terms", "bond"), [((0, 0), USDG), ((DAY, 4_000), 4 * USDG)])
def test_a_posters_dispute_risks_the_appeal_bond_and_at_least_a_tenth(market, appeal_terms, bond):
    market.force(market.board.call("setAppealConfig", appeal_terms))
    task = market.delivered()
    market.grade(task)
    assert market.event(market.dispute(task), "DisputeBonded")["bond"] == bond
    assert market.balance(market.board.address) == 10 * USDG + bond
