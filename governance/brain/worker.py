"""What a Celery worker does when it is woken: it runs due jobs, each by the step for its kind."""

import logging
from collections.abc import Callable
from contextlib import nullcontext, suppress

from governance.brain import changes, durability, house_tasks, keys, lapses, proposals, sender, tasks
from governance.brain.context import StepContext
from governance.chain.network import current_network
from governance.chain.rpc import NodeError
from governance.chain.signing import KeystoreError
from governance.models import Cursor, Job
from governance.scheduling.jobs import BRAIN, Next, Retry, run_next

logger = logging.getLogger(__name__)

# A job's `about` is its kind, a colon, and the key that its step is given.
STEP_BY_KIND: dict[str, Callable[[StepContext, str], Next]] = {
    "task": tasks.task_step,
    "proposal": proposals.proposal_step,
    "motion": proposals.motion_step,
    "change": changes.change_step,
    "lapse": lapses.lapse_step,
    "house": house_tasks.house_tasks_step,
    "sender": sender.sender_step,
}


def _step(job: Job, cursor: Cursor) -> Next:
    kind, _, key = job.about.partition(":")
    try:
        return STEP_BY_KIND[kind](StepContext(job, cursor), key)
    except NodeError as error:
        logger.warning("%s waits for the node. %s", job, error)
        return Retry("node", "Waiting for the chain's node to answer.", longest=10)


def run_next_job(queue: str = BRAIN) -> bool:
    """Run the queue's most urgent due job. False if there is none, or the mirror is too far behind."""
    return run_next(queue, _step)


def run_due_jobs(queue: str = BRAIN) -> int:
    """Work until nothing is due. Returns the number of runs."""
    runs = 0
    if queue == BRAIN and (network := current_network()).operated:
        # A step that needs the key reports it.
        with suppress(KeystoreError):
            keys.remember(keys.brain_address(network))
    with durability.relaxed() if queue == BRAIN else nullcontext():
        while run_next_job(queue):
            runs += 1
    return runs
