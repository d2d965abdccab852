"""Advice about the market. The chain acts on none of it, and nothing here points into the mirror."""

from django.db import models

from governance.models.fields import hash_field
from governance.models.jobs import Leased


class AdviceJob(Leased):
    """A recurring job that keeps one kind of advice up to date: its switch, and how far it has got."""

    class Name(models.TextChoices):
        BANDS = "bands"
        KINDS = "kinds"
        FIGURES = "figures"

    name = models.CharField(max_length=16, primary_key=True, choices=Name)
    # The operator's switch, for the jobs that ask a judge.
    enabled = models.BooleanField(default=False)
    # The mirror's cursor when the last pass began. Null makes the next pass start afresh.
    mirror_version = models.BigIntegerField(null=True)
    mirror_block = models.BigIntegerField(default=-1)
    state = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, name: str) -> "AdviceJob":
        return cls.objects.filter(name=name).first() or cls(name=name)


class DeliveryBand(models.Model):
    """The run verdict on one delivery. It is made from the work, so read it through `advice.bands`."""

    task_id = models.BigIntegerField()
    # After a reorg the id may be another task's, or hold other work.
    brief_hash = hash_field()
    result_hash = hash_field()
    # Blank until it has been judged.
    band = models.CharField(max_length=12, blank=True)
    composite = models.PositiveSmallIntegerField(null=True)
    weakness = models.PositiveSmallIntegerField(null=True, help_text="The lower, the weaker.")
    reason = models.TextField(blank=True)
    judge = models.CharField(max_length=200, blank=True, help_text="Blank when no judge had a say.")
    rubric = models.CharField(max_length=8, blank=True)
    tries = models.PositiveSmallIntegerField(default=0)
    # By the plain clock. Null once nothing more will be tried.
    due_at = models.FloatField(null=True, default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["task_id", "brief_hash", "result_hash"], name="one_band_a_delivery"
            )
        ]
        indexes = [models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="band_due")]

    def __str__(self) -> str:
        return f"{self.band or 'No band'} for task {self.task_id}"


class RecordJudge(models.Model):
    """Who answered in a record, kept so that a recount reads no record twice."""

    payload_hash = hash_field(primary_key=True)
    # Who our brain asked. Blank for another brain's record.
    provider = models.CharField(max_length=16, blank=True)
    model = models.CharField(max_length=100, db_index=True)
    with_panel = models.BooleanField()

    def __str__(self) -> str:
        return f"{self.model} in {self.payload_hash}"


class JudgeSpan(models.Model):
    """The figures of about a thousand consecutive decisions."""

    number = models.BigIntegerField(primary_key=True)
    tallies = models.JSONField()
    lacks_records = models.BooleanField()
    counted_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Span {self.number}"
