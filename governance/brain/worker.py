"""Taking due jobs one after another."""

import logging
from collections.abc import Callable
from contextlib import nullcontext

from governance.brain import changes, durability, house_tasks, proposals, sender, tasks
from governance.brain.look import Later, Look
from governance.chain.rpc import NodeError
from governance.models import Cursor, Job
from governance.scheduling.jobs import BRAIN, Done, Move, Next, Retry, Wait, run_next

logger = logging.getLogger(__name__)

_LOOKS: dict[str, Callable[[Look, str], None]] = {
    "task": tasks.look_at_task,
    "proposal": proposals.look_at_proposal,
    "motion": proposals.look_at_motion,
    "change": changes.look_at_change,
    "house": house_tasks.look_at_house_tasks,
    "sender": sender.look_at_sender,
}


def _step(job: Job, cursor: Cursor) -> Next:
    kind, _, key = job.about.partition(":")
    try:
        _LOOKS[kind](Look(job, cursor), key)
    except Later as later:
        if later.at is None:
            return Retry(later.note[:24], later.note, longest=later.at_most, queue=later.queue)
        return Wait(later.note, until=later.at) if later.queue == BRAIN else Move(later.queue, later.note)
    except NodeError as error:
        logger.warning("%s waits for the node. %s", job.about, error)
        return Retry("node", "Waiting for the chain's node to answer.", longest=10)
    return Done()


def run_next_job(queue: str = BRAIN) -> bool:
    return run_next(queue, _step)


def run_due_jobs(queue: str = BRAIN) -> int:
    """Work until nothing is due. Returns the number of looks."""
    looks = 0
    with durability.relaxed() if queue == BRAIN else nullcontext():
        while run_next_job(queue):
            looks += 1
    return looks
