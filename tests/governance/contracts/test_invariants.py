"""Random use of the whole set, checked against books that are kept outside the contracts."""

import copy
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from math import inf

import pytest
from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from governance.chain.identifiers import BURN_ADDRESS, NO, YES
from governance.chain.reverts import Revert
from governance.contracts import compiled
from portal.practice.deploying import BLUEPRINT
from tests.support.evm import STRANGER, ExactMarket, rewritten
from tests.support.market import BRAIN, DAY, GRADE, HOUR, RULING, USDG
from tests.support.odd_token import creation, misbehave

BAR = 7_000
STATUS_AFTER = {
    "Posted": "open",
    "WorkerHired": "hired",
    "WorkSubmitted": "submitted",
    "WorkGraded": "graded",
    "GradeDisputed": "disputed",
    "Ruled": "ruled",
    "Appealed": "appealed",
    "AppealRuled": "final",
    "BountyPaid": "paid",
    "BountyRefunded": "refunded",
    "Declined": "open",
}
REOPENED_AS = {1: "open", 3: "submitted", 5: "disputed", 9: "appealed"}
ENDINGS = ("", "", "finalize", "finalize", "finalize", "void", "void", "frozen", "long pause")
SETTLED = ("paid", "refunded")


@dataclass(frozen=True)
class Verdict:
    decision: int
    yes: bool
    confident: bool
    sealed: bool


@dataclass
class TaskEntry:
    """Its times are on the books' own clock, which stops in a pause."""

    bounty: int
    paused_before: int
    status: str = "open"
    moved_at: int = 0
    bonds: int = 0
    opener: str = ""
    declined_by: set = field(default_factory=set)
    hire: int = 0
    verdicts: list = field(default_factory=list)
    """The grade, the ruling and the ruling on appeal."""

    @property
    def deserves_pay(self):
        return next((each.yes for each in reversed(self.verdicts) if each.confident), False)

    @property
    def is_confidently_ruled(self):
        return self.status != "appealed" and any(each.confident for each in self.verdicts[1:])

    @property
    def rests_on(self):
        return {self.hire} if self.status == "hired" else {each.decision for each in self.verdicts}


@dataclass
class ChangeEntry:
    call: object
    eta: int
    decision: int
    vetoed: bool = False
    ran: bool = False


