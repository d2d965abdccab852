"""Gathering notices into deliveries, and sending those from the outbox.

A subscription has one delivery under way at a time, so its news stays in order, and what comes meanwhile goes
in the next digest. Each medium has threads of its own, and none is one that sends the guardian's alerts. A
message arrives at least once: a crash between sending it and noting that repeats it, under the same id.
"""

import logging
import smtplib
from collections import defaultdict
from datetime import datetime, timedelta
from threading import Thread
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from decisions.backoff import backoff
from governance.alerts import Severity, raise_alert
from governance.chain.fetch import FetchError, post
from governance.chain.network import current_network
from governance.models import AlertDelivery, Invitation, Lock, Notice, Subscription
from governance.models.alerts import DeliveryQuerySet
from governance.models.notifications import Medium, SubscriptionState
from governance.notifications.messages import Message
from governance.notifications.subscribing import lapsed
from governance.scheduling.leases import claim, release

logger = logging.getLogger(__name__)

# A person's digest leaves once no notice has come for `QUIET`, or its first has waited for `LONGEST_GATHER`.
QUIET, LONGEST_GATHER = timedelta(seconds=3), timedelta(minutes=1)
# The gap between a person's messages doubles with each one in the last hour, up to this many seconds.
LONGEST_GAP = 300
MOST_IN_A_DIGEST, MOST_IN_A_WEBHOOK = 2_000, 100
STOP_AFTER, TRIES_TO_INVITE = timedelta(days=3), 5
KEPT_FOR = timedelta(days=30)
THREADS_A_MEDIUM = 4
GONE = 410


def gather() -> None:
    """Put the notices of each subscription that is ready for them into one delivery."""
    now = timezone.now()
    busy = AlertDelivery.objects.unfinished().filter(channel__in=Medium.values).values("subscription")
    waiting = Notice.objects.filter(delivery=None, subscription__state=SubscriptionState.ACTIVE)
    groups = waiting.exclude(subscription__in=busy).values_list("subscription", "subscription__medium")
    for key, medium, first, last in groups.annotate(Min("created_at"), Max("created_at")):
        if medium != Medium.WEBHOOK and not _is_time_for_a_digest(key, first, last, now):
            continue
        most = MOST_IN_A_WEBHOOK if medium == Medium.WEBHOOK else MOST_IN_A_DIGEST
        with Lock.held("digests"):
            ready = waiting.filter(subscription=key).exclude(subscription__in=busy).select_for_update()
            # A delivery with no notices would be a request to confirm.
            if ids := list(ready.order_by("id").values_list("id", flat=True)[:most]):
                delivery = AlertDelivery.objects.create(subscription_id=key, channel=medium)
                Notice.objects.filter(id__in=ids).update(delivery=delivery)


def _is_time_for_a_digest(subscription: int, first: datetime, last: datetime, now: datetime) -> bool:
    if now - last < QUIET and now - first < LONGEST_GATHER:
        return False
    recent = AlertDelivery.objects.filter(subscription=subscription, created_at__gt=now - timedelta(hours=1))
    times = list(recent.values_list("created_at", flat=True))
    return not times or (now - max(times)).total_seconds() >= backoff(
        len(times), first=1, longest=LONGEST_GAP
    )


class NoticeSender:
    """Call `send_due` in a loop. Several may run at once."""

    def __init__(self) -> None:
        self._threads: dict[str, list[Thread]] = defaultdict(list)

    def send_due(self) -> None:
        """Start another thread for each medium that has something due, and return at once."""
        gather()
        for medium in set(_due().free().values_list("channel", flat=True).distinct()):
            threads = self._threads[medium] = [each for each in self._threads[medium] if each.is_alive()]
            if len(threads) < THREADS_A_MEDIUM:
                threads.append(Thread(target=_drain, args=[medium], daemon=True))
                threads[-1].start()


def _due() -> DeliveryQuerySet:
    return AlertDelivery.objects.unfinished().filter(channel__in=Medium.values, due_at__lte=timezone.now())


def _drain(medium: str) -> None:
    try:
        while send_next(medium):
            pass
    except Exception:
        logger.exception("Sending notifications by %s stopped, and will start again.", medium)
    finally:
        connection.close()


