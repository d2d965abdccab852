"""Which jobs become due when the mirror's rows change."""

from collections.abc import Collection, Iterable

from django.db.models import Model

from decisions.batches import chunks
from governance.chain.network import current_network
from governance.chain.pauses import lapses_at
from governance.models import Change, Decision, Job, Motion, Proposal, Settings, Task
from governance.models.tasks import CONTESTABLE

# SQLite limits the parameters of one statement.
BATCH = 500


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

    if settings := [row for row in rows if isinstance(row, Settings)]:
        deadlines |= {f"lapse:{row.set_number}": at for row in settings if (at := lapses_at(row.values))}
        Job.objects.wake()
    if settled := [task.about for task in tasks if task.is_settled]:
        _delete(settled, before_writing=deadlines)
    idle = {task.about for task in tasks if task.status in CONTESTABLE and not task.needs_reopening}
    Job.objects.schedule(deadlines, idle=idle)


def _delete(settled: Collection[str], before_writing: Iterable[str]) -> None:
    # Every job that this transaction writes is locked first, in the one order that all writers keep.
    for abouts in chunks(sorted([*settled, *before_writing]), BATCH):
        list(Job.objects.filter(about__in=abouts).locked().values("pk"))
    for abouts in chunks(sorted(settled), BATCH):
        Job.objects.filter(about__in=abouts).delete()


def _jobs_on(subjects: Collection[str]) -> dict[str, int]:
    """The deadlines of the proposals and motions on these calls, by their `about`."""
    deadlines: dict[str, int] = {}
    for some in chunks(subjects, BATCH):
        deadlines |= {each.about: each.deadline for each in Proposal.objects.filter(subject__in=some)}
        deadlines |= {each.about: 0 for each in Motion.objects.filter(ask__subject__in=some)}
    return deadlines
