"""Posting house tasks, on which new workers earn a track record."""

from collections import defaultdict

from django.conf import settings
from django.db.models import OuterRef, Subquery

from decisions.documents import data_uri
from decisions.keccak import keccak_hex
from governance.alerts import Severity, raise_alert
from governance.brain import keys
from governance.brain.context import StepContext
from governance.brain.offers import Vacancy, hireable, line_up
from governance.brain.sources import sources_for
from governance.brain.transactions import (
    expect,
    send,
)
from governance.chain.identifiers import NO
from governance.chain.network import Network
from governance.chain.reverts import Revert
from governance.chain.units import DAY, HOUR, checksum, usdg
from governance.house import newcomers
from governance.house.newcomers import Newcomer
from governance.models import Cursor, Job, Task, Transaction
from governance.models.fields import LAST_TIME
from governance.models.tasks import UNGRADED, Status
from governance.models.transactions import IN_FLIGHT
from governance.models.workers import Standing
from governance.scheduling.jobs import AGAIN, Done, Next, Retry, Wait

ABOUT = "house:tasks"
DURATION = 6 * HOUR
# The board measures a task's duration from the block that takes it, which comes a little later.
TIME_TO_MINE = 300


def _vacancy(network: Network) -> Vacancy:
    return Vacancy(len(network.sets), network.active.executor.address, bounty=0, house=True)


def waiting_newcomers(network: Network) -> dict[str, Newcomer]:
    """The workers that can be hired and are not proven, by model id."""
    latest = Task.objects.filter(model=OuterRef("record_id")).order_by("-id").values("hired_at")[:1]
    workers = hireable(_vacancy(network)).filter(standing=Standing.NEW)
    records = list(
        workers.annotate(hired_at=Subquery(latest)).values_list(
            "record_id", "accepted", "refunded", "hired_at"
        )
    )
    if not records:
        return {}
    # For each unsettled task, whether it stands to be paid. None until it is graded.
    standing: dict[str, list[bool | None]] = defaultdict(list)
    unsettled = Task.objects.unsettled().filter(model__in=workers.values("record_id"))
    for model, status, grade, ruling in unsettled.values_list("model", "status", "accepted", "ruling_pays"):
        standing[model].append(None if status in UNGRADED else grade if ruling is None else ruling)
    found = {}
    for model, accepted, refunded, hired_at in records:
        winning, losing, ungraded = map(standing[model].count, (True, False, None))
        found[model] = Newcomer(model, accepted, refunded, winning, losing, ungraded, hired_at or 0)
    return found


def _is_wanted(waiting: dict[str, Newcomer], now: int) -> bool:
    """One task is open at a time, so that each hire sees whom the last one chose."""
    needed = any(each.needs_a_task(now) for each in waiting.values())
    return needed and not Task.objects.filter(status=Status.OPEN, house=True).exists()


def wake_if_wanted(network: Network) -> bool:
    """Give the brain this job if a worker needs a house task. True if it is new."""
    if not settings.HOUSE_TASKS or Job.objects.filter(about=ABOUT).exists():
        return False
    if wanted := _is_wanted(waiting_newcomers(network), Cursor.load().now):
        Job.objects.schedule({ABOUT: LAST_TIME})
    return wanted


def house_tasks_step(context: StepContext, key: str) -> Next:
    """Post the next house task, if a newcomer needs one, would be offered it, and the treasury can pay."""
    if Transaction.objects.filter(about=ABOUT, progress__in=IN_FLIGHT).exists():
        return Retry("sending", "Posting a house task.", longest=2)
    waiting, set_number = waiting_newcomers(context.network), len(context.network.sets)
    if not settings.HOUSE_TASKS or not _is_wanted(waiting, context.now):
        return Done()
    if wait := keys.unable_to_decide(context, set_number) or _no_taker(context, waiting):
        return wait

    executor, terms, day = context.network.active.executor, context.settings(set_number), context.now // DAY
    config = terms["config"]
    bounty = newcomers.bounty(
        least=config["minBounty"],
        most=terms["maxHouseBounty"],
        tasks_a_day=terms["houseTasksPerDay"],
        spend_a_day=terms["houseSpendPerDay"],
    )
    posted_today = Task.objects.in_set(set_number).filter(house=True, posted_at__gte=day * DAY).count()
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


def _no_taker(context: StepContext, waiting: dict[str, Newcomer]) -> Retry | None:
    accounts = [each.address for each in keys.signers(context.network)]
    found = line_up(_vacancy(context.network), context.now, keys=accounts)
    if found.shortage:
        return Retry("workers", f"No house task is posted yet. {found.shortage}", longest=4)
    offered = [waiting[worker.model] for worker in found.offered if worker.model in waiting]
    if not newcomers.worth_posting(offered, context.now):
        note = "No house task is posted until it would reach a worker that needs it."
        return Retry("workers", note, longest=4)
    return None


def _unaffordable(context: StepContext, bounty: int, day: int, mirrored_today: int) -> Next | None:
    """The wait, if the day's limits or the treasury leave no room for a task with this bounty."""
    executor, terms = context.network.active.executor, context.settings(len(context.network.sets))
    treasury = context.network.usdg_token.call("balanceOf", executor.address)
    posted, spent, funds = context.node.read_all(
        [executor.call("houseTasksOnDay", day), executor.call("houseSpentOnDay", day), treasury]
    )
    if posted >= terms["houseTasksPerDay"] or spent + bounty > terms["houseSpendPerDay"]:
        return Wait(
            "Today's house tasks are used up. There are more from midnight UTC.", until=(day + 1) * DAY
        )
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