@dataclass
class Books:
    tasks: dict = field(default_factory=dict)
    changes: dict = field(default_factory=dict)
    shut: set = field(default_factory=set)
    pauses: list = field(default_factory=list)
    """[start, end], with an end of infinity until the Safe lifts its own."""
    verdicts: dict = field(default_factory=dict)
    void: set = field(default_factory=set)
    term_began: int = 1
    kept: Counter = field(default_factory=Counter)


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

    @property
    def is_paused(self):
        return any(start <= self.market.now() < end for start, end in self.books.pauses)

    @property
    def paused_seconds(self):
        return sum(min(end, self.market.now()) - start for start, end in self.books.pauses)

    @property
    def clock(self):
        return self.market.now() - self.paused_seconds

    def watch(self, receipt):
        events = self.market.events(receipt)
        for name, args in events:
            if name in ("BountyPaid", "BountyRefunded"):
                self.check_settlement(self.books.tasks[args["id"]], dict(events))
            self.seen[name] += 1
            if name == "Posted":
                self.books.tasks[args["id"]] = TaskEntry(args["bounty"], self.paused_seconds)
            elif name == "PayoutKept" and args["account"] != BURN_ADDRESS:
                self.books.kept[args["account"]] += args["amount"]
            elif name == "Claimed":
                assert args["amount"] == self.books.kept.pop(args["account"]), "claimed the wrong amount"
            elif name in (*STATUS_AFTER, "Reopened", "DisputeBonded") or name.endswith("BondSettled"):
                self.enter(self.books.tasks[args["id"]], name, args)
        return receipt

    def enter(self, task, name, args):
        task.bonds += args.get("bond", 0) * (-1 if name.endswith("Settled") else 1)
        if "Bond" in name:
            return
        if "decisionId" in args:
            assert not self.is_paused, "decided in a pause"
            task.paused_before = self.paused_seconds
        if name == "Reopened":
            assert task.rests_on & self.books.void, "a sound task was reopened"
            task.verdicts = list(takewhile(lambda each: each.decision not in self.books.void, task.verdicts))
        elif name == "WorkerHired":
            assert args["model"] not in task.declined_by, "hired again after declining"
            task.hire = args["decisionId"]
        elif name == "Declined":
            assert self.clock - task.moved_at <= 900, "declined late"
            task.declined_by.add(args["model"])
        elif name == "GradeDisputed":
            task.opener = args["opener"]
        elif "decisionId" in args:
            task.verdicts.append(self.books.verdicts[args["decisionId"]])
            pays = args.get("accepted", args.get("paid"))
            assert pays == task.deserves_pay, "the outcome is not the last confident yes or no"
        status = REOPENED_AS[args["status"]] if name == "Reopened" else STATUS_AFTER[name]
        self.seen[f"{task.status} > {status}"] += 1
        task.status, task.moved_at = status, self.clock

    def check_settlement(self, task, events):
        assert task.status not in SETTLED, "a settled task moved again"
        assert "BountyPaid" not in events or task.deserves_pay, "paid without a confident yes"
        assert "BountyPaid" in events or not task.deserves_pay, "refunded after a confident yes"
        assert not task.rests_on & self.books.void, "settled on a void decision"
        if self.is_paused:
            assert self.paused_seconds - task.paused_before >= 30 * DAY, "settled in a pause"
            self.seen["settled in a long pause"] += 1
        elif task.verdicts:
            assert self.clock - task.moved_at > HOUR, "settled within the hour"
        elif task.status == "submitted":
            assert self.clock - task.moved_at > BLUEPRINT.terms.grade_window, "the clock ran in a pause"
        by_worker = task.opener == self.market.worker
        slashes = task.is_confidently_ruled and by_worker and not task.deserves_pay
        assert ("Slashed" in events) == (slashes and not task.verdicts[0].sealed), "slashed wrongly"
        if bond := events.get("DisputeBondSettled"):
            is_lost = task.is_confidently_ruled and task.deserves_pay
            assert (bond["to"] != self.market.poster) == is_lost, "the dispute bond went the wrong way"

    def judge(self, id, function, kind, yes, confidence):
        subject = self.market.contracts.task_subject(id)
        decision = self.market.record(kind, subject, YES if yes else NO, confidence)
        confident = confidence >= BAR
        sealed = function == "gradeSealed" and not (yes and confident)
        self.books.verdicts[decision] = Verdict(decision, yes, confident, sealed)
        self.market.send(self.market.board.call(function, id, decision), self.market.brain)

    def step(self, id, status, random):
        market, yes = self.market, random.random() < 0.55
        confidence = random.choice((BAR - 1, BAR, BAR))
        match status:
            case "open" if random.random() < 0.05:
                market.cancel(id)
            case "open":
                market.hire(id, random.choice((market.worker, market.worker, "claude")))
            case "hired" if random.random() < 0.1:
                market.decline(id)
            case "hired":
                market.submit(id)
            case "graded":
                market.dispute(id, market.task(id)["poster" if random.random() < 0.4 else "payee"])
            case "ruled":
                market.appeal(id)
            case "submitted":
                self.judge(id, random.choice(("grade", "grade", "gradeSealed")), GRADE, yes, confidence)
            case _:
                self.judge(id, "rule" if status == "disputed" else "ruleAppeal", RULING, yes, confidence)

    @rule(bounty=st.integers(USDG, 2 * USDG), random=st.randoms(use_true_random=True))
    def post_and_advance(self, bounty, random):
        if self.is_paused and random.random() < 0.7:
            self.pause_or_unpause("unpause")
        for _ in range(3):
            with suppress(Revert):
                id = self.market.post(bounty=bounty)
                for _ in range(random.choice((0, 1, 2, 3, 3, 4, 4, 5, 5, 5, 6, 6, 7, 7, 7))):
                    self.step(id, self.books.tasks[id].status, random)
                self.end(id, random.choice(ENDINGS))

    def end(self, id, ending):
        market = self.market
        match ending:
            case "finalize":
                market.finalize(id)
            case "void":
                self.void_the_last_decisions(0)
                self.try_to_finish(id)
            case "frozen":
                misbehave(market, frozen=market.poster)
                with suppress(Revert):
                    market.finalize(id)
                self.freeze_one_account_and_claim_for_all("admin")
            case "long pause":
                self.pause_or_unpause("pause")
                for seconds in (30 * DAY - 1, 1):
                    market.skip(seconds)
                    self.try_to_finish(id)
                self.pause_or_unpause("unpause")

    def try_to_finish(self, id):
        for function in ("finalize", "reopen"):
            with suppress(Revert):
                self.market.send(self.market.board.call(function, id))

    @rule(random=st.randoms(use_true_random=True))
    def try_any_step_on_any_task(self, random):
        if self.books.tasks:
            id = random.choice(list(self.books.tasks))
            status = random.choice(list(STATUS_AFTER.values())[:7])
            with suppress(Revert):
                self.step(id, status, random)

    @rule(seconds=st.sampled_from((0, HOUR, 2 * HOUR - 1, 2 * HOUR, DAY + 1, 3 * DAY + 1, 30 * DAY)))
    def wait_then_try_to_finish_everything(self, seconds):
        self.market.skip(seconds)
        for id in list(self.books.tasks)[-6:]:
            self.try_to_finish(id)
        for id in self.books.changes:
            self.try_to_run(id)

    @rule(act=st.sampled_from(("pause", "watcher", "unpause")))
    def pause_or_unpause(self, act):
        market, now = self.market, self.market.now()
        with suppress(Revert):
            market.pause(act != "unpause", by=market.watcher if act == "watcher" else market.guardian)
            if not self.is_paused and act != "unpause":
                self.books.pauses.append([now, now + 3 * DAY if act == "watcher" else inf])
            elif self.is_paused and act != "watcher":
                self.books.pauses[-1][1] = inf if act == "pause" else now

    @rule(back=st.integers(0, 6))
    def void_the_last_decisions(self, back):
        last = self.market.read(self.market.log.call("count"))
        if (first := max(last - back, self.books.term_began)) <= last:
            self.market.void(first)
            self.books.void.update(range(first, last + 1))
            self.books.term_began = last + 1

    @rule(role=st.sampled_from(("worker", "admin", "admin")))
    def freeze_one_account_and_claim_for_all(self, role):
        misbehave(self.market, frozen=getattr(self.market, role))
        for account in (self.market.poster, self.market.worker):
            with suppress(Revert):
                self.market.send(self.market.board.call("claim", account))

    @rule(
        which=st.integers(0, 2),
        value=st.integers(0, 1_000),
        veto=st.sampled_from(("", "", "alone", "function")),
    )
    def queue_a_change(self, which, value, veto):
        board = self.market.board
        call = (
            board.call("setFee", value, STRANGER),
            board.call("setAppealConfig", (DAY * (value % 4 > 0), 1 + 9 * value)),
            self.market.executor.call("transfer", STRANGER, value),
        )[which]
        with suppress(Revert):
            for _ in range(1 + value % 2):
                id = self.market.queue(call, decision := self.market.decide_change(call))
                self.books.changes[id] = ChangeEntry(call, self.market.now() + 2 * HOUR, decision)
            if veto:
                (self.market.veto_alone if veto == "alone" else self.market.veto)(id)
                self.books.changes[id].vetoed = True
            if veto == "function":
                self.books.shut.add(call.function.name)
            for seconds in (2 * HOUR - 1, 1)[: value % 3]:
                self.market.skip(seconds)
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
            if refusal.name == "VetoedCall" and change.call.function.name not in self.books.shut:
                raise AssertionError("a single veto shut its function") from refusal
            return
        assert not change.vetoed, "a vetoed change ran"
        assert change.call.function.name not in self.books.shut, "a shut function ran"
        assert self.market.now() >= change.eta, "a change ran early"
        assert change.decision not in self.books.void, "a void change ran"
        assert not change.ran, "a change ran twice"
        change.ran = True

    @invariant()
    def the_board_holds_exactly_the_unsettled_bounties_and_bonds_and_what_it_keeps(self):
        unsettled = [task for task in self.books.tasks.values() if task.status not in SETTLED]
        owed = sum(task.bounty + task.bonds for task in unsettled) + self.books.kept.total()
        assert self.market.balance(self.market.board.address) == owed, "the board holds the wrong amount"


