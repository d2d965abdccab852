"""Which jobs become due when the mirror's rows change."""

from collections.abc import Collection, Iterable, Iterator

from django.db.models import Model

from governance.chain.network import current_network
from governance.models import Change, Decision, Job, Motion, Proposal, Settings, Task
from governance.models.tasks import CONTESTABLE

# SQLite limits the parameters of one statement.
BATCH = 500


def schedule_jobs(rows: Iterable[Model], undone_subjects: Collection[str] = ()) -> None:
    """Call it in the transaction that changes `rows`, so that no crash can part a change from its job.

    `undone_subjects` are those of the decisions and changes that a reorg has dropped.
    """
    if not current_network().operated:
        return
    deadlines: dict[str, int] = {}
    idle, settled, urgent = set(), [], set()
    settings_changed = False
    for row in rows:
        match row:
            case Task() if row.is_settled:
                settled.append(row.about)
            case Task():
                deadlines[row.about] = row.step_ends_at or 0
                if row.status in CONTESTABLE:
                    idle.add(row.about)
            case Proposal():
                deadlines[row.about] = row.deadline
            case Change():
                deadlines[row.about] = row.expires_at
            case Settings():
                settings_changed = True
        # A decision on a proposal, and the change that it leads to, are steps of that proposal's job.
        if isinstance(row, Decision | Change) and row.proposal_id:
            urgent.add(f"{Proposal.KIND}:{row.proposal_id}")
    deadlines |= dict.fromkeys(urgent, 0) | _deadlines_of(undone_subjects)

    if settings_changed:
        Job.objects.wake()
    if settled:
        _delete(settled, before_writing=deadlines)
    Job.objects.schedule(deadlines, idle)


def _delete(settled: Collection[str], before_writing: Iterable[str]) -> None:
    # Every job that this transaction writes is locked first, in the one order that all writers keep.
    for abouts in _batches([*settled, *before_writing]):
        list(Job.objects.filter(about__in=abouts).locked().values("pk"))
    for abouts in _batches(settled):
        Job.objects.filter(about__in=abouts).delete()


def _batches(keys: Iterable[str]) -> Iterator[list[str]]:
    ordered = sorted(keys)
    return (ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH))


def _deadlines_of(subjects: Collection[str]) -> dict[str, int]:
    """The proposals and motions on these calls, which have to be recorded or queued again."""
    deadlines = {}
    for some in _batches(subjects):
        deadlines |= {each.about: each.deadline for each in Proposal.objects.filter(subject__in=some)}
        deadlines |= {each.about: 0 for each in Motion.objects.filter(ask__subject__in=some)}
    return deadlines
