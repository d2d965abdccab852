"""Decisions as the log on chain records them, and what each came to."""

from functools import cached_property

from django.db import models

from decisions.records.verdicts import Verdict
from governance.chain.identifiers import YES
from governance.models.events import Event
from governance.models.fields import LOOSE, hash_field
from governance.models.indexes import combinations
from governance.models.proposals import Proposal
from governance.models.sets import Numbered
from governance.models.settings import Settings, is_void
from governance.models.tasks import Task


class Kind(models.IntegerChoices):
    HIRE = 1
    GRADE = 2
    RULING = 3
    CHANGE = 4


class Stage(models.TextChoices):
    """Which question it was. The chain's kinds do not tell an appeal or an application apart."""

    HIRE = "hire"
    GRADE = "grade"
    RULING = "ruling"
    APPEAL = "appeal"
    CHANGE = "change"
    APPLICATION = "application"


KIND_OF_STAGE: dict[str, Kind] = {
    Stage.HIRE: Kind.HIRE,
    Stage.GRADE: Kind.GRADE,
    Stage.RULING: Kind.RULING,
    Stage.APPEAL: Kind.RULING,
    Stage.CHANGE: Kind.CHANGE,
    Stage.APPLICATION: Kind.CHANGE,
}


class Outcome(models.TextChoices):
    """What a decision came to.

    For a task, it is what the event that applied it says. For a change, it is the answer at the threshold.
    """

    NOT_APPLIED = "not-applied", "Not applied"
    HIRED = "hired"
    HELD = "held"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    PAY = "pay", "For the worker"
    REFUND = "refund", "For the poster"
    UNSURE = "unsure"
    ADOPTED = "adopted"
    KEPT = "kept"
    ALLOWED = "allowed"
    REFUSED = "refused"


_RULINGS = (Outcome.NOT_APPLIED, Outcome.PAY, Outcome.REFUND, Outcome.UNSURE)
_OUTCOMES = {
    Stage.HIRE: (Outcome.NOT_APPLIED, Outcome.HIRED, Outcome.HELD),
    Stage.GRADE: (Outcome.NOT_APPLIED, Outcome.ACCEPTED, Outcome.REJECTED),
    Stage.RULING: _RULINGS,
    Stage.APPEAL: _RULINGS,
    Stage.CHANGE: (Outcome.ADOPTED, Outcome.KEPT),
    Stage.APPLICATION: (Outcome.ALLOWED, Outcome.REFUSED),
}


class Decision(Numbered):
    """A row of the decision log on chain."""

    KIND = "decision"
    INDEX_PREFIXES = [
        facet
        for stage, outcomes in _OUTCOMES.items()
        for facet in combinations(verdict=["", *Verdict], stage=[stage], outcome=outcomes)
    ]

    kind = models.SmallIntegerField(choices=Kind)
    stage = models.CharField(max_length=11, choices=Stage)
    subject = hash_field()
    input_hash = hash_field()
    answer = hash_field()
    confidence_bps = models.IntegerField()
    payload_hash = hash_field()
    recorded_at = models.BigIntegerField()
    task = models.ForeignKey(Task, null=True, related_name="decisions", **LOOSE)
    proposal = models.ForeignKey(Proposal, null=True, related_name="decisions", **LOOSE)
    # 0 where there is none, as for a grade of outside work.
    threshold_bps = models.IntegerField(default=0)
    outcome = models.CharField(max_length=11, choices=Outcome, default=Outcome.NOT_APPLIED)
    applied_event = models.BigIntegerField(null=True, help_text="For a decision on a task.")
    # Written by the verifier, and emptied whenever an event changes this row.
    verdict = models.CharField(max_length=10, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["task"], name="decision_task"),
            models.Index(fields=["proposal"], condition=models.Q(proposal__isnull=False), name="decision_on"),
            models.Index(fields=["subject"], condition=models.Q(kind=Kind.CHANGE), name="decision_call"),
            models.Index(fields=["payload_hash"], name="decision_payload"),
            models.Index(fields=["verdict", "stage", "outcome", "id"], name="decision_facets"),
        ]

    @property
    def is_adopted(self) -> bool:
        """Whether it lets a change or an application go ahead."""
        return self.outcome in (Outcome.ADOPTED, Outcome.ALLOWED)

    @property
    def is_yes(self) -> bool:
        return self.answer == YES

    @property
    def settles_at(self) -> int:
        """From when a bond can be settled on it, unless the board is paused."""
        delay = self.contracts.features.settlement_delay
        return self.recorded_at + (delay + 1 if delay else 0)

    @property
    def is_void(self) -> bool:
        """Whether the admin has voided it. What had settled on it by then stays settled."""
        return self.contracts.features.voiding and is_void(Settings.of(self.set_number), self.number)

    @cached_property
    def event(self) -> Event:
        return Event.objects.get(id=self.first_event)

    @property
    def payload_uri(self) -> str:
        return self.event.text("payloadURI")
