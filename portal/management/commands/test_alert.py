from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from governance.alerts.delivery import configured_channels
from governance.models.alerts import Alert, Severity
from portal.management.base import BadInput, NegativeResult, PortalCommand


class Command(PortalCommand):
    help = "Send a test alert to each of ALERT_URLS, and say which took it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--severity", choices=Severity.values, default=Severity.INFO, help="to try what wakes you"
        )
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            channels = configured_channels()
        except ImproperlyConfigured as error:
            raise BadInput(str(error)) from None
        if not channels:
            raise BadInput("ALERT_URLS is not set, so alerts are only stored and logged.")
        alert = Alert(
            severity=options["severity"],
            title="Test alert",
            body="This is a test. Alerts from this portal reach you here.",
            link=settings.PORTAL_URL,
        )
        with ThreadPoolExecutor(len(channels)) as pool:
            taken = list(pool.map(lambda channel: channel.send(alert), channels))
        results = [{"channel": to.name, "sent": sent} for to, sent in zip(channels, taken, strict=True)]
        self.report(
            results, *(f"{each['channel']}: {'sent' if each['sent'] else 'NOT sent'}" for each in results)
        )
        if not all(taken):
            raise NegativeResult(
                "Not every channel took the alert. Check its URL, and that it can be reached."
            )
