"""The outbox. Nothing here points into the mirror, so no reorg or rebuild loses or repeats an alert."""

from typing import Self

from django.db import models
from django.utils import timezone

from governance.models.jobs import Leased, LeasedQuerySet
from governance.models.notifications import Subscription

# How the key of an alert about one change begins, and the body of one that names a breach.
ABOUT_A_CHANGE, BREACH = "change:", "BREACH: "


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

    @property
    def is_about_a_change(self) -> bool:
        return self.key.startswith(ABOUT_A_CHANGE)

    @property
    def is_breach(self) -> bool:
        return self.severity == Severity.CRITICAL and self.body.startswith(BREACH)


class DeliveryQuerySet(LeasedQuerySet["AlertDelivery"]):
    def unfinished(self) -> Self:
        return self.filter(sent_at=None, failed_at=None)

    def of_alerts(self) -> Self:
        """The operator's and the guardian's, as against a subscriber's."""
        return self.filter(alert__isnull=False)


class AlertDelivery(Leased):
    """One message on its way: an alert to one channel, or notices to one subscription."""

    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="deliveries")
    subscription = models.ForeignKey(Subscription, models.CASCADE, null=True, related_name="deliveries")
    # A channel's URL is a secret, so only its service and a short fingerprint are kept. Or it is a `Medium`.
    channel = models.CharField(max_length=64)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    # These are kept for a subscriber, who is shown them. An alert is never given up.
    tried_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    outcome = models.TextField(blank=True, default="")

    objects = DeliveryQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        constraints = [models.UniqueConstraint(fields=["alert", "channel"], name="one_delivery_a_channel")]
        indexes = [
            models.Index(fields=["channel", "due_at"], condition=models.Q(sent_at=None), name="delivery_due")
        ]

    def __str__(self) -> str:
        return f"Delivery {self.id} to {self.channel}"


class FaultName(models.TextChoices):
    REDIS = "redis"
    WORKERS = "workers"
    WATCHER = "watcher"


class Fault(models.Model):
    """A fault that only one process can see, kept while it lasts so that every other can show it."""

    name = models.CharField(max_length=16, primary_key=True, choices=FaultName)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def note(cls, name: FaultName, *, is_present: bool) -> None:
        if is_present:
            cls.objects.get_or_create(name=name)
        elif fault := cls.objects.filter(name=name).first():
            fault.delete()
