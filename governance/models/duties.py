"""Due work. A duty says that something needs a look, and the look finds out what to do.

Each decision wakes, claims and releases duties several times, so those three are plain SQL.
"""

import time
from collections.abc import Container, Iterable

from django.db import connection, models

from governance.models.fields import LAST_TIME


class Duty(models.Model):
    # What to look at: a row's `about`, as in `task:<id>`, or `sender:<address>`.
    about = models.CharField(max_length=80, primary_key=True)
    queue = models.CharField(max_length=16, default="brain")
    # Raised by every wake, so that a look which began earlier cannot put the duty back to sleep.
    version = models.BigIntegerField(default=0)
    # In chain time: when it is next due, and the deadline that orders due work.
    due_at = models.BigIntegerField(default=0)
    deadline = models.BigIntegerField(default=0)
    # Who is looking, and until when by the plain clock.
    holder = models.CharField(max_length=32, blank=True)
    leased_until = models.FloatField(default=0)
    retries = models.IntegerField(default=0)
    note = models.TextField(blank=True, help_text="What it waits for, in words fit for the public.")

    class Meta:
        verbose_name_plural = "duties"
        indexes = [models.Index(fields=["due_at"], name="duty_due")]

    @staticmethod
    def due(now: int) -> models.Q:
        return models.Q(due_at__lte=now, leased_until__lte=time.time())

    @classmethod
    def wake(cls, duties: Iterable[tuple[str, int]], resting: Container[str] = ()) -> None:
        """Make each `(about, deadline)` due at once, whether or not it exists or is being looked at.

        One that is `resting` has nothing to do, or to say, until its deadline has passed.
        """
        table, rows = cls._meta.db_table, []
        # In one order, so that two callers never wait for each other's rows.
        for about, deadline in sorted(duties):
            due_at = deadline + 1 if about in resting else 0
            rows.append((about, min(deadline, LAST_TIME), min(due_at, LAST_TIME)))
        with connection.cursor() as cursor:
            cursor.executemany(
                f"INSERT INTO {table} (about, deadline, due_at, queue, version, holder, leased_until,"
                " retries, note) VALUES (%s, %s, %s, 'brain', 0, '', 0, 0, '')"
                " ON CONFLICT (about) DO UPDATE SET"
                f" deadline = excluded.deadline, due_at = excluded.due_at, version = {table}.version + 1,"
                f" note = CASE WHEN excluded.due_at = 0 THEN {table}.note ELSE '' END",
                rows,
            )

    @classmethod
    def claim(cls, queue: str, now: int, holder: str, seconds: float) -> "Duty | None":
        """Lease the queue's due duty with the nearest deadline, in one conditional UPDATE."""
        table, clock = cls._meta.db_table, time.time()
        skip = "FOR UPDATE SKIP LOCKED" if connection.features.has_select_for_update_skip_locked else ""
        claimed = cls.objects.raw(
            f"UPDATE {table} SET holder = %s, leased_until = %s WHERE leased_until <= %s AND about = ("
            f"SELECT about FROM {table} WHERE queue = %s AND due_at <= %s AND leased_until <= %s"
            f" ORDER BY deadline LIMIT 1 {skip}) RETURNING *",
            [holder, clock + seconds, clock, queue, now, clock],
        )
        return next(iter(claimed), None)

    def release(self) -> None:
        """End the lease and save the duty. If it was woken meanwhile, it is due when that wake said."""
        with connection.cursor() as cursor:
            cursor.execute(
                f"UPDATE {self._meta.db_table} SET"
                " due_at = CASE WHEN version = %(version)s THEN %(due_at)s ELSE due_at END,"
                " note = CASE WHEN version = %(version)s OR due_at = 0 THEN %(note)s ELSE note END,"
                " queue = %(queue)s, retries = %(retries)s, holder = '', leased_until = 0"
                " WHERE about = %(about)s AND holder = %(holder)s",
                {field.attname: getattr(self, field.attname) for field in self._meta.concrete_fields},
            )

    @classmethod
    def lock(cls, abouts: Iterable[str]) -> None:
        """Take these rows in the order that `wake` does, before changing several in any other."""
        if connection.features.has_select_for_update:
            with connection.cursor() as cursor:
                cursor.execute(
                    f"SELECT FROM {cls._meta.db_table} WHERE about = ANY(%s)"
                    ' ORDER BY about COLLATE "C" FOR UPDATE',
                    [list(abouts)],
                )

    @classmethod
    def nudge(cls, *abouts: str) -> None:
        """Make each duty due at once, if it still exists. Several need a transaction."""
        if len(abouts) > 1:
            cls.lock(abouts)
        cls.objects.filter(about__in=abouts).update(version=models.F("version") + 1, due_at=0)

    @classmethod
    def wake_all(cls) -> None:
        cls.wake(cls.objects.values_list("about", "deadline"))

    @classmethod
    def note_on(cls, about: str) -> str:
        return cls.objects.filter(about=about).values_list("note", flat=True).first() or ""
