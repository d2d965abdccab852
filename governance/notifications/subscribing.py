"""Making, confirming and changing a subscription. The pages and the API both come through here."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from governance.chain.fetch import FetchError, check_url
from governance.chain.network import current_network
from governance.models import AlertDelivery, Cursor, Follow, Invitation, Lock, Subscription, Task
from governance.models.notifications import CHANGES, Medium, SubscriptionState

MOST_SUBSCRIPTIONS, MOST_TASKS, LONGEST_DESTINATION = 10, 100, 500
CONFIRM_WITHIN = timedelta(days=3)
# Wallets are free, so requests to confirm are capped: the first three for a day, and the last for an hour.
FOR_A_DESTINATION, FOR_AN_OWNER, FOR_A_CLIENT, FOR_A_MEDIUM = 3, 10, 20, 100
_LOCK = "subscriptions"
# Narrower than the standard, which lets a mailbox hold quotes, routes and encoded words.
_MAILBOX = re.compile(r"[\w.+'=-]{1,64}@[\w.-]+\.[a-z][\w-]+", re.ASCII | re.IGNORECASE)


class SubscriptionRefused(Exception):
    """Its message is for the person who asked. `field` names the input at fault, if one is."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Topics:
    """What a subscription follows."""

    own_address: bool = False
    changes: bool = False
    tasks: Collection[Task] = ()

    @classmethod
    def of(cls, subscription: Subscription) -> "Topics":
        topics = {follow.topic for follow in subscription.follows.all()}
        ids = [int(topic.partition(":")[2]) for topic in topics if topic.startswith(Task.KIND)]
        # Only their ids are known here, since the mirror may be reading them again.
        return cls(subscription.owner in topics, CHANGES in topics, [Task(id=id) for id in sorted(ids)])


def media_on_offer() -> list[Medium]:
    """E-mail needs a mail server, except on the practice network, which shows its mail on a page."""
    has_mail = bool(settings.EMAIL_HOST) or current_network().practice
    return [medium for medium in Medium if has_mail or medium != Medium.EMAIL]


def _mailbox(typed: str) -> str:
    """Also as a mail program copies it: `Name <name@example.com>`, or `mailto:name@example.com`."""
    bracketed = re.fullmatch(r"[^<>@]*<([^<>]*)>", typed)
    local, _, domain = (bracketed[1] if bracketed else typed).removeprefix("mailto:").rpartition("@")
    refusal = SubscriptionRefused("That is not one e-mail address, such as name@example.com.", "destination")
    try:
        mailbox = f"{local}@{domain.lower().encode('idna').decode()}"
        validate_email(mailbox)
    except (ValidationError, UnicodeError):
        raise refusal from None
    if not _MAILBOX.fullmatch(mailbox):
        raise refusal
    return mailbox


def _destination(medium: str, typed: str) -> str:
    typed = typed.strip()
    if medium not in media_on_offer():
        raise SubscriptionRefused("This portal has no mail server. Use a webhook.", "medium")
    if len(typed) > LONGEST_DESTINATION:
        raise SubscriptionRefused(f"It may hold {LONGEST_DESTINATION} characters.", "destination")
    if medium == Medium.EMAIL:
        return _mailbox(typed)
    try:
        return check_url(typed, settings.WEBHOOK_TRUSTED_ORIGINS)
    except FetchError:
        message = "A webhook needs a public address that starts with https://, with no name or password."
        raise SubscriptionRefused(message, "destination") from None


def subscribe(owner: str, medium: str, destination: str, topics: Topics, client: str) -> Subscription:
    """The destination gets a request to confirm, and nothing else until it has. `client` is who asks."""
    destination = _destination(medium, destination)
    with Lock.held(_LOCK):
        theirs = Subscription.objects.filter(owner=owner)
        if theirs.filter(medium=medium, destination=destination).exists():
            raise SubscriptionRefused("You have added that already. Change what it follows.", "destination")
        if theirs.count() >= MOST_SUBSCRIPTIONS:
            raise SubscriptionRefused(f"An account may have {MOST_SUBSCRIPTIONS} of these. Remove one first.")
        subscription = Subscription.objects.create(owner=owner, medium=medium, destination=destination)
        follow(subscription, topics)
        _invite(subscription, client)
    return subscription


