"""Empties the outbox. An alert arrives at least once: a crash between sending and noting it repeats it."""

import logging
from datetime import timedelta
from threading import Thread

from django.db import connection, transaction
from django.db.models import Case, QuerySet, When
from django.utils import timezone

from decisions.backoff import doubled
from governance.alerts.channels import SEND_TIMEOUT, Channel, configured_channels
from governance.models.alerts import Alert, AlertDelivery, Severity

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=SEND_TIMEOUT + 15)
LONGEST_WAIT = 300
_BATCH = 500
_MOST_URGENT_FIRST = Case(
    When(alert__severity=Severity.CRITICAL, then=0), When(alert__severity=Severity.WARNING, then=1), default=2
)


def retry_wait(attempts: int) -> timedelta:
    return timedelta(seconds=doubled(1, attempts, most=LONGEST_WAIT))


class Sender:
    """Call `send_due` in a loop. Several may run at once, given the same ALERT_URLS."""

    def __init__(self) -> None:
        self.channels = configured_channels()
        self._threads: dict[str, Thread] = {}
        self._has_started = False

    def send_due(self) -> None:
        """Set each idle channel to work on what is due, in its own thread, and return at once."""
        if not self._has_started:
            self._reroute_stranded()
            self._has_started = True
        self._route()
        for channel in self.channels:
            thread = self._threads.get(channel.name)
            if not (thread and thread.is_alive()) and _due(channel).exists():
                self._threads[channel.name] = Thread(target=_drain, args=[channel], daemon=True)
                self._threads[channel.name].start()

    def wait(self) -> None:
        """Block until every channel is idle."""
        for thread in self._threads.values():
            thread.join()

    def _route(self) -> None:
        while ids := list(Alert.objects.filter(routed=False).values_list("id", flat=True)[:_BATCH]):
            deliveries = [AlertDelivery(alert_id=id, channel=to.name) for id in ids for to in self.channels]
            with transaction.atomic():
                AlertDelivery.objects.bulk_create(deliveries, ignore_conflicts=True)
                Alert.objects.filter(id__in=ids).update(routed=True)

    def _reroute_stranded(self) -> None:
        """When a mistyped URL is corrected, what was waiting for it goes to the present channels."""
        if not self.channels:
            return
        names = [channel.name for channel in self.channels]
        stranded = AlertDelivery.objects.filter(sent_at=None).exclude(channel__in=names)
        with transaction.atomic():
            Alert.objects.filter(id__in=stranded.values("alert")).update(routed=False)
            stranded.delete()


def _due(channel: Channel) -> QuerySet[AlertDelivery]:
    return AlertDelivery.objects.filter(channel=channel.name, sent_at=None, due_at__lte=timezone.now())


def _drain(channel: Channel) -> None:
    try:
        while delivery := _due(channel).select_related("alert").order_by(_MOST_URGENT_FIRST, "id").first():
            _attempt(channel, delivery)
    except Exception:
        logger.exception("Sending alerts to %s stopped, and will start again.", channel.name)
    finally:
        connection.close()


def _attempt(channel: Channel, delivery: AlertDelivery) -> None:
    attempt = delivery.attempts + 1
    unsent = AlertDelivery.objects.filter(id=delivery.id, sent_at=None)
    if not unsent.filter(attempts=delivery.attempts).update(attempts=attempt, due_at=timezone.now() + LEASE):
        return
    if channel.send(delivery.alert):
        unsent.update(sent_at=timezone.now())
    else:
        unsent.filter(attempts=attempt).update(due_at=timezone.now() + retry_wait(attempt))
        logger.warning("%s did not take alert %d at try %d.", channel.name, delivery.alert_id, attempt)
