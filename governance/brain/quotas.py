"""What one account may cost the operator. A refunded bounty or a returned bond pays for none of it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db.models import Exists, OuterRef

from governance.chain.units import HOUR
from governance.models import Ask, Task
from governance.models.tasks import Status
from governance.scheduling.jobs import BACKGROUND, Retry

ROUNDS_AN_HOUR = 60
SHORTEST_INTERVAL, LONGEST_INTERVAL = 15, 1_800

_fetching_for: set[str] = set()
_turns = threading.Lock()


def charge_poster(ask: Ask, task: Task, now: int) -> Retry | None:
    """Count a hire round against its poster's quota. Returns the wait if that is used up."""
    if task.house or _charge(ask, task.poster, now):
        return None
    note = (
        f"This poster's tasks have had {ROUNDS_AN_HOUR} hire rounds in the last hour that brought no"
        " accepted work. This one waits until some work is accepted, or that hour has passed."
    )
    return Retry("quota", note, longest=retry_interval(task))


def charge_proposer(ask: Ask, proposer: str, now: int) -> Retry | None:
    """Count a question against its proposer's quota. Returns the wait if that is used up."""
    if _charge(ask, proposer, now):
        return None
    note = f"This account has had {ROUNDS_AN_HOUR} questions judged in the last hour, so this one waits."
    return Retry("quota", note, longest=600)


def _charge(ask: Ask, account: str, now: int) -> bool:
    """Count the question against the account, once. Threads that count at the same moment may each pass."""
    if ask.charged_to:
        return True
    accepted = Task.objects.filter(subject=OuterRef("subject"), accepted=True)
    fruitless = Ask.objects.filter(~Exists(accepted), charged_to=account, charged_at__gt=now - HOUR)
    if fruitless.count() >= ROUNDS_AN_HOUR:
        return False
    ask.charged_to, ask.charged_at = account, now
    ask.save(update_fields=["charged_to", "charged_at"])
    return True


def retry_interval(task: Task) -> int:
    """The most seconds between two tries at a task that waits: one for each earlier open task of its poster.

    So a poster's first tasks are served as promptly as anyone's, and a thousand cost a few runs a second.
    """
    ahead = Task.objects.filter(poster=task.poster, status=Status.OPEN, id__lt=task.id)
    return max(SHORTEST_INTERVAL, ahead[:LONGEST_INTERVAL].count())


@contextmanager
def turn_to_fetch(task: Task) -> Iterator[Retry | None]:
    """Gives None if the task's brief may be fetched inside the block, and otherwise the wait.

    A slow host holds a thread. So briefs get half of this worker's threads, and each poster gets one.
    """
    with _turns:
        most = max(settings.QUEUE_THREADS[BACKGROUND] // 2, 1)
        if is_free := task.poster not in _fetching_for and len(_fetching_for) < most:
            _fetching_for.add(task.poster)
    if not is_free:
        note = "The brief waits for its turn to be fetched."
        yield Retry("turn", note, longest=retry_interval(task), queue=BACKGROUND)
        return
    try:
        yield None
    finally:
        _fetching_for.discard(task.poster)
