"""One place that alerts go to, reached through Apprise."""

import hashlib
import logging

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from governance.models.alerts import Alert, Severity

SEND_TIMEOUT = 45

_NOTIFY_TYPES = {Severity.INFO: "info", Severity.WARNING: "warning", Severity.CRITICAL: "failure"}

# Apprise's own messages quote parts of the URL, which is a secret.
logging.getLogger("apprise").disabled = True


class Channel:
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


def configured_channels() -> list[Channel]:
    """A channel for each of ALERT_URLS. One that cannot work is refused at start, not when it is needed."""
    channels = {}
    for position, url in enumerate(settings.ALERT_URLS, 1):
        try:
            channels[url] = Channel(url)
        except ValueError as error:
            raise ImproperlyConfigured(f"ALERT_URLS, entry {position}: {error}") from None
    return list(channels.values())
