"""Which jobs become due when the mirror's rows change."""

from collections.abc import Collection, Iterable, Sequence

from django.db.models import Model, Q

from decisions.batches import chunks
from governance.chain.network import current_network
from governance.chain.pauses import lapses_at
from governance.models import Change, Cursor, Decision, Job, Motion, Proposal, Settings, Task, Worker
from governance.models.tasks import CONTESTABLE, Status
from governance.scheduling.jobs import SEAT, SETTINGS, WORKERS
from governance.scheduling.turns import in_turns

# SQLite limits the parameters of one statement.
BATCH = 500
MOST_WOKEN = 32


def schedule_jobs(rows: Iterable[Model], undone_subjects: Collection[str] = ()) -> None:
    """Make the jobs of these changed rows due.

    Call it in the transaction that changes `rows`, so that no crash can part a change from its job.

    `undone_subjects` are those of the decisions and changes that a reorg has dropped.
    """
    if not current_network().operated:
        return
    rows = list(rows)
    tasks = [row for row in rows if isinstance(row, Task)]
    changes = [row for row in rows if isinstance(row, Change)]
    deadlines = {task.about: task.step_ends_at or 0 for task in tasks if not task.is_settled}
    deadlines |= {row.about: row.deadline for row in rows if isinstance(row, Proposal)}
    deadlines |= {change.about: change.expires_at for change in changes}
    # A decision on a call, and the change that it leads to, are steps of its proposal's or motion's job.
    steps = [row for row in rows if isinstance(row, Decision | Change)]
    deadlines |= {f"{Proposal.KIND}:{step.proposal_id}": 0 for step in steps if step.proposal_id}
    deadlines |= _jobs_on({*undone_subjects, *(each.subject for each in changes if not each.proposal_id)})

    settings = [row for row in rows if isinstance(row, Settings)]
    deadlines |= {f"lapse:{row.set_number}": at for row in settings if (at := lapses_at(row.values))}
    settled = sorted(task.about for task in tasks if task.is_settled)
    woken = sorted({*_waiting_for_workers(rows), *(_affected_by_settings() if settings else ())})
    if settled or woken:
        # Every job that this transaction writes is locked first, in the one order that all writers keep.
        for abouts in chunks(sorted({*settled, *woken, *deadlines}), BATCH):
            list(Job.objects.filter(about__in=abouts).locked().values("pk"))
    for abouts in chunks(woken, BATCH):
        Job.objects.filter(about__in=abouts).wake()
    for abouts in chunks(settled, BATCH):
        Job.objects.filter(about__in=abouts).delete()

    idle = {task.about for task in tasks if task.status in CONTESTABLE and not task.needs_reopening}
    accounts = {task.about: task.poster for task in tasks}
    accounts |= {row.about: row.proposer for row in rows if isinstance(row, Proposal)}
    accounts |= {change.about: change.contracts.executor.address for change in changes}
    Job.objects.schedule(deadlines, idle=idle, accounts=accounts)


def _affected_by_settings() -> Iterable[str]:
    """A task keeps the terms that it was posted under, so few tasks' jobs are.

    One that is due may be reading the old settings at this moment.
    """
    affected = (
        ~Q(about__startswith="task:") | Q(cause__in=(SETTINGS, SEAT)) | Q(due_at__lte=Cursor.load().now + 1)
    )
    return Job.objects.filter(affected).values_list("about", flat=True)


def _waiting_for_workers(rows: Sequence[Model]) -> Iterable[str]:
    """A few tasks that found no free worker, if one may be free now. Each hire then wakes a few more."""
    chances = sum(
        row.status not in (Status.OPEN, Status.SUBMITTED)
        if isinstance(row, Task)
        else isinstance(row, Worker | Settings)
        for row in rows
    )
    waiting = in_turns(Job.objects.filter(cause=WORKERS, due_at__gt=0), "woken_at")
    return waiting.values_list("about", flat=True)[: min(2 * chances, MOST_WOKEN)]


def _jobs_on(subjects: Collection[str]) -> dict[str, int]:
    """The deadlines of the proposals and motions on these calls, by their `about`."""
    deadlines: dict[str, int] = {}
    for some in chunks(subjects, BATCH):
        deadlines |= {each.about: each.deadline for each in Proposal.objects.filter(subject__in=some)}
        deadlines |= {each.about: 0 for each in Motion.objects.filter(ask__subject__in=some)}
    return deadlines
