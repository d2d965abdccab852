"""Skipping ahead: saying what will happen, and then letting the running brain finish at each deadline."""

import time
from dataclasses import dataclass

from governance.brain import house_tasks
from governance.chain.identifiers import worker_id
from governance.chain.network import Network
from governance.chain.rpc import node_for
from governance.chain.units import brain, usdg
from governance.models import Cursor, Proposal, Task
from governance.models.tasks import Status
from governance.scheduling.waking import is_idle
from portal.practice import clock, sample
from portal.practice.clock import Deadline
from portal.practice.workers import RUNNING
from portal.presenters.changes import ChangePresenter, present_change

PATIENCE_SECONDS = 20
# The mirror ignores a change of one second in the node's clock.
CLOCK_NOISE = 2
_MISSED: dict[int, str] = {
    Status.OPEN: "nobody was hired",
    Status.HIRED: "nothing was delivered",
    Status.SUBMITTED: "the work was not graded",
}


@dataclass(frozen=True)
class Upcoming:
    """A deadline, and what will happen at it if nobody acts."""

    deadline: Deadline
    title: str
    fate: str
    tone: str


def _of_task(task: Task) -> tuple[str, str]:
    if task.status in _MISSED:
        return f"Expires, as {_MISSED[task.status]}. The poster gets {usdg(task.bounty)} back.", "warn"
    if task.stands_to_be_paid:
        return f"Settles. The worker is paid {usdg(task.payout)}.", "good"
    return f"Settles, as the work was refused. The poster gets {usdg(task.bounty)} back.", "neutral"


def _of_change(presented: ChangePresenter, at: int) -> tuple[str, str]:
    if at > presented.change.expires_at:
        return "Expires without having run.", "neutral"
    if presented.status.is_void:
        return "Does not run, as its decision is void.", "neutral"
    if vetoed := presented.status.shut_by:
        return f"Does not run, as the veto of change {vetoed.number} has shut its function.", "neutral"
    return "Runs, and can no longer be vetoed.", "warn"


def _upcoming_at(deadline: Deadline, now: int) -> Upcoming:
    row = deadline.row
    if isinstance(row, Task):
        return Upcoming(deadline, row.title or "", *_of_task(row))
    if isinstance(row, Proposal):
        return Upcoming(
            deadline, row.text.title, f"Expires undecided. Its {brain(row.bond)} goes back.", "neutral"
        )
    presented = present_change(row, now)
    return Upcoming(deadline, presented.title, *_of_change(presented, deadline.at))


def upcoming_between(now: int, until: int) -> list[Upcoming]:
    return [_upcoming_at(deadline, now) for deadline in clock.deadlines(now, until)]


def has_caught_up(network: Network, since: int) -> bool:
    """Whether the brain has reached that time, and it and the sample workers have nothing left to do."""
    # Idle both before and after the mirror is seen level: a step that ends in between wakes the next one.
    if Cursor.load().now < since or not is_idle() or Cursor.load().block != node_for(network).block().number:
        return False
    scripts = [worker_id(each.address) for each in RUNNING] if sample.marker().exists() else []
    delivering = Task.objects.filter(status=Status.HIRED, model__in=scripts).exists()
    return not delivering and not house_tasks.wake_if_wanted(network) and is_idle()


def wait_until_caught_up(network: Network, since: int) -> bool:
    """Wait until the brain has reached `since` and has nothing left to do. False if that takes long."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not has_caught_up(network, since):
        if time.monotonic() > give_up:
            return False
        time.sleep(0.05)
    return True


def skip_ahead(network: Network, until: int) -> bool:
    """Move the clock to `until`. False if it stopped on the way, so as not to pass work in progress."""
    reached = Cursor.load().now
    while wait_until_caught_up(network, reached):
        if reached >= until:
            return True
        reached = clock.next_stop(reached, until)
        clock.skip_to(node_for(network), reached + CLOCK_NOISE)
    return False
