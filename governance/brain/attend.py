"""Taking due duties one after another."""

import logging
import uuid
from collections.abc import Callable
from contextlib import nullcontext

from decisions.backoff import doubled
from governance.brain import changes, durability, house_tasks, proposals, sender, tasks
from governance.brain.look import BRAIN, Later, Look
from governance.chain.rpc import NodeError
from governance.models import Cursor, Duty
from governance.models.fields import LAST_TIME
from governance.models.leases import LEASE_SECONDS, renewed

logger = logging.getLogger(__name__)

_LOOKS: dict[str, Callable[[Look, str], None]] = {
    "task": tasks.look_at_task,
    "proposal": proposals.look_at_proposal,
    "motion": proposals.look_at_motion,
    "change": changes.look_at_change,
    "house": house_tasks.look_at_house_tasks,
    "sender": sender.look_at_sender,
}


def _look(look: Look) -> Later | None:
    kind, _, key = look.duty.about.partition(":")
    try:
        _LOOKS[kind](look, key)
    except Later as later:
        return later
    except NodeError as error:
        logger.warning("%s waits for the node. %s", look.duty.about, error)
        return Later("Waiting for the chain's node to answer.", at_most=10)
    except Exception:
        # One duty that keeps failing is put off, and blocks nothing.
        logger.exception("The look at %s failed.", look.duty.about)
        return Later("The brain met an error, and will try again.", at_most=60)
    return None


def _put_off(look: Look, later: Later) -> None:
    duty = look.duty
    retries = duty.retries + 1 if later.note == duty.note else 0
    due_at = later.at
    if due_at is None:
        due_at = look.now + doubled(1, retries, most=later.at_most)
    if duty.deadline >= look.now:
        due_at = min(due_at, duty.deadline + 1)
    duty.due_at, duty.retries = min(due_at, LAST_TIME), retries
    duty.queue, duty.note = later.queue, later.note
    duty.release()


def attend_one(queue: str = BRAIN) -> bool:
    """Look at the most urgent due duty. False if there is none, or the mirror is too far behind to act on."""
    cursor = Cursor.load()
    if cursor.is_behind:
        return False
    duty = Duty.claim(queue, cursor.now, uuid.uuid4().hex, LEASE_SECONDS)
    if duty is None:
        return False
    held = Duty.objects.filter(pk=duty.pk, holder=duty.holder)
    with renewed(held):
        look = Look(duty, cursor)
        if later := _look(look):
            _put_off(look, later)
        elif not held.filter(version=duty.version).delete()[0]:
            _put_off(look, Later(at=0))
    return True


def attend(queue: str = BRAIN) -> int:
    """Work until nothing is due. Returns the number of looks."""
    looks = 0
    with durability.relaxed() if queue == BRAIN else nullcontext():
        while attend_one(queue):
            looks += 1
    return looks
