"""Sending alerts to the channels of ALERT_URLS, and the heartbeat that shows that the portal is alive.

An alert arrives at least once: a crash between sending it and noting that repeats it. Delivery runs in
threads of `follow`, so it needs no Celery, and it goes on while the database takes no writes.
"""

import hashlib
import logging
import time
from contextlib import suppress
from datetime import datetime, timedelta
from threading import Thread

import httpx
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection, transaction
from django.db.models import Case, F, QuerySet, When
from django.utils import timezone

from decisions.backoff import backoff
from decisions.batches import chunks
from governance.alerts.digests import Digester, as_one
from governance.alerts.outbox import UNSTORED, has_sender, store_the_unstored
from governance.models.alerts import BREACH, Alert, AlertDelivery, Severity
from governance.scheduling.leases import claim

logger = logging.getLogger(__name__)

SEND_TIMEOUT = 45

_NOTIFY_TYPES = {Severity.INFO: "info", Severity.WARNING: "warning", Severity.CRITICAL: "failure"}

# Apprise's own messages quote parts of the URL, which is a secret.
logging.getLogger("apprise").disabled = True


class AlertChannel:
    """One place that alerts go to, reached through Apprise."""

    def __init__(self, url: str) -> None:
        # Slow to import, and an install with no channel never needs it.
        import apprise

        service = apprise.Apprise.instantiate(url)
        if service is None:
            raise ValueError("Apprise does not understand this URL.")
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
            # Otherwise a service refuses a long alert at every try.
            service.overflow_mode = apprise.OverflowMode.SPLIT
        self._apprise = apprise.Apprise(service)
        self.name = f"{str(service.service_name)[:50]} {hashlib.sha256(url.encode()).hexdigest()[:8]}"

    def send(self, alert: Alert) -> bool:
        """True once the service has taken the alert."""
        severity = Severity(alert.severity)
        result = self._apprise.notify(
            title=f"{severity.label}: {alert.title}",
            body="\n\n".join(filter(None, (alert.body, alert.link))) or alert.title,
            notify_type=_NOTIFY_TYPES[severity],
            body_format="text",
            timeout=SEND_TIMEOUT,
        )
        return bool(result)


def configured_channels() -> list[AlertChannel]:
    """A channel for each of ALERT_URLS. One that cannot work is refused at start, not when it is needed."""
    channels = {}
    for position, url in enumerate(settings.ALERT_URLS, 1):
        try:
            channels[url] = AlertChannel(url)
        except ValueError as error:
            raise ImproperlyConfigured(f"ALERT_URLS, entry {position}: {error}") from None
    return list(channels.values())


LONGEST_WAIT = 300
_BATCH = 1_000
_MOST_URGENT_FIRST = Case(
    When(alert__severity=Severity.CRITICAL, then=0), When(alert__severity=Severity.WARNING, then=1), default=2
)


def retry_wait(attempts: int) -> timedelta:
    return timedelta(seconds=backoff(attempts, first=1, longest=LONGEST_WAIT))


class AlertSender:
    """Empties the outbox. Call `send_due` in a loop. Several may run at once, given the same ALERT_URLS."""

    def __init__(self) -> None:
        self.channels = configured_channels()
        self._queues = [_ChannelQueue(channel) for channel in self.channels]
        self._threads: dict[str, Thread] = {}
        self._has_started = False
        has_sender.set()

    def send_due(self) -> None:
        """Set each idle channel to work on what is due, in its own thread, and return at once."""
        try:
            if not self._has_started:
                self._reroute_stranded()
                self._has_started = True
            store_the_unstored()
            self._route()
            busy = [
                queue for queue in self._queues if queue.due.filter(leased_until__lte=time.time()).exists()
            ]
            can_write = True
        except DatabaseError:
            # A connection that has broken is opened again at the next query.
            connection.close_if_unusable_or_obsolete()
            busy, can_write = self._queues, False
        for queue in busy:
            thread = self._threads.get(name := queue.channel.name)
            if not (thread and thread.is_alive()):
                self._threads[name] = Thread(target=queue.drain, args=[can_write], daemon=True)
                self._threads[name].start()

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
        stranded = AlertDelivery.objects.of_alerts().unfinished().exclude(channel__in=names)
        with transaction.atomic():
            Alert.objects.filter(id__in=stranded.values("alert")).update(routed=False)
            stranded.delete()


def _identity(alert: Alert) -> tuple[datetime, str]:
    """One that is not stored has no id. A key can pass to a later reminder, and many can share a time."""
    return alert.raised_at, alert.key


