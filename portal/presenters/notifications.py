"""What a subscription's owner is shown: its state, what it follows, and how its deliveries went."""

from dataclasses import dataclass
from datetime import datetime

from governance.models import AlertDelivery, Subscription
from governance.models.notifications import Medium, SubscriptionState
from governance.notifications.messages import Message
from governance.notifications.subscribing import Topics
from portal.presenters.summaries import Summary

LATEST_DELIVERIES = 20
_SUMMARIES: dict[str, Summary] = {
    SubscriptionState.UNCONFIRMED: Summary(
        "Not confirmed", "Open the link that is sent there. Until then it gets nothing else.", "warn"
    ),
    SubscriptionState.ACTIVE: Summary("Active", "It hears of whatever happens from now on.", "good"),
    SubscriptionState.STOPPED: Summary(
        "Stopped", "Its deliveries kept failing, or it said that it is gone. Mend it, and resume.", "bad"
    ),
}


@dataclass(frozen=True)
class DeliveryPresenter:
    """One message to a subscriber. It holds no link, since the one to confirm is not for the owner."""

    subject: str
    state: str
    """`sent`, `waiting`, `retrying` or `failed`."""
    outcome: str
    attempts: int
    created_at: datetime
    next_try_at: datetime | None

    @property
    def tone(self) -> str:
        return {"sent": "good", "retrying": "warn", "failed": "bad"}.get(self.state, "neutral")


def _present_delivery(delivery: AlertDelivery) -> DeliveryPresenter:
    if delivery.sent_at or delivery.failed_at:
        state, next_try = "sent" if delivery.sent_at else "failed", None
    else:
        state, next_try = "retrying" if delivery.attempts else "waiting", delivery.due_at
    subject = Message.of(delivery).subject
    return DeliveryPresenter(
        subject, state, delivery.outcome, delivery.attempts, delivery.created_at, next_try
    )


@dataclass(frozen=True)
class SubscriptionPresenter:
    """A subscription, for its owner's eyes alone."""

    subscription: Subscription
    topics: Topics

    @property
    def summary(self) -> Summary:
        return _SUMMARIES[self.subscription.state]

    @property
    def following(self) -> str:
        """As in `Your address, 2 tasks`."""
        count = len(self.topics.tasks)
        tasks = [f"{count} tasks"] if count > 3 else [str(task).lower() for task in self.topics.tasks]
        parts = [
            *["your address"] * self.topics.own_address,
            *["queued changes"] * self.topics.changes,
            *tasks,
        ]
        return ", ".join(parts).capitalize()

    @property
    def signing_secret(self) -> str:
        return self.subscription.signing_secret if self.subscription.medium == Medium.WEBHOOK else ""

    @property
    def deliveries(self) -> list[DeliveryPresenter]:
        """The latest, newest first."""
        latest = self.subscription.deliveries.order_by("-id").prefetch_related("notices")[:LATEST_DELIVERIES]
        return [_present_delivery(delivery) for delivery in latest]


def present_subscription(subscription: Subscription) -> SubscriptionPresenter:
    return SubscriptionPresenter(subscription, Topics.of(subscription))


def present_subscriptions(owner: str) -> list[SubscriptionPresenter]:
    theirs = Subscription.objects.filter(owner=owner).order_by("id").prefetch_related("follows")
    return [present_subscription(each) for each in theirs]
