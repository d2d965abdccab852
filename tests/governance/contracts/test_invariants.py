"""Random use of the whole set, checked against books that are kept outside the contracts."""

import copy
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from governance.chain.identifiers import NO, YES, model_id
from governance.chain.reverts import Revert
from governance.contracts import compiled
from tests.support.evm import ExactMarket, rewritten
from tests.support.market import BRAIN, DAY, GRADE, HIRE, HOUR, RULING, USDG

BAR = 7_000
STATUS_AFTER = {
    "Posted": "open",
    "WorkerHired": "hired",
    "WorkSubmitted": "submitted",
    "WorkGraded": "graded",
    "GradeDisputed": "disputed",
    "Ruled": "ruled",
    "Appealed": "appealed",
    "BountyPaid": "paid",
    "BountyRefunded": "refunded",
}


@dataclass
class TaskEntry:
    bounty: int
    status: str = "open"
    bond: int = 0
    deserves_pay: bool = False


@dataclass
class ChangeEntry:
    call: object
    eta: int
    vetoed: bool = False
    ran: bool = False


@dataclass
class Books:
    tasks: dict = field(default_factory=dict)
    changes: dict = field(default_factory=dict)
    shut: set = field(default_factory=set)


class Use(RuleBasedStateMachine):
    """Any refusal is fine. What must hold is checked on whatever the contracts do accept."""

    def __init__(self, market, seen):
        super().__init__()
        self.market, self.seen, self.books = copy.copy(market), seen, Books()
        self.undo = ExitStack()
        self.undo.enter_context(market.env.anchor())
        self.market.send = lambda call, sender=market.deployer: self.watch(market.send(call, sender))

    def teardown(self):
        self.undo.close()

    def watch(self, receipt):
        for name, args in self.market.events(receipt):
            self.seen[name] += 1
            if name == "Posted":
                self.books.tasks[args["id"]] = TaskEntry(args["bounty"])
            elif name in STATUS_AFTER:
                task = self.books.tasks[args["id"]]
                assert task.status not in ("paid", "refunded"), "a settled task moved again"
                assert name != "BountyPaid" or task.deserves_pay, "paid without a confident yes"
                task.bond = args.get("bond", task.bond)
                self.seen[f"{task.status} > {STATUS_AFTER[name]}"] += 1
                task.status = STATUS_AFTER[name]
        return receipt

    def judge(self, id, function, kind, yes, confidence):
        task, before = self.books.tasks[id], self.books.tasks[id].deserves_pay
        decision = self.market.record(
            kind, self.market.contracts.task_subject(id), YES if yes else NO, confidence
        )
        # Written first, because a ruling can settle in the transaction that applies it.
        task.deserves_pay = yes if confidence >= BAR else before
        try:
            self.market.send(self.market.board.call(function, id, decision), self.market.brain)
        except Revert:
            task.deserves_pay = before
            raise

    def step(self, id, status, yes, confidence):
        market = self.market
        match status:
            case "open":
                answer = model_id(market.worker if id % 2 else "claude")
                decision = market.record(HIRE, market.contracts.task_subject(id), answer)
                market.send(market.board.call("hire", id, decision), market.brain)
            case "hired":
                market.submit(id)
            case "graded":
                market.dispute(id, market.task(id)["poster" if yes else "payee"])
            case "ruled":
                market.appeal(id)
            case "submitted":
                self.judge(id, "grade", GRADE, yes, confidence)
            case _:
                self.judge(id, "rule" if status == "disputed" else "ruleAppeal", RULING, yes, confidence)

    @rule(bounty=st.integers(USDG, 2 * USDG), random=st.randoms(use_true_random=True))
    def post_and_advance(self, bounty, random):
        with suppress(Revert):
            id = self.market.post(bounty=bounty)
            for _ in range(random.choice((0, 1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 7))):
                confidence = random.choice((BAR - 1, BAR, BAR))
                self.step(id, self.books.tasks[id].status, random.random() < 0.7, confidence)
            if random.random() < 0.6:
                self.market.finalize(id)

    @rule(random=st.randoms(use_true_random=True), confidence=st.sampled_from((BAR - 1, BAR)))
    def try_any_step_on_any_task(self, random, confidence):
        if self.books.tasks:
            id, status = (
                random.choice(list(self.books.tasks)),
                random.choice(list(STATUS_AFTER.values())[1:7]),
            )
            with suppress(Revert):
                if status != "hired" or self.books.tasks[id].status != "open":
                    self.step(id, status, random.random() < 0.5, confidence)

    @rule(seconds=st.sampled_from((0, 2 * HOUR - 1, 2 * HOUR, 6 * HOUR + 1, DAY + 1)))
    def wait_then_try_to_finish_everything(self, seconds):
        self.market.skip(seconds)
        for id in list(self.books.tasks)[-6:]:
            with suppress(Revert):
                self.market.send(self.market.board.call("finalize", id))
        for id in self.books.changes:
            self.try_to_run(id)

    @rule(which=st.integers(0, 2), value=st.integers(0, 1_000), vetoes=st.booleans())
    def queue_a_change(self, which, value, vetoes):
        board = self.market.board
        call = (
            board.call("setFee", value, self.market.admin),
            board.call("setAppealConfig", (DAY * (value % 4 > 0), 1 + 9 * value)),
            self.market.executor.call("transfer", self.market.admin, value),
        )[which]
        with suppress(Revert):
            for _ in range(1 + value % 2):
                id = self.market.queue(call)
                self.books.changes[id] = ChangeEntry(call, self.market.now() + 2 * HOUR)
            if vetoes:
                self.market.veto(id)
                self.books.changes[id].vetoed = True
                self.books.shut.add(call.function.name)
            self.try_to_run(id)

    @rule()
    def clear_every_veto(self):
        for change in self.books.changes.values():
            if change.call.function.name in self.books.shut:
                self.books.shut.remove(change.call.function.name)
                clear = self.market.executor.call("clearVeto", change.call.to, change.call.function.selector)
                self.market.send(clear, self.market.admin)

    def try_to_run(self, id):
        change = self.books.changes[id]
        try:
            self.market.send(self.market.executor.call("execute", id))
        except Revert as refusal:
            self.seen[refusal.name] += 1
            return
        assert not change.vetoed, "a vetoed change ran"
        assert change.call.function.name not in self.books.shut, "a shut function ran"
        assert self.market.now() >= change.eta, "a change ran early"
        assert not change.ran, "a change ran twice"
        change.ran = True

    @invariant()
    def the_board_holds_exactly_the_unsettled_bounties_and_bonds(self):
        unsettled = [task for task in self.books.tasks.values() if task.status not in ("paid", "refunded")]
        owed = sum(task.bounty + task.bond for task in unsettled)
        assert self.market.balance(self.market.board.address) == owed, "the board holds the wrong amount"


