"""What our brain asked, and what it was told. No reorg or rebuild touches these."""

from django.db import models
from django.utils import timezone

from governance.models.archive import Record
from governance.models.decisions import Stage
from governance.models.fields import address_field, hash_field
from governance.models.sets import ContractSet


class Ask(models.Model):
    """One question, which gets one answer. It is known by its subject, stage, round and what is judged."""

    contract_set = models.ForeignKey(ContractSet, models.PROTECT, db_index=False)
    subject = hash_field()
    stage = models.CharField(max_length=11, choices=Stage)
    # Counts from 1: which hire round, or which proposal or motion of that call.
    round = models.IntegerField(default=1)
    judged = hash_field(help_text="The hash of what is judged, since a subject does not commit to it.")
    motion = models.OneToOneField(
        "Motion", models.PROTECT, null=True, help_text="If the operator proposed it."
    )
    created_at = models.DateTimeField(default=timezone.now)

    # The first valid answer. It is stored before anything is signed.
    record = models.OneToOneField(Record, models.PROTECT, null=True, related_name="ask")
    input_hash = hash_field(blank=True)
    answer = hash_field(blank=True)
    confidence_bps = models.IntegerField(null=True)
    answered_at = models.DateTimeField(null=True)

    # For a hire: the task that holds a place with the chosen worker until the board has hired it.
    reserves_task = models.BigIntegerField(null=True)
    # For a hire: that the sandbox found the brief's checks and schema to be sound.
    brief_checked = models.BooleanField(default=False)
    # For a house task's hire: the worker that it was meant for, if Jev chose one that did not need it.
    passed_over = hash_field(blank=True)
    # The poster or proposer whose hourly quota it counts against, and from when, in chain time.
    charged_to = address_field(blank=True)
    charged_at = models.BigIntegerField(default=0)
    # Why the brain went no further, for good: Jev cannot read the question, the choice can no longer be
    # hired, or an adopted call may not be queued.
    stopped = models.TextField(blank=True)
    # Why the latest run could not ask, as when a result could not be fetched.
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subject", "stage", "judged", "round"], name="one_question")
        ]
        indexes = [
            models.Index(
                fields=["reserves_task"], condition=models.Q(reserves_task__isnull=False), name="ask_reserves"
            ),
            models.Index(fields=["charged_to", "charged_at"], name="ask_charged"),
            models.Index(fields=["subject"], condition=~models.Q(passed_over=""), name="ask_passed_over"),
        ]

    def __str__(self) -> str:
        return f"{self.stage} of {self.subject}, round {self.round}"


class BaseAttempt(models.Model):
    """One request to a model, and what it cost."""

    at = models.DateTimeField(default=timezone.now)
    provider = models.CharField(max_length=16)
    latency_ms = models.IntegerField()
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost_nano_usd = models.BigIntegerField(null=True, help_text="Null is unknown, which is not zero.")
    request_id = models.TextField(blank=True)
    # Both are empty for the attempt that answered. Neither ever holds text from the request.
    cause = models.CharField(max_length=24, blank=True)
    message = models.TextField(blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"Request to {self.provider}: {self.cause or 'answered'}"


class Attempt(BaseAttempt):
    """One request to the judge."""

    ask = models.ForeignKey(Ask, models.CASCADE, related_name="attempts")


class GraderAttempt(BaseAttempt):
    """One try at the second grader. The one that answered holds its opinion, which is never asked again."""

    ask = models.ForeignKey(Ask, models.CASCADE, related_name="grader_attempts")
    input_hash = hash_field(help_text="Of the request, as Jev is sent it.")
    asked_at = models.BigIntegerField(help_text="In chain time.")
    model = models.TextField()
    probabilities = models.JSONField(null=True)
    reason = models.TextField(blank=True, help_text="It may quote the work. Readers get it from the record.")


class Motion(models.Model):
    """A change that the operator proposes, with no bond."""

    contract_set = models.ForeignKey(ContractSet, models.PROTECT)
    target = address_field()
    data = models.BinaryField()
    uri = models.TextField(help_text="Its text, in the form that a bonded proposal has.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Motion {self.id}"

    @property
    def about(self) -> str:
        return f"motion:{self.id}"
