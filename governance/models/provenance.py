"""Decisions that our brain did not send, and the keys that it has held. No rebuild touches these."""

from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef

from governance.models.events import Event
from governance.models.fields import address_field, hash_field


class BrainKey(models.Model):
    """An address that this install's brain has had the key of."""

    address = address_field(primary_key=True)

    def __str__(self) -> str:
        return self.address


class Origin(models.TextChoices):
    """Where an unknown decision is taken to have come from."""

    FORGED = "forged", "Forged with our key"
    EARLIER = "earlier", "Made before this database took over"
    OTHER_KEY = "other-key", "Made with a key that we never held"


class UnknownDecisionQuerySet(models.QuerySet["UnknownDecision"]):
    def unvouched(self) -> Self:
        """Those that are on the chain as it is now, and that the operator has not vouched for."""
        on_chain = Event.objects.filter(id=OuterRef("event"), transaction_hash=OuterRef("transaction_hash"))
        return self.filter(Exists(on_chain), vouched=False)


class UnknownDecision(models.Model):
    """A decision on an operated network whose transaction this database never signed."""

    # The decision's key, and its event's position. After a reorg they may be another's, so the hash is kept.
    decision_id = models.BigIntegerField()
    event = models.BigIntegerField()
    transaction_hash = hash_field()
    origin = models.CharField(max_length=9, choices=Origin)
    brain = address_field(blank=True, help_text="Who held the brain's seat then.")
    vouched = models.BooleanField(default=False)

    objects = UnknownDecisionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["decision_id", "transaction_hash"], name="unknown_once")
        ]
        indexes = [models.Index(fields=["origin"], condition=models.Q(vouched=False), name="unknown_open")]

    def __str__(self) -> str:
        return f"Unknown decision in {self.transaction_hash}"