@pytest.fixture(autouse=True)
def _same_run_everywhere(monkeypatch):
    # Hypothesis also draws constants from whichever of our modules are imported, which a seed does not fix.
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
    monkeypatch.setattr(providers, "CONSTANTS_CACHE", providers.LRUCache(1024))


def exercise():
    market, seen = ExactMarket(token=creation()), Counter()
    market.enrol(amount=5_000 * BRAIN)
    run_state_machine_as_test(
        seed(1)(lambda: Use(market, seen)),
        settings=settings(
            max_examples=10,
            stateful_step_count=50,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
            report_multiple_bugs=False,
            verbosity=Verbosity.quiet,
        ),
    )
    return seen


@pytest.mark.slow
def test_random_use_keeps_every_invariant_and_reaches_every_ending():
    seen = exercise()
    wanted = {
        *(f"{status} > refunded" for status in list(STATUS_AFTER.values())[:8]),
        *(f"{status} > paid" for status in ("graded", "disputed", "ruled", "appealed", "final")),
        *("hired > open", "graded > submitted", "ruled > disputed", "final > appealed"),
        *("Cancelled", "Declined", "Claimed", "SealedRefusal", "DisputeBondSettled", "ChangeVetoed"),
        *("VoidDecision", "PauseLapses", "settled in a long pause"),
        *("AppealRuled", "Slashed", "Executed", "VetoCleared", "NotReady", "Closed", "VetoedCall"),
    }
    assert wanted - seen.keys() == set()


@pytest.mark.parametrize(
    ("contract", "old", "new", "complaint"),
    [
        (
            "TaskBoard",
            "self._settle_dispute_bond(id, payee if pays and penalizes else poster)",
            "pass",
            "wrong amount",
        ),
        ("TaskBoard", "held >= limits.LONGEST_HOLD", "held >= 0", "settled in a pause"),
        ("TaskBoard", " and decision.confidenceBps >= escrow.get[id].gradeThresholdBps", "", "confident yes"),
        ("DecisionExecutor", " and not change.vetoed", "", "a vetoed change ran"),
        ("DecisionExecutor", "now >= change.eta,", "now + 1 >= change.eta,", "ran early"),
    ],
    ids=["keeps a bond", "settles in a pause", "pays a weak yes", "forgets a veto", "runs a second early"],
)
@pytest.mark.slow
def test_a_planted_bug_is_caught(monkeypatch, tmp_path, contract, old, new, complaint):
    monkeypatch.setitem(compiled(), contract, rewritten(contract, old, new, tmp_path))
    with pytest.raises(AssertionError, match=complaint):
        exercise()
