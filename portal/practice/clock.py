"""The practice chain's clock, and the deadlines that lie ahead of it."""

from dataclasses import dataclass

from governance.chain.rpc import Node
from governance.models import Change, Proposal, Task
from governance.models.changes import statuses


@dataclass(frozen=True)
class Deadline:
    at: int
    """The first second in which the keeper acts."""
    row: Task | Change | Proposal


def skip_to(node: Node, moment: int) -> None:
    """Move the clock on to `moment`, unless it is already later."""
    pending = node.request("eth_getBlockByNumber", "pending", False)
    if (behind := moment - int(pending["timestamp"], 16)) > 0:
        node.request("evm_increaseTime", behind)


def deadlines(now: int, until: int) -> list[Deadline]:
    """What falls due after `now` and no later than `until` if nobody acts, soonest first."""
    tasks = Task.objects.unsettled()
    found = [Deadline(settles_at, task) for task in tasks if (settles_at := task.settles_at)]
    for proposal in Proposal.objects.open().prefetch_related("decisions"):
        settles_at = max((each.settles_at for each in proposal.decisions.all()), default=0)
        found.append(Deadline(settles_at or proposal.deadline + 1, proposal))
    changes = list(Change.objects.pending(now))
    for change, status in zip(changes, statuses(changes, now), strict=True):
        runs_at = status.keeper_runs_at
        found.append(Deadline(runs_at if runs_at > now else change.expires_at + 1, change))
    return sorted((each for each in found if now < each.at <= until), key=lambda each: each.at)


def next_stop(now: int, until: int) -> int:
    return next((each.at for each in deadlines(now, until)), until)
