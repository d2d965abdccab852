import logging

from django.conf import settings
from django.db import transaction

from decisions.text import reveal
from governance.models.alerts import Alert, Severity

logger = logging.getLogger(__name__)

_LOG_LEVELS = {
    Severity.INFO: logging.INFO,
    Severity.WARNING: logging.WARNING,
    Severity.CRITICAL: logging.ERROR,
}


def raise_alert(key: str, severity: Severity | str, title: str, body: str, link: str = "") -> bool:
    """Put an alert in the outbox, unless one with this key was ever raised. True if it is new.

    It commits or rolls back with the caller's transaction. Outside text in `title` or `body` must go
    through `quoted`. `link` is a full URL, or a path on this portal.
    """
    severity = Severity(severity)
    alert, is_new = Alert.objects.get_or_create(
        key=key,
        defaults={
            "severity": severity,
            "title": " ".join(reveal(title).split()),
            "body": reveal(body),
            "link": settings.PORTAL_URL + link if link.startswith("/") else link,
        },
    )
    if is_new:
        transaction.on_commit(lambda: logger.log(_LOG_LEVELS[severity], "%s\n%s", alert.title, alert.body))
    return is_new
