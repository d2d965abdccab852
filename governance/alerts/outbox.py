"""Raising an alert, which stores it for `delivery.py` to send, and quoting other people's text in one."""

import logging
import re
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db import DatabaseError, connection, transaction

from decisions.batches import chunks
from decisions.text import reveal
from governance.models.alerts import Alert, Severity

logger = logging.getLogger(__name__)

_LOG_LEVELS = {
    Severity.INFO: logging.INFO,
    Severity.WARNING: logging.WARNING,
    Severity.CRITICAL: logging.ERROR,
}

UNSTORED: dict[str, Alert] = {}
"""By key, the alerts that the database would not take, as on a full disk. They are sent from here."""
has_sender = threading.Event()
"""Set in the process that sends alerts. In any other, nothing would read `UNSTORED`."""


def raise_alert(key: str, severity: Severity | str, title: str, body: str, link: str = "") -> bool:
    """Put an alert in the outbox, unless one with this key was ever raised. True if it is new.

    It commits or rolls back with the caller's transaction. Outside one, `follow` sends it even if it cannot
    be stored. Outside text in `title` or `body` must go through `quoted`. `link` is a full URL, or a path on
    this portal.
    """
    if key in UNSTORED:
        return False
    alert = Alert(
        key=key,
        severity=Severity(severity),
        title=" ".join(reveal(title).split()),
        body=reveal(body),
        link=settings.PORTAL_URL + link if link.startswith("/") else link,
    )
    log = partial(logger.log, _LOG_LEVELS[Severity(severity)], "%s\n%s", alert.title, alert.body)
    try:
        is_new = _store(alert)
    except DatabaseError:
        if connection.in_atomic_block or not has_sender.is_set():
            raise
        UNSTORED[key] = alert
        log()
        return True
    if is_new:
        transaction.on_commit(log)
    return is_new


def _store(alert: Alert) -> bool:
    fields = {name: getattr(alert, name) for name in ("severity", "title", "body", "link", "raised_at")}
    return Alert.objects.get_or_create(key=alert.key, defaults=fields)[1]


def store_the_unstored() -> None:
    """Raises `DatabaseError` while the database still takes no writes."""
    for key, alert in UNSTORED.copy().items():
        _store(alert)
        del UNSTORED[key]


def raised_among(keys: Collection[str]) -> set[str]:
    unstored = {key for key in keys if key in UNSTORED}
    return unstored.union(
        *(Alert.objects.filter(key__in=part).values_list("key", flat=True) for part in chunks(keys))
    )


def was_raised(prefix: str) -> bool:
    """Whether any alert's key starts with this."""
    return any(key.startswith(prefix) for key in UNSTORED.copy()) or Alert.objects.under(prefix).exists()


LONGEST_QUOTE = 200

# Each becomes its full-width twin, which reads the same and means nothing to any service.
_FULL_WIDTH = {ord(mark): ord(mark) + 0xFEE0 for mark in "@#<>&*_~`|[]{}\\/$^"}
_QUOTE_MARKS = dict.fromkeys(map(ord, '"\u201c\u201d\u201e\u201f'), "'")
# Services link `example.com`, `10.0.0.1` and `tel:1` by themselves, and draw `:name:` as a picture.
_LINKING_DOT = re.compile(r"[.\u3002\uff0e\uff61](?=[^\W\d]|-|\d+[^\W\d]*[.\u3002\uff0e\uff61]\w)")
_LINKING_COLON = re.compile(r":(?=\S)")


def quoted(text: str, limit: int = LONGEST_QUOTE) -> str:
    """Someone else's text, on one line in quotation marks, unable to mention, link or format anything."""
    line = " ".join(reveal(text).split())
    if len(line) > limit:
        line = line[: limit - 1] + "\u2026"
    line = _LINKING_COLON.sub(": ", _LINKING_DOT.sub("\xb7", line))
    return f"\u201c{line.translate(_FULL_WIDTH | _QUOTE_MARKS)}\u201d"


@dataclass(frozen=True)
class AlertText:
    severity: Severity
    title: str
    body: str
    link: str


@dataclass(frozen=True)
class DueAlert:
    """An alert that the present state calls for. It is raised unless it was before."""

    key: str
    # Called only for an alert that goes out, since a review costs far more than a key.
    write: Callable[[], AlertText]
    # It is due only once this other alert has been raised, and only while none of these has.
    after: str = ""
    unless: tuple[str, ...] = ()


def unraised(alerts: Sequence[DueAlert]) -> list[DueAlert]:
    keys = {key for alert in alerts for key in (alert.key, alert.after, *alert.unless)}
    raised = raised_among(keys)
    return [
        alert
        for alert in alerts
        if raised.isdisjoint((alert.key, *alert.unless)) and (not alert.after or alert.after in raised)
    ]


def raise_due(alerts: Sequence[DueAlert]) -> bool:
    """Raise those that are new. True if any was."""
    were_new = [_write_and_raise(alert) for alert in unraised(alerts)]
    return any(were_new)


def _write_and_raise(alert: DueAlert) -> bool:
    try:
        text = alert.write()
    except Exception:
        # Whatever trips the review must silence neither this alert nor those after it. It is tried again.
        title = "An alert could not be written"
        body = "Something happened on chain. Open the desk, and the log."
        if is_new := raise_alert(f"unwritten:{alert.key}", Severity.CRITICAL, title, body, "/guardian/"):
            logger.exception("The alert %s could not be written.", alert.key)
        return is_new
    return raise_alert(alert.key, text.severity, text.title, text.body, text.link)