@pytest.fixture(autouse=True)
def _same_run_everywhere(monkeypatch):
    # Hypothesis also draws constants from whichever of our modules are imported, which a seed does not fix.
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
    monkeypatch.setattr(providers, "CONSTANTS_CACHE", providers.LRUCache(1024))


def exercise():
    market, seen = ExactMarket(), Counter()
    market.enrol(amount=5_000 * BRAIN)
    run_state_machine_as_test(
        seed(1)(lambda: Use(market, seen)),
        settings=settings(
            max_examples=18,
            stateful_step_count=40,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
            report_multiple_bugs=False,
            verbosity=Verbosity.quiet,
        ),
    )
    return seen


def test_random_use_keeps_every_invariant_and_reaches_every_ending():
    seen = exercise()
    wanted = {
        *(f"{status} > refunded" for status in list(STATUS_AFTER.values())[:7]),
        *(f"{status} > paid" for status in ("graded", "disputed", "ruled", "appealed")),
        *("AppealRuled", "Slashed", "Executed", "VetoCleared", "NotReady", "Closed", "VetoedCall"),
    }
    assert wanted - seen.keys() == set()


@pytest.mark.parametrize(
    ("contract", "old", "new", "complaint"),
    [
        ("TaskBoard", "self._settle_bond(id, self.appealOf[id].appellant)", "pass", "wrong amount"),
        ("TaskBoard", "[0, tasks.PAID, tasks.REFUNDED]", "[0, tasks.PAID]", "moved again"),
        ("TaskBoard", " and decision.confidenceBps >= self.get[id].gradeThresholdBps", "", "confident yes"),
        ("DecisionExecutor", " and not change.vetoed", "", "a vetoed change ran"),
        ("DecisionExecutor", "now >= change.eta,", "now + 1 >= change.eta,", "ran early"),
    ],
    ids=["keeps a bond", "refunds twice", "pays a weak yes", "forgets a veto", "runs a second early"],
)
def test_a_planted_bug_is_caught(monkeypatch, tmp_path, contract, old, new, complaint):
    monkeypatch.setitem(compiled(), contract, rewritten(contract, old, new, tmp_path))
    with pytest.raises(AssertionError, match=complaint):
        exercise()