def follow(subscription: Subscription, topics: Topics) -> None:
    """Follow exactly these from now on."""
    wanted = {task.about for task in topics.tasks}
    if len(wanted) > MOST_TASKS:
        message = f"Up to {MOST_TASKS} tasks can be followed. Following your address covers all of your own."
        raise SubscriptionRefused(message, "tasks")
    wanted |= {*[subscription.owner] * topics.own_address, *[CHANGES] * topics.changes}
    if not wanted:
        raise SubscriptionRefused("Choose something to follow.")
    head = Cursor.load().head
    follows = [Follow(subscription=subscription, topic=topic, after_block=head) for topic in wanted]
    with transaction.atomic():
        subscription.follows.exclude(topic__in=wanted).delete()
        Follow.objects.bulk_create(follows, ignore_conflicts=True)


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _recipient(subscription: Subscription) -> str:
    """The same for every spelling that is likely to reach one inbox or endpoint."""
    destination = subscription.destination.lower()
    if subscription.medium != Medium.EMAIL:
        return destination.partition("?")[0]
    local, _, domain = destination.partition("@")
    return f"{local.partition('+')[0].replace('.', '')}@{domain}"


def _invite(subscription: Subscription, client: str) -> None:
    now, destination, client = timezone.now(), _hashed(_recipient(subscription)), _hashed(client)
    today = Invitation.objects.filter(sent_at__gt=now - timedelta(days=1))
    this_hour = today.filter(sent_at__gt=now - timedelta(hours=1), medium=subscription.medium)
    for sent, cap, whose, later in (
        (today.filter(destination=destination), FOR_A_DESTINATION, "to that address today", "tomorrow"),
        (today.filter(owner=subscription.owner), FOR_AN_OWNER, "for your account today", "tomorrow"),
        (today.filter(client=client), FOR_A_CLIENT, "for your network today", "tomorrow"),
        (this_hour, FOR_A_MEDIUM, "this way in the last hour", "in an hour"),
    ):
        if sent.count() >= cap:
            raise SubscriptionRefused(f"{cap} requests to confirm were sent {whose}. Try again {later}.")
    Invitation.objects.create(
        medium=subscription.medium, owner=subscription.owner, destination=destination, client=client
    )
    Subscription.objects.filter(id=subscription.id).update(invited_at=now)
    subscription.deliveries.unfinished().update(failed_at=now)
    AlertDelivery.objects.create(subscription=subscription, channel=subscription.medium)


def restart(subscription: Subscription, client: str) -> None:
    """Ask an unconfirmed destination again, or resume a stopped one. An active one retries at once."""
    with Lock.held(_LOCK):
        if subscription.state == SubscriptionState.UNCONFIRMED:
            _invite(subscription, client)
        elif subscription.state == SubscriptionState.STOPPED:
            _activate(subscription)
        else:
            # Not more often than once a minute, or this would be a way to flood the destination.
            rested = timezone.now() - timedelta(minutes=1)
            subscription.deliveries.unfinished().filter(tried_at__lt=rested).update(due_at=timezone.now())


def confirm(subscription: Subscription) -> None:
    with Lock.held(_LOCK):
        if subscription.state == SubscriptionState.UNCONFIRMED:
            # The link has arrived, whatever the destination answered.
            subscription.deliveries.unfinished().update(sent_at=timezone.now())
            _activate(subscription)


def _activate(subscription: Subscription) -> None:
    subscription.state = SubscriptionState.ACTIVE
    Subscription.objects.filter(id=subscription.id).update(state=subscription.state)
    subscription.follows.update(after_block=Cursor.load().head)


def lapsed() -> QuerySet[Subscription]:
    """Those that were not confirmed in time."""
    too_old = timezone.now() - CONFIRM_WITHIN
    return Subscription.objects.filter(state=SubscriptionState.UNCONFIRMED, invited_at__lt=too_old)
