"""Sending alerts to the channels of ALERT_URLS, and the heartbeat that shows that the portal is alive.

An alert arrives at least once: a crash between sending it and noting that repeats it. Delivery runs in
threads of `follow`, so it needs no Celery.
"""

import hashlib
import logging
import time
from datetime import timedelta
from threading import Thread

import httpx
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from django.db.models import Case, QuerySet, When
from django.utils import timezone

from decisions.backoff import backoff
from governance.models.alerts import Alert, AlertDelivery, Severity
from governance.scheduling.leases import claim, release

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
_BATCH = 500
_MOST_URGENT_FIRST = Case(
    When(alert__severity=Severity.CRITICAL, then=0), When(alert__severity=Severity.WARNING, then=1), default=2
)


def retry_wait(attempts: int) -> timedelta:
    return timedelta(seconds=backoff(attempts, first=1, longest=LONGEST_WAIT))


class AlertSender:
    """Empties the outbox. Call `send_due` in a loop. Several may run at once, given the same ALERT_URLS."""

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
            if (
                not (thread and thread.is_alive())
                and _due(channel).filter(leased_until__lte=time.time()).exists()
            ):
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
        stranded = AlertDelivery.objects.of_alerts().unfinished().exclude(channel__in=names)
        with transaction.atomic():
            Alert.objects.filter(id__in=stranded.values("alert")).update(routed=False)
            stranded.delete()


def _due(channel: AlertChannel) -> QuerySet[AlertDelivery]:
    return AlertDelivery.objects.filter(channel=channel.name, sent_at=None, due_at__lte=timezone.now())


def _drain(channel: AlertChannel) -> None:
    try:
        while _send_next(channel):
            pass
    except Exception:
        logger.exception("Sending alerts to %s stopped, and will start again.", channel.name)
    finally:
        connection.close()


def _send_next(channel: AlertChannel) -> bool:
    """False if nothing is due."""
    with claim(_due(channel).select_related("alert").order_by(_MOST_URGENT_FIRST, "id")) as delivery:
        if delivery is None or delivery.alert is None:
            return False
        attempts = delivery.attempts + 1
        if channel.send(delivery.alert):
            # Noted even if the lease was lost meanwhile, since the alert has arrived.
            AlertDelivery.objects.filter(id=delivery.id).update(attempts=attempts, sent_at=timezone.now())
        else:
            release(delivery, attempts=attempts, due_at=timezone.now() + retry_wait(attempts))
            logger.warning("%s did not take alert %d at try %d.", channel.name, delivery.alert_id, attempts)
        return True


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
