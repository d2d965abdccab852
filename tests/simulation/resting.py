"""Letting the product finish, once the faults have stopped."""

import time

from governance.brain.hiring import LAST_MINUTES, job_of
from governance.brain.offers import line_up
from governance.brain.proposals import ADOPTED
from governance.models import (
    Alert,
    AlertDelivery,
    Ask,
    Change,
    Cursor,
    Decision,
    Duty,
    Event,
    Proposal,
    Task,
    Transaction,
)
from governance.models.proposals import Bond
from governance.models.tasks import UNSETTLED, Status
from governance.models.transactions import IN_FLIGHT
from tests.simulation.people import NEWCOMER
from tests.support.market import DAY

PATIENCE = 240
# Enough to end any back-off, and too little to end a window and so hide a decision that never came.
NUDGE, NUDGES = 60, 30


def undecided(world):
    """What the brain still owes, however little time passes."""
    cursor = Cursor.load()
    missing = len(world.chain.events()) - Event.objects.count()
    if missing or cursor.is_behind:
        yield f"The mirror lacks {missing} events. {cursor.problem}"
    for task in Task.objects.filter(status__in=UNSETTLED):
        can_hire = task.status == Status.OPEN and not task.holds and cursor.now < task.deadline - LAST_MINUTES
        if (
            task.status in (Status.HIRED, Status.SUBMITTED, Status.DISPUTED, Status.APPEALED)
            or cursor.now > task.step_ends_at
            or (can_hire and not line_up(job_of(task), cursor.now).shortage)
        ):
            yield f"{task} is {Status(task.status).label}. {Duty.note_on(task.about)}"
    for proposal in Proposal.objects.filter(state=Bond.OPEN):
        yield f"{proposal} is open. {Duty.note_on(proposal.about)}"
    stopped = Ask.objects.exclude(stopped="").exclude(record=None).values("record")
    for each in Decision.objects.filter(outcome__in=ADOPTED, changes=None).exclude(payload_hash__in=stopped):
        yield f"{each} adopted a change that is neither queued nor stopped."
    for each in Transaction.objects.filter(progress__in=IN_FLIGHT):
        yield f"The call to {each.function} for {each.about} is {each.progress}."


def nothing_is_stuck(world):
    yield from undecided(world)
    yield from (f"{task} is not settled." for task in Task.objects.filter(status__in=UNSETTLED))
    for change in Change.objects.filter(Change.pending(Cursor.load().now)):
        yield f"{change} has not run. {Duty.note_on(change.about)}"
    if Decision.objects.filter(verdict="").exists():
        yield "A decision has no verdict."
    if Alert.objects.filter(routed=False).exists() or AlertDelivery.objects.filter(sent_at=None).exists():
        yield "An alert is waiting."


def _wait_until_none(world, find):
    """Returns what is still found when patience runs out."""
    give_up, nudges = time.monotonic() + PATIENCE, 0
    while (found := list(find(world))) and time.monotonic() < give_up:
        world.keep_running()
        for number, task in world.people.tasks(last=0).items():
            if task["status"] == Status.HIRED:
                world.people.deliver(number, task)
        world.chain.skip(NUDGE if (nudges := nudges + 1) <= NUDGES else 0)
        time.sleep(1)
    return found


def come_to_rest(world):
    """Returns what was stuck before the clock was moved on, which a deadline would then have cleared away."""
    market = world.market
    world.await_database()
    with world.chain.lock:
        world.people.lift_bars()
    stuck = _wait_until_none(world, undecided)
    # Otherwise each new day would bring the newcomer more house tasks.
    with world.chain.lock:
        market.allow(NEWCOMER, False)
    world.chain.skip(2 * DAY)
    return stuck + _wait_until_none(world, nothing_is_stuck)
