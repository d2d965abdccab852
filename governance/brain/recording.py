"""Putting a stored answer on the chain, once."""

from collections.abc import Iterable, Sequence
from typing import NoReturn

from django.conf import settings

from governance.brain.asking import require_seat
from governance.brain.conditions import Condition, expect, same_task
from governance.brain.look import Look
from governance.brain.orders import carry_out, order
from governance.models import Ask, Decision, Task
from governance.models.decisions import KIND_OF_STAGE
from governance.models.matching import matching


def record(
    look: Look,
    ask: Ask,
    on_subject: Iterable[Decision],
    conditions: Sequence[Condition],
    *,
    since: int,
    not_after: int,
) -> int:
    """The number of the decision that holds the answer. Raises `Later` until there is one.

    `on_subject` is the mirror's decisions on its subject, in order. A reorg can leave ours before the
    event at `since`, which it judges, and there it is of no use.
    """
    require_seat(look, ask.contract_set_id)
    kind, log = KIND_OF_STAGE[ask.stage].value, look.network.numbered(ask.contract_set_id).log
    earlier = [each for each in on_subject if each.kind == kind]
    ours = [each for each in earlier if each.payload_hash == ask.record_id]
    if ours and ours[-1].first_event > since:
        return ours[-1].number
    uri = f"{settings.PORTAL_URL}/records/{ask.record_id}.json"
    call = log.call(
        "record", kind, ask.subject, ask.input_hash, ask.answer, ask.confidence_bps, ask.record_id, uri
    )
    # If an earlier try was mined after all, and we have not seen it, this no longer holds.
    nothing_since = expect(log.call("latestOf", ask.subject, kind), earlier[-1].number if earlier else 0)
    mined = order(look, call, [*conditions, nothing_since], not_after=not_after, again=len(ours))
    assert mined.decision_number
    return mined.decision_number


def holds_answer(look: Look, ask: Ask, number: int) -> Condition:
    """After a reorg, a decision's number may be another decision's."""
    fields = {"subject": ask.subject, "inputHash": ask.input_hash, "answer": ask.answer}
    log = look.network.numbered(ask.contract_set_id).log
    return expect(log.call("get", number), fields | {"confidenceBps": ask.confidence_bps})


def record_and_apply(
    look: Look, task: Task, ask: Ask, function: str, *, since: int, not_after: int
) -> NoReturn:
    unchanged = same_task(task)
    number = record(
        look, ask, matching(Decision, task_id=task.id), [unchanged], since=since, not_after=not_after
    )
    apply = task.contracts.board.call(function, task.number, number)
    carry_out(look, apply, [unchanged, holds_answer(look, ask, number)], not_after=not_after)
