"""Who is to be told of what, and what they were told. Nothing here points into the mirror."""

import base64
import secrets
from urllib.parse import urlsplit

from django.conf import settings
from django.db import models
from django.utils import timezone

from governance.models.fields import address_field

CHANGES = "changes"
"""The topic of every queued change. Any other topic is an address, or a task's `about`."""


class Medium(models.TextChoices):
    EMAIL = "email", "E-mail"
    WEBHOOK = "webhook", "Signed webhook"
    SLACK = "slack", "Slack"
    DISCORD = "discord", "Discord"


class SubscriptionState(models.TextChoices):
    UNCONFIRMED = "unconfirmed", "Not confirmed"
    ACTIVE = "active"
    STOPPED = "stopped"


def new_token() -> str:
    return secrets.token_hex(16)


def new_signing_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Subscription(models.Model):
    """One mailbox or URL, at which a signed-in person hears of the topics that they follow."""

    owner = address_field(db_index=True)
    medium = models.CharField(max_length=8, choices=Medium)
    destination = models.TextField(help_text="An e-mail address, or a URL, which is a secret.")
    state = models.CharField(max_length=11, choices=SubscriptionState, default=SubscriptionState.UNCONFIRMED)
    # It confirms or ends the subscription. It goes only to the destination, and never to the owner.
    token = models.CharField(max_length=32, unique=True, default=new_token)
    signing_secret = models.CharField(max_length=64, default=new_signing_secret)
    invited_at = models.DateTimeField(default=timezone.now, help_text="When it was last asked to confirm.")

    def __str__(self) -> str:
        if self.medium == Medium.EMAIL:
            return self.destination
        return f"{self.get_medium_display()} at {urlsplit(self.destination).hostname}"

    def get_absolute_url(self) -> str:
        return f"/me/notifications/{self.id}/"

    @property
    def confirm_url(self) -> str:
        return f"{settings.PORTAL_URL}/me/notifications/confirm/{self.token}/"

    @property
    def unsubscribe_url(self) -> str:
        return f"{settings.PORTAL_URL}/me/notifications/end/{self.token}/"


class FollowQuerySet(models.QuerySet["Follow"]):
    def active(self) -> "FollowQuerySet":
        return self.filter(subscription__state=SubscriptionState.ACTIVE)


class Follow(models.Model):
    """One topic of one subscription."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="follows")
    topic = models.CharField(max_length=80)
    after_block = models.BigIntegerField(help_text="The chain's head when it began. The rest is history.")

    objects = FollowQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["topic", "subscription"], name="one_follow_a_topic")]

    def __str__(self) -> str:
        return f"Subscription {self.subscription_id} follows {self.topic}"


class Notice(models.Model):
    """One piece of news for one subscription. A delivery carries one, or several as a digest."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="notices", db_index=False)
    key = models.TextField(help_text="What it is about, so that nothing is told twice.")
    kind = models.CharField(max_length=32, help_text="The event's name, `DeadlineNear` or `TakenBack`.")
    about = models.CharField(max_length=80)
    headline = models.TextField(help_text="Our own words, like `detail`.")
    detail = models.TextField(blank=True)
    title = models.TextField(blank=True, help_text="The task's or proposal's, which a stranger wrote.")
    path = models.TextField()
    deadline = models.BigIntegerField(null=True, help_text="The chain time by which the reader has to act.")
    created_at = models.DateTimeField(default=timezone.now)
    delivery = models.ForeignKey("AlertDelivery", models.CASCADE, null=True, related_name="notices")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subscription", "key"], name="one_notice_a_key")]
        indexes = [models.Index(fields=["key"], name="notice_key")]

    def __str__(self) -> str:
        return self.headline

    @property
    def url(self) -> str:
        return settings.PORTAL_URL + self.path


class Invitation(models.Model):
    """A request to confirm, kept for a day so that the caps hold even if its subscription is deleted."""

    medium = models.CharField(max_length=8, choices=Medium)
    owner = address_field()
    # Both are hashes: the destination may belong to someone who never asked.
    destination = models.CharField(max_length=64)
    client = models.CharField(max_length=64)
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Invitation by {self.owner}"