class _ChannelQueue:
    """Sends what is due to one channel, in one thread at a time."""

    def __init__(self, channel: AlertChannel) -> None:
        self.channel, self._digester = channel, Digester()
        # The alerts that have arrived, where the database does not say so yet.
        self._unnoted: set[tuple[datetime, str]] = set()
        self._failures, self._retry_at = 0, 0.0

    @property
    def due(self) -> QuerySet[AlertDelivery]:
        return AlertDelivery.objects.filter(
            channel=self.channel.name, sent_at=None, due_at__lte=timezone.now()
        )

    def drain(self, can_write: bool) -> None:
        try:
            if can_write:
                with suppress(DatabaseError):
                    while self._send_next():
                        pass
                    return
            self._send_without_writing()
        except Exception:
            logger.exception("Sending alerts to %s stopped, and will start again.", self.channel.name)
        finally:
            connection.close()

    def _send(self, alerts: list[Alert]) -> bool:
        if has_arrived := self.channel.send(as_one(alerts)):
            self._digester.note_sent(alerts)
            self._unnoted.update(map(_identity, alerts))
        return has_arrived

    def _note_arrivals(self) -> None:
        """Whoever holds their leases by now, since the alerts have arrived."""
        for times in chunks({raised_at for raised_at, _ in self._unnoted}):
            ours = AlertDelivery.objects.filter(channel=self.channel.name, alert__raised_at__in=times)
            rows = ours.values_list("id", "alert__raised_at", "alert__key")
            arrived = {id: (at, key) for id, at, key in rows if (at, key) in self._unnoted}
            AlertDelivery.objects.filter(id__in=arrived).update(
                attempts=F("attempts") + 1, sent_at=timezone.now()
            )
            self._unnoted.difference_update(arrived.values())

    def _send_next(self) -> bool:
        """False if nothing is left to do for now."""
        self._note_arrivals()
        # Breaches are picked out by the database too, so that none is beyond the batch.
        due = self.due.select_related("alert").order_by(_MOST_URGENT_FIRST, "id")
        deliveries = [*due.filter(alert__body__startswith=BREACH)[:_BATCH], *due[:_BATCH]]
        alerts = {each.alert_id: each.alert for each in deliveries if each.alert}
        message = self._digester.next_message(sorted(alerts.values(), key=lambda alert: alert.id))
        if not message:
            until = timezone.now() + timedelta(seconds=self._digester.seconds_to_wait)
            return bool(self.due.filter(alert__in=alerts).update(due_at=until))
        # The lease on a message's first alert stands for them all.
        with claim(self.due.filter(alert=message[0])) as first:
            if first is None:
                return False
            if self._send(message):
                self._note_arrivals()
                return True
            attempts = first.attempts + 1
            due_at = timezone.now() + retry_wait(attempts)
            self.due.filter(alert__in=message).update(attempts=attempts, due_at=due_at)
            logger.warning("%s did not take alert %d at try %d.", self.channel.name, first.alert_id, attempts)
            return True

    def _send_without_writing(self) -> None:
        """With no lease and no note. Those that were stored before the writes began to fail go too."""
        while time.monotonic() >= self._retry_at:
            waiting = UNSTORED.copy()
            with suppress(DatabaseError):
                unsent = AlertDelivery.objects.filter(channel=self.channel.name, sent_at=None).values("alert")
                for stored in (Alert.objects.filter(id__in=unsent), Alert.objects.filter(routed=False)):
                    waiting |= {alert.key: alert for alert in stored}
            message = self._digester.next_message(
                [it for it in waiting.values() if _identity(it) not in self._unnoted]
            )
            if message and self._send(message):
                self._failures = 0
            else:
                self._failures += bool(message)
                wait = retry_wait(self._failures).total_seconds() if message else 0
                self._retry_at = time.monotonic() + wait
                return


HEARTBEAT_INTERVAL = 60


def ping() -> bool:
    """Fetch HEARTBEAT_URL once. True if the monitor took it."""
    try:
        httpx.get(settings.HEARTBEAT_URL, timeout=10, follow_redirects=True).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        # The error's own text holds the URL, which is a secret.
        logger.warning("The heartbeat was not taken: %s.", type(error).__name__)
        return False
    return True


class Heartbeat:
    """Pings an outside monitor to show that the portal is alive.

    Call `beat` whenever all is well. It pings at most once a minute, and never blocks.
    """

    def __init__(self) -> None:
        self._next_at = time.monotonic()

    def beat(self) -> None:
        if settings.HEARTBEAT_URL and time.monotonic() >= self._next_at:
            self._next_at = time.monotonic() + HEARTBEAT_INTERVAL
            Thread(target=ping, daemon=True).start()
