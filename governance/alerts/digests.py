"""Which alerts go next to a channel, so that a flood of changes buries nothing and delays no breach."""

import time
from collections import Counter, deque
from collections.abc import Sequence

from django.conf import settings

from governance.models.alerts import Alert, Severity

# A channel gets this many alerts about changes one by one in `PERIOD` seconds, and the rest as a digest.
ONE_BY_ONE, PERIOD = 20, 60
LISTED = 20
_MOST_SEVERE_FIRST = [Severity.CRITICAL, Severity.WARNING, Severity.INFO]


class Digester:
    """One channel's allowance of alerts about changes. Breaches and all other alerts never wait for it."""

    def __init__(self) -> None:
        self._sent_at: deque[float] = deque(maxlen=ONE_BY_ONE)

    @property
    def seconds_to_wait(self) -> float:
        if len(self._sent_at) < ONE_BY_ONE:
            return 0
        return max(self._sent_at[0] + PERIOD - time.monotonic(), 0)

    def next_message(self, due: Sequence[Alert]) -> list[Alert]:
        """The alerts that go next, as one message. `due` is oldest first. Empty if all must wait."""
        ranked = sorted(due, key=lambda alert: _MOST_SEVERE_FIRST.index(Severity(alert.severity)))
        if breaches := [alert for alert in ranked if alert.is_breach]:
            return breaches if len(breaches) > ONE_BY_ONE else breaches[:1]
        if self.seconds_to_wait:
            ranked = [alert for alert in ranked if not alert.is_about_a_change]
        changes = [alert for alert in ranked if alert.is_about_a_change]
        return changes if len(changes) > ONE_BY_ONE and changes[0] is ranked[0] else ranked[:1]

    def note_sent(self, alerts: Sequence[Alert]) -> None:
        self._sent_at.extend(time.monotonic() for alert in alerts if alert.is_about_a_change)


def as_one(alerts: Sequence[Alert]) -> Alert:
    """A lone alert as it is, or a digest that is never stored. The most urgent comes first."""
    first, *rest = alerts
    if not rest:
        return first
    counts = Counter(alert.severity for alert in alerts)
    lines = [f"{Severity(alert.severity).label}: {alert.title}" for alert in alerts[:LISTED]]
    if unlisted := len(alerts[LISTED:]):
        lines.append(f"And {unlisted:,} more. The desk has every change that can still run.")
    tally = ", ".join(f"{count:,} {severity}" for severity, count in counts.items())
    subject = "breaches of the constitution" if first.is_breach else f"changes ({tally})"
    return Alert(
        severity=first.severity,
        title=f"{len(alerts):,} alerts about {subject}",
        body="\n\n".join(("\n".join(lines), f"The first in full:\n{first.body}")),
        link=f"{settings.PORTAL_URL}/guardian/",
    )
