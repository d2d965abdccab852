"""The tables of the scheduler. `governance.scheduling` claims and runs what is in them."""

import time
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Self, TypeVar

from django.db import models, transaction

from governance.models.fields import LAST_TIME, address_field

Row = TypeVar("Row", bound="Leased")


class LeasedQuerySet(models.QuerySet[Row]):
    def free(self) -> Self:
        return self.filter(leased_until__lte=time.time())

    def leased(self) -> Self:
        return self.filter(leased_until__gt=time.time())


class Leased(models.Model):
    """A row that one worker at a time may work on. Take one with `governance.scheduling.leases.claim`."""

    # A random token, new for each claim. It stays when the lease is released.
    lease_owner = models.CharField(max_length=32, blank=True, default="")
    # By the plain clock. Zero once the lease is released.
    leased_until = models.FloatField(default=0)

    objects = LeasedQuerySet.as_manager()

    class Meta:
        abstract = True

    def if_leased(self) -> models.QuerySet[Self]:
        """This row, unless its lease was released or taken over since it was claimed. Write through it."""
        rows: models.QuerySet[Self] = models.QuerySet(type(self))
        return rows.filter(pk=self.pk, lease_owner=self.lease_owner, leased_until__gt=0)


class JobQuerySet(LeasedQuerySet["Job"]):
    def due(self, now: int) -> Self:
        """The jobs that wait for a worker, at the chain time `now`."""
        return self.filter(due_at__lte=now).free()

    def schedule(
        self,
        deadlines: Mapping[str, int],
        idle: Container[str] = (),
        accounts: Mapping[str, str] | None = None,
    ) -> None:
        """Make a job due at once for each `about`, whether it is new, waiting or running.

        One that is `idle` has nothing to do before its deadline, and is due just after it.
        """
        jobs = [
            Job(
                about=about,
                account=(accounts or {}).get(about, ""),
                deadline=min(deadline, LAST_TIME),
                due_at=min(deadline + 1, LAST_TIME) if about in idle else 0,
                woken_at=time.time_ns(),
            )
            for about, deadline in sorted(deadlines.items())
        ]
        changed = ["deadline", "due_at", "woken_at", "note", "cause"]
        self.bulk_create(jobs, update_conflicts=True, unique_fields=["about"], update_fields=changed)

    def locked(self) -> Self:
        """Locked in the order that `schedule` writes them, so that two writers cannot deadlock."""
        return self.select_for_update().order_by("about")

    def wake(self) -> None:
        """Make these jobs due at once. One that is running will run again."""
        self._update_in_order(due_at=0, woken_at=time.time_ns())

    def bring_forward(self, due_at: int) -> None:
        """Make these jobs due by that chain time."""
        self.filter(due_at__gt=due_at)._update_in_order(due_at=due_at)

    def _update_in_order(self, **changes: int) -> None:
        with transaction.atomic(savepoint=False):
            Job.objects.filter(pk__in=self.locked().values("pk")).update(**changes)

    def note_on(self, about: str) -> str:
        return self.filter(about=about).values_list("note", flat=True).first() or ""


class Job(Leased):
    """Background work with a due time. One exists for each unsettled task, proposal, motion or change."""

    # A row's `about`, as in `task:<id>`. Or `sender:<address>`, `lapse:<set>`, or `house:tasks`.
    about = models.CharField(max_length=80, primary_key=True)
    queue = models.CharField(max_length=16, default="brain")
    account = address_field(
        blank=True, default="", help_text="Whose turn it takes. Empty for the brain's own."
    )
    # In chain time: when it is next due, and the deadline by which due jobs are ordered.
    due_at = models.BigIntegerField(default=0)
    deadline = models.BigIntegerField(default=0)
    # In nanoseconds, and only compared for equality: a run that began before a wake must not undo it.
    woken_at = models.BigIntegerField(default=0)
    # What its last run waits for, and how many runs in a row before that one were retried for the same cause.
    cause = models.CharField(max_length=24, blank=True)
    retries = models.IntegerField(default=0)
    note = models.TextField(blank=True, help_text="What it waits for, in words fit for the public.")

    objects = JobQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        indexes = [models.Index(fields=["due_at"], name="job_due")]

    def __str__(self) -> str:
        return self.about


class Lock(models.Model):
    """A named lock, which every process shares. Its row is made when it is first needed."""

    name = models.CharField(max_length=32, primary_key=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    @contextmanager
    def held(cls, name: str) -> Iterator[None]:
        """A database transaction that runs while no other holds this lock."""
        with transaction.atomic():
            cls.objects.select_for_update().get_or_create(name=name)
            yield
