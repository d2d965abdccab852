"""What the recurring advice jobs share: a switch, one pass at a time, and what changed since the last."""

from collections.abc import Iterator
from contextlib import contextmanager

from governance.models import AdviceJob, Checkpoint, Cursor, Event
from governance.models.events import position
from governance.scheduling.leases import claim


def is_on(name: AdviceJob.Name) -> bool:
    return AdviceJob.objects.filter(name=name, enabled=True).exists()


def switch(name: AdviceJob.Name, *, on: bool) -> None:
    """Turn an advice job on or off.

    What happened while a job was off is not caught up with, or turning it on could run up a bill.
    """
    if on != is_on(name):
        AdviceJob.objects.update_or_create(name=name, defaults={"enabled": on, "mirror_version": None})


@contextmanager
def one_pass(name: AdviceJob.Name) -> Iterator[AdviceJob | None]:
    """The job, or None while another worker is at it."""
    AdviceJob.objects.get_or_create(name=name)
    with claim(AdviceJob.objects.filter(name=name)) as job:
        yield job


def changed_since(job: AdviceJob, cursor: Cursor) -> dict[str, set[int]] | None:
    """The ids of the tasks and decisions with new events. None if the mirror did anything but grow."""
    if job.mirror_version is None:
        return None
    # Each write raises the version, and only one that adds blocks leaves a checkpoint.
    additions = Checkpoint.objects.filter(block__gt=job.mirror_block, block__lte=cursor.block).count()
    if additions != cursor.version - job.mirror_version:
        return None
    changed: dict[str, set[int]] = {"task": set(), "decision": set()}
    events = Event.objects.filter(id__gte=position(job.mirror_block + 1), id__lt=position(cursor.block + 1))
    for about in events.values_list("about", flat=True).distinct():
        kind, _, key = about.partition(":")
        if kind in changed:
            changed[kind].add(int(key))
    return changed


def mark_read(job: AdviceJob, cursor: Cursor) -> None:
    """Give the cursor from before the pass, so that a reorg during it is noticed by the next."""
    # The operator may have switched the job meanwhile, which starts it afresh.
    unswitched = AdviceJob.objects.filter(name=job.name, mirror_version=job.mirror_version)
    unswitched.update(mirror_version=cursor.version, mirror_block=cursor.block)
