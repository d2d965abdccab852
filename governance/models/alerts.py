"""The outbox. Nothing here points into the mirror, so no reorg or rebuild loses or repeats an alert."""

from typing import Self

from django.db import models
from django.utils import timezone

from governance.models.jobs import Leased


class Severity(models.TextChoices):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"


class AlertQuerySet(models.QuerySet["Alert"]):
    def under(self, prefix: str) -> Self:
        """The alerts whose key starts with this."""
        return self.filter(key__startswith=prefix)


class Alert(models.Model):
    """Something that a person must hear of. Its key is never used twice."""

    key = models.TextField(unique=True)
    severity = models.CharField(max_length=8, choices=Severity)
    title = models.TextField()
    body = models.TextField()
    link = models.TextField(blank=True)
    raised_at = models.DateTimeField(default=timezone.now, db_index=True)
    # The sender makes the deliveries, since the process that raises an alert need not know the channels.
    routed = models.BooleanField(default=False)

    objects = AlertQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(routed=False), name="alert_unrouted")]

    def __str__(self) -> str:
        return self.title


class AlertDelivery(Leased):
    """One alert on its way to one channel."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    # A channel's URL is a secret, so only its service and a short fingerprint are kept.
    channel = models.CharField(max_length=64)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["alert", "channel"], name="one_delivery_a_channel")]
        indexes = [
            models.Index(fields=["channel", "due_at"], condition=models.Q(sent_at=None), name="delivery_due")
        ]

    def __str__(self) -> str:
        return f"Alert {self.alert_id} to {self.channel}"
