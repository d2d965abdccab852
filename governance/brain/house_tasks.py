"""Posting house tasks, on which new workers earn a track record and doubted ones are retested."""

from django.conf import settings
from django.db.models import Q

from decisions.documents import data_uri
from decisions.keccak import keccak_hex
from governance.alerts import Severity, raise_alert
from governance.brain import keys
from governance.brain.context import StepContext
from governance.brain.offers import LineUp, Screening, Vacancy, line_up
from governance.brain.sources import sources_for
from governance.brain.transactions import (
    expect,
    send,
)
from governance.chain.identifiers import NO
from governance.chain.network import Network
from governance.chain.reverts import Revert
from governance.chain.units import DAY, HOUR, checksum, usdg
from governance.deployment.terms import house_bounty
from governance.models import Cursor, Job, Settings, Task, Transaction
from governance.models.fields import LAST_TIME
from governance.models.tasks import Status
from governance.models.transactions import IN_FLIGHT
from governance.scheduling.jobs import AGAIN, Done, Next, Retry, Wait

ABOUT = "house:tasks"
DURATION = 6 * HOUR
# The board measures a task's duration from the block that takes it, which comes a little later.
TIME_TO_MINE = 300
_USED_UP = "Today's house tasks are used up. There are more from midnight UTC."


def vacancy(network: Network) -> Vacancy:
    return Vacancy(len(network.sets), network.active.executor.address, bounty=0, house=True)


def _is_wanted(screening: Screening) -> bool:
    """One task is open at a time, so that each hire sees whom the last one chose."""
    new = {model for model, each in screening.newcomers.items() if not each.why_no_task(screening.now)}
    in_need = new | screening.retests
    if not in_need or not in_need - screening.passed_over.keys():
        return False
    return not Task.objects.filter(status=Status.OPEN, house=True).exists()


def why_none_is_posted(screening: Screening, found: LineUp) -> str:
    """Why the workers in this line-up, which need a house task, must wait for it. Empty if they need not."""
    if not settings.HOUSE_TASKS:
        return "The operator has switched house tasks off."
    if reason := _why_no_taker(screening, found):
        return reason
    if _posted_today(screening.vacancy.set_number, screening.now) >= Settings.of().get("houseTasksPerDay", 0):
        return _USED_UP
    # What only the node can tell, such as an empty treasury, is in the job's note.
    held_up = Job.objects.filter(about=ABOUT).filter(Q(cause__in=("refused", "treasury")) | Q(note=_USED_UP))
    return held_up.note_on(ABOUT)


def _posted_today(set_number: int, now: int) -> int:
    return Task.objects.in_set(set_number).filter(house=True, posted_at__gte=now // DAY * DAY).count()


def wake_if_wanted(network: Network) -> bool:
    """Give the brain this job if a worker needs a house task. True if it is new."""
    if not settings.HOUSE_TASKS or Job.objects.filter(about=ABOUT).exists():
        return False
    if wanted := _is_wanted(Screening(vacancy(network), Cursor.load().now)):
        Job.objects.schedule({ABOUT: LAST_TIME})
    return wanted


def house_tasks_step(context: StepContext, key: str) -> Next:
    """Post the next house task, if a worker needs one, would be offered it, and the treasury can pay."""
    if Transaction.objects.filter(about=ABOUT, progress__in=IN_FLIGHT).exists():
        return Retry("sending", "Posting a house task.", longest=2)
    accounts = [each.address for each in keys.signers(context.network)]
    screening = Screening(vacancy(context.network), context.now, keys=accounts)
    set_number = screening.vacancy.set_number
    if not settings.HOUSE_TASKS or not _is_wanted(screening):
        return Done()
    if wait := keys.unable_to_decide(context, set_number):
        return wait
    if reason := _why_no_taker(screening, line_up(screening)):
        return Retry("workers", reason, longest=4)

    executor, terms, day = context.network.active.executor, context.settings(set_number), context.now // DAY
    config = terms["config"]
    bounty = house_bounty(
        least=config["minBounty"],
        most=terms["maxHouseBounty"],
        tasks_a_day=terms["houseTasksPerDay"],
        spend_a_day=terms["houseSpendPerDay"],
    )
    posted_today = _posted_today(set_number, context.now)
    if short := _unaffordable(context, bounty, day, posted_today):
        return short

    duration = min(max(DURATION, config["minDuration"] + TIME_TO_MINE), config["maxDuration"] - 1)
    deadline = context.now + duration
    try:
        # A dataset's row serves once, so none is drawn for a call that would be refused.
        trial = executor.call("postHouseTask", bounty, deadline, NO, "")
        context.node.simulate(trial, keys.brain_address(context.network), context.now)
    except Revert as revert:
        return Retry("refused", f"A house task cannot be posted. {revert.sentence}", longest=300)
    brief = sources_for(context.network).house_brief()
    post = executor.call("postHouseTask", bounty, deadline, keccak_hex(brief), data_uri.encode(brief))
    none_since = expect(executor.call("houseTasksOnDay", day), posted_today)
    if not context.job.if_leased().exists():
        # Another run has taken over. It draws a different brief, so both would be posted.
        return AGAIN
    return send(context, post, [none_since], not_after=(day + 1) * DAY - 1)


def _why_no_taker(screening: Screening, found: LineUp) -> str:
    if found.shortage:
        return f"No house task is posted yet. {found.shortage}"
    if not found.workers:
        return "No house task is posted until it would reach a worker that needs it."
    first = found.workers[0]
    for rival in found.stand_ins:
        # Jev is told to prefer few accepted tasks, and sees only settled ones.
        newcomer = screening.newcomers.get(rival.model)
        looks_newer = (rival.accepted, rival.refunded) < (first.accepted, first.refunded)
        if newcomer and newcomer.results.is_proven and looks_newer:
            return "No house task is posted until another worker's tasks settle, since it would get this too."
    return ""


def _unaffordable(context: StepContext, bounty: int, day: int, mirrored_today: int) -> Next | None:
    """The wait, if the day's limits or the treasury leave no room for a task with this bounty."""
    executor, terms = context.network.active.executor, context.settings(len(context.network.sets))
    treasury = context.network.usdg_token.call("balanceOf", executor.address)
    posted, spent, funds = context.node.read_all(
        [executor.call("houseTasksOnDay", day), executor.call("houseSpentOnDay", day), treasury]
    )
    if posted >= terms["houseTasksPerDay"] or spent + bounty > terms["houseSpendPerDay"]:
        return Wait(_USED_UP, until=(day + 1) * DAY)
    if posted != mirrored_today:
        return Retry("mirror", "Waiting for the mirror to show the last house task.", longest=1)
    if funds < bounty:
        raise_alert(
            f"treasury:{executor.address}:{day}",
            Severity.WARNING,
            "The treasury cannot pay for a house task",
            f"A new worker needs one, which costs {usdg(bounty)}, and the treasury holds {usdg(funds)}."
            f" Send USDG to {checksum(executor.address)}.",
            "/status/",
        )
        return Retry("treasury", "The treasury holds too little to pay for a house task.")
    return None
