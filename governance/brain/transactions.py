"""How a step requests a transaction. However often it asks, one is stored, and `sender.py` sends it.

A transaction carries conditions: what the chain must still say each time that it is broadcast. They are
needed because a call names its task or decision by number, and after a reorg that may be another one.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError
from django.utils import timezone

from decisions.backoff import backoff
from decisions.keccak import keccak_hex
from governance import provenance
from governance.brain import keys
from governance.brain.context import StepContext
from governance.chain.calls import Call, Contract
from governance.chain.rpc import Node
from governance.models import Ask, Decision, Job, Task, Transaction
from governance.models.decisions import KIND_OF_STAGE, Stage
from governance.models.fields import LAST_TIME
from governance.models.provenance import Origin
from governance.models.transactions import IN_FLIGHT, Progress
from governance.scheduling.jobs import SENDING, Next, Wait
from governance.scheduling.waking import wake_sender

LONGEST_WAIT = 600
# A mined transaction whose effect the mirror has not shown by then may have been dropped by a reorg.
DOUBT_AFTER = timedelta(seconds=3)
# In seconds. The sender or the mirror wakes a job whose transaction is on its way, so this is only in case.
LOOK_IN_CASE = 60

Condition = list[Any]
"""As it is stored: the contract's name and address, a view and its arguments, and the expected value."""


def expect(view: Call, value: object) -> Condition:
    """A condition that the view returns `value`. Of a struct, give only the fields that matter."""
    return [view.function.contract, view.to, view.function.name, list(view.args), value]


def same_task(task: Task) -> Condition:
    """A condition that the task on chain is this one, and has the same status."""
    fields = {
        "status": task.status,
        "briefHash": task.brief_hash,
        "poster": task.poster,
        "bounty": task.bounty,
    }
    if task.model:
        fields["model"] = task.model
    else:
        fields["gradeThresholdBps"] = task.grade_threshold_bps
    if task.result_hash:
        fields["resultHash"] = task.result_hash
    if task.disputed_at is not None:
        fields |= {"accepted": task.accepted, "disputedByModel": task.disputed_by_model}
    return expect(task.contracts.board.call("get", task.number), fields)


def holds_answer(context: StepContext, ask: Ask, number: int) -> Condition:
    """A condition that the decision with this number is the one that holds the answer to `ask`."""
    fields = {"subject": ask.subject, "inputHash": ask.input_hash, "answer": ask.answer}
    log = context.network.numbered(ask.contract_set_id).log
    return expect(log.call("get", number), fields | {"confidenceBps": ask.confidence_bps})


def still_hold(node: Node, groups: Sequence[Sequence[Condition]]) -> list[bool]:
    """For each group, whether all of its conditions hold. They are read together, in one node call."""
    views = [Contract(name, at).call(view, *args) for group in groups for name, at, view, args, _ in group]
    actual = iter(node.try_all(views))
    matches = [[_matches(next(actual), condition[-1]) for condition in group] for group in groups]
    return list(map(all, matches))


def _matches(actual: Any, expected: Any) -> bool:
    if isinstance(expected, Mapping) and isinstance(actual, Mapping):
        return all(actual[name] == value for name, value in expected.items())
    return bool(actual == expected)


def send(
    context: StepContext,
    call: Call,
    conditions: Sequence[Condition],
    *,
    not_after: int = LAST_TIME,
    sender: str = "",
    again: int = 0,
) -> Next:
    """Have the call made, once for each `again`. Its event will wake this job, or end it."""
    mined = _mined(context, call, conditions, not_after=not_after, sender=sender, again=again)
    if isinstance(mined, Next):
        return mined
    return Wait("Waiting for the mirror to show the last transaction.", until=in_doubt_at(context.now))


def in_doubt_at(mined_at: int) -> int:
    """When the job of a mined transaction is to look again, unless the mirror has woken it by then."""
    return mined_at + DOUBT_AFTER.seconds + 1


def record_answer(
    context: StepContext,
    ask: Ask,
    on_subject: Iterable[Decision],
    conditions: Sequence[Condition],
    *,
    since: int,
    not_after: int,
    then: Mapping[str, Any] | None = None,
) -> int | Next:
    """Put a stored answer in the decision log, once. Returns its decision's number when it has one.

    `on_subject` is the mirror's decisions on its subject, in order. A reorg can leave ours before the
    event at `since`, which it judges, and there it is of no use. Nor is it once a forgery has come after it.
    """
    if wait := keys.unable_to_decide(context, ask.contract_set_id):
        return wait
    kind, log = KIND_OF_STAGE[ask.stage].value, context.network.numbered(ask.contract_set_id).log
    earlier = [each for each in on_subject if each.kind == kind]
    ours = [each for each in earlier if each.payload_hash == ask.record_id]
    if ours and ours[-1] is earlier[-1] and ours[-1].first_event > since and _stands(ours[-1]):
        return ours[-1].number
    uri = f"{settings.PORTAL_URL}/records/{ask.record_id}.json"
    call = log.call(
        "record", kind, ask.subject, ask.input_hash, ask.answer, ask.confidence_bps, ask.record_id, uri
    )
    # If an earlier try was mined after all, and we have not seen it, this no longer holds.
    nothing_since = expect(log.call("latestOf", ask.subject, kind), earlier[-1].number if earlier else 0)
    conditions = [*conditions, nothing_since]
    mined = _mined(context, call, conditions, not_after=not_after, again=len(ours), then=then)
    if isinstance(mined, Next):
        return mined
    assert mined.decision_number
    return mined.decision_number