class NotDelivered(Exception):
    """Its message is shown to the subscriber. Only a fault of the destination's can stop a subscription."""

    def __init__(self, message: str, *, is_ours: bool = False, is_gone: bool = False) -> None:
        super().__init__(message)
        self.is_ours, self.is_gone = is_ours, is_gone


def send_next(medium: str) -> bool:
    """Try one due delivery. False if there is none."""
    # First tries go first, so destinations that hang hold up few that work.
    due = _due().filter(channel=medium).select_related("subscription").order_by("attempts", "id")
    with claim(due) as delivery:
        if delivery is None:
            return False
        message = Message.of(delivery)
        try:
            outcome = _mail(message) if medium == Medium.EMAIL else _post(message)
        except NotDelivered as failure:
            _note_failure(message, failure)
        except Exception:
            # It is put off, and blocks no other.
            logger.exception("Delivery %d failed.", delivery.id)
            _note_failure(message, NotDelivered("The portal met an error.", is_ours=True))
        else:
            # Noted even if the lease was lost meanwhile, since the message has arrived.
            now, row = timezone.now(), AlertDelivery.objects.filter(id=delivery.id)
            row.update(attempts=delivery.attempts + 1, tried_at=now, sent_at=now, outcome=outcome)
        return True


def _post(message: Message) -> str:
    body, headers = message.as_request()
    trusted = settings.WEBHOOK_TRUSTED_ORIGINS
    try:
        status = post(message.subscription.destination, body, headers, trusted_origins=trusted)
    except FetchError as error:
        raise NotDelivered(str(error), is_gone=error.status == GONE) from None
    return f"The server answered HTTP {status}."


def _mail(message: Message) -> str:
    if not settings.EMAIL_HOST:
        if current_network().practice:
            return "It is on the practice network's mail page."
        raise NotDelivered("The portal has no mail server.", is_ours=True)
    try:
        message.as_mail().send()
    except smtplib.SMTPRecipientsRefused as error:
        ((code, _),) = error.recipients.values()
        raise NotDelivered(f"The mail server refused the address, with code {code}.") from None
    except OSError as error:
        cause = f"{type(error).__name__} {getattr(error, 'smtp_code', '')}".strip()
        raise NotDelivered(f"The portal's mail server did not take it ({cause}).", is_ours=True) from None
    return "The mail server took it."


def _note_failure(message: Message, failure: NotDelivered) -> None:
    delivery, now, attempts = message.delivery, timezone.now(), message.delivery.attempts + 1
    if message.notices:
        # The tries are counted too, so that days for which the portal was down stop nobody.
        has_lasted = now - delivery.created_at > STOP_AFTER and attempts > STOP_AFTER / timedelta(hours=1)
    else:
        has_lasted = attempts >= TRIES_TO_INVITE
    gives_up = failure.is_gone or (has_lasted and not failure.is_ours)
    with transaction.atomic():
        was_ours = release(
            delivery,
            attempts=attempts,
            tried_at=now,
            outcome=str(failure),
            due_at=now + timedelta(seconds=backoff(delivery.attempts, first=5, longest=3_600)),
            failed_at=now if gives_up else delivery.failed_at,
        )
        if was_ours and gives_up and message.notices:
            Subscription.objects.filter(id=message.subscription.id).update(state=SubscriptionState.STOPPED)
            message.subscription.notices.filter(delivery=None).delete()
    if failure.is_ours and attempts >= TRIES_TO_INVITE:
        body = f"{failure} They are kept and tried again. For mail, check EMAIL_URL and EMAIL_FROM."
        raise_alert(f"notifications:{now:%F}", Severity.WARNING, "Notifications are not going out", body)


def forget_the_old() -> None:
    """Delete what is no longer shown or counted, a little at a time."""
    now = timezone.now()
    old: tuple[QuerySet[Any], ...] = (
        lapsed(),
        Invitation.objects.filter(sent_at__lt=now - timedelta(days=1)),
        AlertDelivery.objects.filter(
            subscription__state=SubscriptionState.ACTIVE, created_at__lt=now - KEPT_FOR
        ),
    )
    for rows in old:
        for row in rows[:500]:
            row.delete()
