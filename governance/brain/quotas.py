"""What one account may cost. A refunded bounty or a returned bond pays for nothing that the brain did."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db.models import Exists, OuterRef

from governance.brain.look import Later, Look
from governance.chain.units import HOUR
from governance.models import Ask, Task
from governance.models.tasks import Status
from governance.scheduling.jobs import BACKGROUND

ROUNDS_AN_HOUR = 60
SHORTEST_PATIENCE, LONGEST_PATIENCE = 15, 1_800

_fetching_for: set[str] = set()
_places = threading.Lock()


def _charge(look: Look, ask: Ask, account: str) -> bool:
    """Count the question against the account, once. Threads that count at the same moment may each pass."""
    if ask.charged_to:
        return True
    accepted = Task.objects.filter(subject=OuterRef("subject"), accepted=True)
    fruitless = Ask.objects.filter(~Exists(accepted), charged_to=account, charged_at__gt=look.now - HOUR)
    if fruitless.count() >= ROUNDS_AN_HOUR:
        return False
    ask.charged_to, ask.charged_at = account, look.now
    ask.save(update_fields=["charged_to", "charged_at"])
    return True


def charge_poster(look: Look, ask: Ask, task: Task) -> None:
    """Raises `Later` if the poster has had its share of hire rounds."""
    if not task.house and not _charge(look, ask, task.poster):
        raise Later(
            f"This poster's tasks have had {ROUNDS_AN_HOUR} hire rounds in the last hour that brought no"
            " accepted work. This one waits until some work is accepted, or that hour has passed.",
            at_most=patience(task),
        )


def charge_proposer(look: Look, ask: Ask, proposer: str) -> None:
    if not _charge(look, ask, proposer):
        note = (
            f"This account has had {ROUNDS_AN_HOUR} questions put to Jev in the last hour, so this one waits."
        )
        raise Later(note, at_most=600)


def patience(task: Task) -> int:
    """The most seconds between two looks at a task that waits: one for each earlier open task of its poster.

    So a poster's first tasks are served as promptly as anyone's, and a thousand cost a few looks a second.
    """
    ahead = Task.objects.filter(poster=task.poster, status=Status.OPEN, id__lt=task.id)
    return max(SHORTEST_PATIENCE, ahead[:LONGEST_PATIENCE].count())


@contextmanager
def place_to_fetch(task: Task) -> Iterator[None]:
    """A slow host holds a thread. So briefs get half of this worker's threads, and each poster gets one."""
    with _places:
        most = max(settings.QUEUE_THREADS[BACKGROUND] // 2, 1)
        if is_free := task.poster not in _fetching_for and len(_fetching_for) < most:
            _fetching_for.add(task.poster)
    if not is_free:
        raise Later("The brief waits for its turn to be fetched.", at_most=patience(task), queue=BACKGROUND)
    try:
        yield
    finally:
        _fetching_for.discard(task.poster)