def _stands(decision: Decision) -> bool:
    """Whether a decision that names our record is sound. A thief can name it too."""
    return not decision.is_void and Origin.FORGED not in provenance.origins([decision.id]).values()


def record_and_apply(
    context: StepContext, task: Task, ask: Ask, function: str, *, since: int, not_after: int
) -> Next:
    """Record an answer about a task, and then call the board's `function` with its decision.

    The sender makes the first try at that call by itself, which saves the job a run. Not so for a hire,
    whose worker may have become unfit meanwhile.
    """
    unchanged, on_task = same_task(task), Decision.objects.filter(task_id=task.id).order_by("id")
    board = task.contracts.board
    then = {
        "call": [board.name, board.address, function, task.number],
        "conditions": [unchanged, expect(board.call("paused"), False)],
        "decision": holds_answer(context, ask, 0),
    }
    at_once = None if ask.stage == Stage.HIRE else then
    number = record_answer(context, ask, on_task, [unchanged], since=since, not_after=not_after, then=at_once)
    if isinstance(number, Next):
        return number
    return send(context, *_applying(then, number), not_after=not_after)


def _applying(then: Mapping[str, Any], number: int) -> tuple[Call, list[Condition]]:
    """The call that applies the decision with this number, and its conditions."""
    (name, address, function, task), (*view, _, answer) = then["call"], then["decision"]
    call = Contract(name, address).call(function, task, number)
    return call, [*then["conditions"], [*view, [number], answer]]


def following(record: Transaction, number: int) -> Transaction:
    """The unsaved transaction that applies the decision which `record` has made."""
    return _wanted(record, record.sender, *_applying(record.then, number), record.not_after)


def _purpose(sender: str, call: Call, again: int) -> str:
    return keccak_hex(f"{sender}{call.to}{again}".encode() + call.data)


def _wanted(
    cause: Job | Transaction,
    sender: str,
    call: Call,
    conditions: Sequence[Condition],
    not_after: int,
    again: int = 0,
) -> Transaction:
    return Transaction(
        sender=sender,
        about=cause.about,
        account=cause.account,
        purpose=_purpose(sender, call, again),
        attempt=0,
        to=call.to,
        data=call.data,
        function=call.function.name,
        conditions=conditions,
        not_after=min(not_after, LAST_TIME),
    )


def _mined(
    context: StepContext,
    call: Call,
    conditions: Sequence[Condition],
    *,
    not_after: int,
    sender: str = "",
    again: int = 0,
    then: Mapping[str, Any] | None = None,
) -> Transaction | Next:
    """The call's transaction once it is mined. Until then, it sees that one is on its way.

    The sender is the brain unless one is named. The same call is made twice only with another `again`.
    """
    sender = sender or keys.brain_address(context.network)
    tries = list(Transaction.objects.filter(purpose=_purpose(sender, call, again)).order_by("id"))
    last = tries[-1] if tries else None
    if last and last.progress == Progress.MINED:
        has_read_since = context.cursor.current_at > last.changed_at.timestamp()
        if not has_read_since or timezone.now() - last.changed_at < DOUBT_AFTER:
            return last
        Transaction.objects.filter(id=last.id, progress=Progress.MINED).update(progress=Progress.SIGNED)
    elif not last or last.progress not in IN_FLIGHT:
        if last and (wait := _before_another_try(context, last, len(tries))):
            return wait
        # Each try has its number, so of two runs that overlap, as when a lease is lost, only one adds it.
        wanted = _wanted(context.job, sender, call, conditions, not_after, again)
        wanted.attempt, wanted.then = len(tries), then
        with suppress(IntegrityError):
            wanted.save()
    # After a crash just here, `wake_lost_senders` does this.
    wake_sender(sender)
    seconds = backoff(0, first=LOOK_IN_CASE, longest=LOOK_IN_CASE, time_left=not_after - context.now)
    return Wait(f"Sending the call to {call.function.name}.", until=context.now + seconds, cause=SENDING)


def _before_another_try(context: StepContext, last: Transaction, tries: int) -> Wait | None:
    """The second try is at once, and the later ones back off."""
    if tries == 1:
        return None
    wait = backoff(tries - 2, first=1, longest=LONGEST_WAIT, time_left=last.not_after - context.now)
    left = math.ceil(wait - (timezone.now() - last.changed_at).total_seconds())
    if left <= 0:
        return None
    note = last.cause and f"The call to {last.function} failed, and will be tried again. {last.cause}"
    return Wait(note, until=context.now + left)
