"""Running jobs. A run takes one step, which returns what comes next: `Done`, `Wait`, `Retry` or `Move`.

Whatever it returns, a job that is woken is due at once, and one with a deadline runs just after it.
"""

import logging
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from django.db.models import Case, F, Q, TextField, Value, When

from decisions.backoff import backoff
from governance.models import Cursor, Job
from governance.models.fields import LAST_TIME
from governance.scheduling.leases import release
from governance.scheduling.turns import rotation_of

logger = logging.getLogger(__name__)

# Each queue has its own Celery worker. A job starts on the first, and moves to another for slow work.
BRAIN, SANDBOX, BACKGROUND = "brain", "sandbox", "background"
# The causes for which `triggers` wakes a job early.
SETTINGS, SEAT, WORKERS = "settings", "seat", "workers"
# The cause of a job that waits for a sender, which says when to look again.
SENDING = "sending"


@dataclass(frozen=True)
class Done:
    """Nothing is left to do, so the job is deleted."""


@dataclass(frozen=True)
class Wait:
    """Nothing can be done before the chain time `until`, unless something wakes the job."""

    note: str = ""
    _: KW_ONLY
    until: int
    cause: str = ""
    """`SETTINGS` or `SENDING`, if a change of settings or a sender should wake it."""


@dataclass(frozen=True)
class Retry:
    """Something is in the way, for an unknown time. The wait doubles for as long as `cause` is the same."""

    cause: str
    note: str
    _: KW_ONLY
    first: int = 1
    longest: int = 30
    queue: str = BRAIN
    deadline: int | None = None
    """The last chain time at which a retry is of use, if that is before the job's own deadline."""


@dataclass(frozen=True)
class Move:
    """Go on at once in another queue's worker, so that slow work delays nothing else."""

    queue: str
    note: str = ""


Next = Done | Wait | Retry | Move
AGAIN = Wait(until=0)
"""The step changed something, and the next starts from a fresh reading."""


def run_next(queue: str, step: Callable[[Job, Cursor], Next]) -> bool:
    """Take one step of the due job whose turn it is. False if there is none, or the mirror is behind."""
    cursor = Cursor.load()
    if cursor.is_behind:
        return False
    due = Job.objects.filter(queue=queue, due_at__lte=cursor.now)
    with rotation_of(queue).claim_next(due, cursor.now) as job:
        if job is None:
            return False
        try:
            following = step(job, cursor)
        except Exception:
            # A job that keeps failing is put off, and blocks no other.
            logger.exception("The job %s failed.", job)
            following = Retry("error", "The brain met an error, and will try again.", longest=60)
        finish(job, following, cursor.now)
    return True


def finish(job: Job, following: Next, now: int) -> None:
    """End a claimed job's run: delete it, or store when and where it runs next."""
    match following:
        case Done():
            deleted, _ = job.if_leased().filter(woken_at=job.woken_at).delete()
            if deleted:
                job.leased_until = 0
            else:
                finish(job, AGAIN, now)
        case Wait(note=note, until=until, cause=cause):
            _put_back(job, now, until, note, queue=BRAIN, cause=cause, retries=0)
        case Move(queue=queue, note=note):
            # The count of retries is kept, since the work that failed may lie beyond the move.
            _put_back(job, now, 0, note, queue=queue)
        case Retry(cause=cause, note=note, queue=queue):
            retries = job.retries + 1 if cause == job.cause else 0
            time_left = (following.deadline or job.deadline) - now
            wait = backoff(retries, first=following.first, longest=following.longest, time_left=time_left)
            _put_back(job, now, now + wait, note, queue=queue, cause=cause, retries=retries)


def _put_back(job: Job, now: int, due_at: int, note: str, **changes: object) -> None:
    if job.deadline >= now:
        due_at = min(due_at, job.deadline + 1)
    if not release(job, Q(woken_at=job.woken_at), due_at=min(due_at, LAST_TIME), note=note, **changes):
        # A wake during the run has set the due time. If it made the job idle, the run's note is out of date.
        unless_idle = Case(When(due_at=0, then=Value(note)), default=F("note"), output_field=TextField())
        release(job, note=unless_idle, **changes)
