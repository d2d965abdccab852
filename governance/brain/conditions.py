"""What the chain must still say for a transaction to be sent, since a subject does not commit to a brief."""

from collections.abc import Mapping, Sequence
from typing import Any

from governance.chain.calls import Call, Contract
from governance.chain.rpc import Node
from governance.models import Task

Condition = list[Any]
"""As it is stored: the contract's name and address, a view and its arguments, and the expected value."""


def expect(view: Call, value: object) -> Condition:
    """Of a struct, give only the fields that matter."""
    return [view.function.contract, view.to, view.function.name, list(view.args), value]


def same_task(task: Task) -> Condition:
    """The task is the one that was looked at, and at the same step."""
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


def _matches(actual: Any, expected: Any) -> bool:
    if isinstance(expected, Mapping) and isinstance(actual, Mapping):
        return all(actual[name] == value for name, value in expected.items())
    return bool(actual == expected)


def still_hold(node: Node, groups: Sequence[Sequence[Condition]]) -> list[bool]:
    """For each group, whether all of its conditions hold. One round trip."""
    views = [Contract(name, at).call(view, *args) for group in groups for name, at, view, args, _ in group]
    actual = iter(node.try_all(views))
    matches = [[_matches(next(actual), condition[-1]) for condition in group] for group in groups]
    return list(map(all, matches))
