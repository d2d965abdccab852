import pytest

from governance.chain.identifiers import NO, YES, model_id
from tests.support.evm import STRANGER, refused
from tests.support.market import DAY, GRADE, HIRE, HOUR, USDG
from tests.support.task_steps import STEPS, finalize, task_that_is


def void(market, first, sender=None):
    return market.send(market.log.call("voidDecisions", first), sender or market.admin)


def state_of(market, task):
    """All that the board holds about the task, less the times of the step that it is in."""
    state, appeal, progress = (
        market.read(market.board.call(getter, task)) for getter in ("get", "appealOf", "progressOf")
    )
    held = market.read(market.staking.call("held", market.worker))
    balances = [market.balance(each) for each in (market.poster, market.worker, market.board.address)]
    return state, appeal, progress | {"stepEnds": 0, "reopened": False}, held, balances


def test_the_admin_voids_only_what_a_replaced_key_decided_from_one_decision_on(market):
    def two_decisions_and_a_new_key():
        for _ in range(2):
            market.record(HIRE, NO, NO)
        for key in (STRANGER, market.brain):
            market.send(market.log.call("setBrain", key), market.admin)

    def void_ones():
        return [id for id in range(1, 8) if market.read(market.log.call("isVoid", id))]

    for _ in range(3):
        two_decisions_and_a_new_key()
    market.record(HIRE, NO, NO)
    market.send(market.log.call("setBrain", market.brain), market.admin)
    for first, error in ((0, "UnknownDecision"), (8, "UnknownDecision"), (7, "StillBrain")):
        with refused(error):
            void(market, first)
    with refused("NotOwner"):
        void(market, 1, market.guardian)
    assert market.event(void(market, 4), "DecisionsVoided") == {"first": 4, "last": 4}
    assert void_ones() == [4]
    assert market.event(void(market, 3), "DecisionsVoided") == {"first": 3, "last": 4}
    void(market, 4)
    void(market, 6)
    assert void_ones() == [3, 4, 6]


@pytest.mark.parametrize(
    ("before", "steps"),
    [
        ("submitted", ["graded"]),
        ("submitted", ["graded", "disputed", "ruled", "appealed", "overturned"]),
        ("disputed", ["ruled", "appealed"]),
        ("appealed", ["overturned"]),
    ],
)
def test_reopening_restores_the_task_and_its_bonds_to_before_the_void_decision(market, before, steps):
    market.set_config(gradeWindow=2 * HOUR, ruleWindow=3 * HOUR)
    task = task_that_is(market, before)
    was, first = state_of(market, task), market.read(market.log.call("count")) + 1
    with refused("BadStatus"):
        market.reopen(task)
    for step in steps:
        STEPS[step](market, task)
    market.void(first)
    market.skip(40 * DAY)
    assert market.read(market.board.call("needsReopening", task))
    with refused("VoidDecision"):
        finalize(market, task)
    market.reopen(task)
    assert state_of(market, task) == was
    assert market.read(market.board.call("progressOf", task))["reopened"]
    assert market.step_ends_at(task) == market.now() + (2 if before == "submitted" else 3) * HOUR
    STEPS[steps[0]](market, task)
    market.finalize(task)


def test_a_void_acceptance_returns_the_posters_bond_and_a_void_sealed_refusal_protects_nobody(market):
    task = task_that_is(market, "submitted")
    was = state_of(market, task)
    grade = market.grade(task)
    market.dispute(task)
    market.void(grade)
    market.reopen(task)
    market.void(market.grade_sealed(task))
    market.reopen(task)
    assert state_of(market, task) == was


def test_a_void_appeal_that_was_lost_costs_no_bond(market):
    task = task_that_is(market, "appealed")
    market.void(market.rule(task, yes=False))
    market.reopen(task)
    market.finalize(task)
    assert market.balance(market.worker) == 10_000 * USDG


@pytest.mark.parametrize(
    ("status", "next_step"), [("graded", "disputed"), ("disputed", "ruled"), ("ruled", "appealed")]
)
def test_nothing_is_built_on_a_void_decision(market, status, next_step):
    task = task_that_is(market, status)
    market.void(2)
    with refused("VoidDecision"):
        STEPS[next_step](market, task)


def test_a_void_hire_frees_the_worker_and_gives_the_task_its_time_back(market):
    task = task_that_is(market, "hired")
    market.void(1)
    with refused("VoidDecision"):
        market.decline(task)
    market.skip(2 * DAY)
    reopened = market.event(market.reopen(task), "Reopened")
    assert (reopened["status"], reopened["deadline"]) == (1, market.now() + DAY - 60)
    assert market.read(market.staking.call("held", market.worker)) == 0
    market.hire(task, market.worker)


def test_delivered_work_keeps_a_void_hire_and_what_has_settled_stays_settled(market):
    delivered, paid, refunded = (market.delivered() for _ in range(3))
    for task in (paid, refunded):
        market.grade(task, task == paid)
    for task in (paid, refunded):
        market.finalize(task)
    market.void(1)
    for task in (delivered, paid, refunded):
        with refused("BadStatus"):
            market.reopen(task)


def test_a_void_decision_cannot_be_applied(market):
    waiting, delivered = market.post(), market.delivered()
    hire = market.record(HIRE, market.contracts.task_subject(waiting), model_id("claude"))
    grade = market.record(GRADE, market.contracts.task_subject(delivered), YES)
    market.void(hire)
    for call in (market.board.call("hire", waiting, hire), market.board.call("grade", delivered, grade)):
        with refused("VoidDecision"):
            market.send(call, market.brain)


def test_a_void_change_never_runs_and_a_void_refusal_burns_no_bond(market):
    call = market.executor.call("transfer", STRANGER, 1)
    change, proposal = market.queue(call), market.propose(call)
    refusal = market.decide_change(call, yes=False)
    market.void(1)
    with refused("VoidDecision"):
        market.execute(change)
    with refused("VoidDecision"):
        market.settle(proposal, refusal)
    market.skip(7 * DAY)
    market.send(market.bonds.call("expire", proposal))
    assert market.read(market.bonds.call("get", proposal))["state"] == 2
