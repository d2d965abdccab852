"""What the contracts' getters must answer if the mirror is right."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from governance.chain import abi
from governance.chain.calls import Call
from governance.chain.identifiers import NO, ZERO_ADDRESS
from governance.chain.network import Contracts
from governance.chain.pauses import lapses_at
from governance.mirror.sets import COUNTERS, GETTERS
from governance.models import Change, Claim, Proposal, Settings, Task, Worker
from governance.models.changes import shutting_vetoes
from governance.models.sets import Numbered
from governance.models.tasks import Status


@dataclass(frozen=True)
class Expectation:
    what: str
    call: Call
    value: Any
    """Of a struct, only the fields that the mirror knows."""

    def differences(self, answer: Any) -> Iterator[str]:
        if isinstance(self.value, Mapping):
            pairs = [(f"{self.what}, {name}", ours, answer[name]) for name, ours in self.value.items()]
        else:
            pairs = [(self.what, self.value, frozenset(answer) if isinstance(answer, list) else answer)]
        for what, ours, theirs in pairs:
            if ours != theirs:
                yield f"{what}: the mirror has {_shown(ours)}, and the contract {_shown(theirs)}."


def _shown(value: object) -> str:
    if isinstance(value, frozenset):
        return str(len(value))
    return (f"0x{value.hex()}" if isinstance(value, bytes) else str(value))[:80]


def _name(row: Numbered | Worker) -> str:
    name = f"Worker {row}" if isinstance(row, Worker) else str(row)
    return name if row.in_active_set else f"{name} of set {row.contracts.release}"


def of_set(number: int, contracts: Contracts) -> Iterator[Expectation]:
    """A set's counts and, where its getters can be relied on, its settings, house models and vetoes."""
    name = f"Set {contracts.release}"
    for model, contract, getter in COUNTERS:
        if contracts.has(contract):
            last = model.objects.in_set(number).only("id").order_by("id").last()
            count = last.number if last else 0
            yield Expectation(f"{name}, {model.KIND}s", contracts.contract(contract).call(getter), count)
    if not contracts.features.known_getters:
        return
    settings = Settings.of(number)
    for key, (contract, getter) in GETTERS.items():
        # The watcher's pause ends with no event, so the mirror cannot say what the getter will.
        if key in settings and contracts.has(contract) and not (key == "paused" and lapses_at(settings)):
            yield Expectation(f"{name}, {key}", contracts.contract(contract).call(getter), settings[key])
    if contracts.features.pause_stops_clocks:
        yield Expectation(
            f"{name}, pause's lapse", contracts.board.call("pauseLapsesAt"), lapses_at(settings) or 0
        )
    for claim in Claim.objects.filter(set_number=number, amount__gt=0):
        owed = contracts.contract(claim.contract).call("owed", claim.account)
        yield Expectation(f"{name}, owed to {claim.account}", owed, claim.amount)
    models = Worker.objects.filter(set_number=number, house=True).values_list("record", flat=True)
    yield Expectation(f"{name}, house models", contracts.registry.call("ids"), frozenset(models))
    shut = {change.function_key for change in shutting_vetoes(number)}
    for function in sorted(shut | settings.get("cleared", {}).keys()):
        vetoed = contracts.executor.call("vetoed", *function.split(":"))
        yield Expectation(f"{name}, veto on {function}", vetoed, function in shut)


def of_task(task: Task) -> Iterator[Expectation]:
    fields = {
        "status": task.status,
        "poster": task.poster,
        "bounty": task.bounty,
        "deadline": task.deadline,
        "briefHash": task.brief_hash,
        "model": task.model or NO,
        "resultHash": task.result_hash or NO,
    }
    if task.status in (Status.GRADED, Status.DISPUTED):
        fields["accepted"] = task.accepted
    # No window is 0, so one that is shows that the board never announced the terms that it began with.
    if task.grade_window:
        fields |= {
            "hireThresholdBps": task.hire_threshold_bps,
            "gradeThresholdBps": task.grade_threshold_bps,
            "ruleThresholdBps": task.rule_threshold_bps,
            "gradeWindow": task.grade_window,
            "disputeWindow": task.dispute_window,
            "ruleWindow": task.rule_window,
        }
    if task.fee_bps:
        fields["feeBps"] = task.fee_bps
    yield Expectation(_name(task), task.contracts.board.call("get", task.number), fields)
    if task.contracts.features.voiding and not task.is_settled:
        board, name = task.contracts.board, _name(task)
        progress = {
            "disputeBond": task.dispute_bond,
            "declines": len(task.declined_by),
            "sealed": task.sealed_refusal,
            "reopened": task.reopenings > 0,
        }
        yield Expectation(name, board.call("progressOf", task.number), progress)
        yield Expectation(f"{name}, void", board.call("needsReopening", task.number), task.needs_reopening)
        # The board's answer moves with a pause that is under way, or that began once the step was over.
        if not task.pauses or (
            task.pauses[-1][0] <= (task.step_ends_at or 0) and not Settings.of(task.set_number).get("paused")
        ):
            yield Expectation(f"{name}, step's end", board.call("stepEndsAt", task.number), task.step_ends_at)


def of_proposal(proposal: Proposal) -> Iterator[Expectation]:
    fields = {
        "state": proposal.state,
        "proposer": proposal.proposer,
        "bond": proposal.bond,
        "subject": proposal.subject,
    }
    if proposal.threshold_bps and proposal.deadline > proposal.created_at:
        fields |= {"thresholdBps": proposal.threshold_bps, "deadline": proposal.deadline}
    yield Expectation(_name(proposal), proposal.contracts.bonds.call("get", proposal.number), fields)


def of_change(change: Change) -> Iterator[Expectation]:
    fields = {
        "target": change.target,
        "data": bytes(change.data),
        "eta": change.eta,
        "executed": change.executed_at is not None,
        "vetoed": change.vetoed_at is not None,
    }
    yield Expectation(_name(change), change.contracts.executor.call("getChange", change.number), fields)
    if change.is_amendment:
        approver = change.contracts.executor.call("approvedBy", change.number)
        yield Expectation(f"{_name(change)}, approval", approver, change.approved_by or ZERO_ADDRESS)


def of_worker(worker: Worker) -> Iterator[Expectation]:
    name, contracts = _name(worker), worker.contracts
    if worker.house:
        fields = {"account": worker.account, "price": worker.price, "active": worker.allowed}
        yield Expectation(name, contracts.registry.call("get", worker.model), fields)
        return
    yield Expectation(
        f"{name}, allowed", contracts.board.call("workerAllowed", worker.account), worker.allowed
    )
    if contracts.has(abi.STAKING):
        fields = {"staked": worker.staked, "unstaking": worker.unstaking, "price": worker.price}
        yield Expectation(name, contracts.staking.call("get", worker.account), fields)
        yield Expectation(f"{name}, held", contracts.staking.call("held", worker.account), worker.held)
