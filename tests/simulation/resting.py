"""Letting the product finish, once the faults have stopped."""

import sys
import time
from dataclasses import replace

from decisions.questions.standing import HIGHEST_BAR
from governance.audit.auditor import WHEN_IDLE
from governance.brain.hiring import vacancy_of
from governance.brain.load import LAST_MINUTES
from governance.brain.offers import Screening, line_up
from governance.models import (
    Alert,
    AlertDelivery,
    Ask,
    Change,
    Cursor,
    Event,
    Job,
    Proposal,
    Task,
    Transaction,
)
from governance.models.decisions import Outcome
from governance.models.tasks import Status
from governance.models.transactions import IN_FLIGHT
from portal.practice.deploying import BLUEPRINT
from tests.simulation.checks import no_alert_is_lost, our_decisions
from tests.simulation.people import AWAITED
from tests.simulation.subscribers import every_notice_arrives
from tests.support.market import DAY

# Some logs that a node left out are found only by the next audit.
PATIENCE = WHEN_IDLE + 120
QUIET_LOOKS = 3
# Enough to end any back-off, and too little to end a window and so hide a decision that never came.
NUDGE, NUDGES = 60, 30


def _unmirrored(world):
    if missing := len(world.chain.events()) - Event.objects.count():
        yield f"The mirror lacks {missing} events. {Cursor.load().problem}"


def undecided(world):
    """What the brain still owes, however little time passes."""
    yield from _unmirrored(world)
    cursor = Cursor.load()
    for task in Task.objects.unsettled():
        can_hire = (
            task.status == Status.OPEN
            and not task.holds
            and task.grade_threshold_bps <= HIGHEST_BAR
            and cursor.now < task.step_ends_at - LAST_MINUTES
        )
        if (
            task.status in AWAITED
            or task.needs_reopening
            or cursor.now > task.step_ends_at
            or (can_hire and not line_up(Screening(vacancy_of(task), cursor.now)).shortage)
        ):
            yield f"{task} is {Status(task.status).label}. {Job.objects.note_on(task.about)}"
    for proposal in Proposal.objects.open():
        if not any(not each.is_void for each in proposal.decisions.all()):
            yield f"{proposal} is undecided. {Job.objects.note_on(proposal.about)}"
    stopped = Ask.objects.exclude(stopped="").exclude(record=None).values("record")
    adopted = our_decisions(world).filter(outcome__in=(Outcome.ADOPTED, Outcome.ALLOWED))
    queued = Change.objects.values("decision__payload_hash")
    for each in adopted.exclude(payload_hash__in=stopped).exclude(payload_hash__in=queued):
        if not each.is_void:
            yield f"{each} adopted a change that is neither queued nor stopped."
    for each in Transaction.objects.filter(progress__in=IN_FLIGHT):
        yield f"The call to {each.function} for {each.about} is {each.progress}."


def nothing_is_stuck(world):
    yield from undecided(world)
    yield from (f"{task} is not settled." for task in Task.objects.unsettled())
    yield from (f"{proposal} is open." for proposal in Proposal.objects.open())
    for change in Change.objects.pending(Cursor.load().now):
        if not change.is_void:
            yield f"{change} has not run. {Job.objects.note_on(change.about)}"
    ours = our_decisions(world)
    yield from (f"{each} is not verified." for each in ours.filter(verdict__in=("", "unverified")))
    if Alert.objects.filter(routed=False).exists() or AlertDelivery.objects.filter(sent_at=None).exists():
        yield "An alert is waiting."


def _unfinished(world):
    yield from nothing_is_stuck(world)
    yield from no_alert_is_lost(world)
    yield from every_notice_arrives(world)


def _wait_until_none(world, find, looks=QUIET_LOOKS):
    """Returns what is still found when patience runs out."""
    give_up, nudges, quiet = time.monotonic() + PATIENCE, 0, 0
    while True:
        found = list(find(world))
        quiet = 0 if found else quiet + 1
        if quiet == looks or time.monotonic() > give_up:
            return found
        if found and nudges % 20 == 19:
            print(f"Waiting: {found[:3]}", file=sys.stderr)
        world.keep_running()
        for number, task in world.people.tasks().items():
            if task["status"] == Status.HIRED:
                world.people.deliver(number, task)
        world.chain.skip(NUDGE if (nudges := nudges + 1) <= NUDGES else 0)
        time.sleep(1)


def come_to_rest(world):
    """Returns what was stuck before the clock was moved on, which a deadline would then have cleared away."""
    market = world.market
    world.await_database()
    with world.chain.lock:
        world.people.lift_bars()
        if not market.contracts.features.claims:
            world.hardships.write_off()
        # Otherwise each new day could bring more house tasks.
        no_house_tasks = replace(BLUEPRINT.terms, house_tasks_per_day=0)
        market.force(market.executor.call("setParameters", *no_house_tasks.parameters))
    while True:
        stuck = _wait_until_none(world, undecided)
        with world.chain.lock:
            if stuck or world.people.time_to_spare() > 2 * DAY:
                world.chain.skip(2 * DAY)
                break
    stuck += _wait_until_none(world, _unfinished)
    with world.chain.lock:
        world.hardships.thaw()
    _wait_until_none(world, _unmirrored, looks=1)
    for name in world.processes.keys() - {"web"}:
        world.kill(name)
    return stuck
