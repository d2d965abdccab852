"""Tells the operator that Redis is down. A worker cannot: with no broker, nothing wakes it."""

from django.utils import timezone

from governance.alerts import Severity, raise_alert
from portal.runtime.doctor import services
from portal.runtime.doctor.findings import Level


class RedisWatch:
    def __init__(self) -> None:
        self._failed_before = False

    def step(self) -> None:
        down = [each for each in (services.cache(), services.broker()) if each.level is Level.PROBLEM]
        # A restart that is over by the next look needs nobody.
        if down and self._failed_before:
            raise_alert(
                f"redis:{timezone.now():%F %H}",
                Severity.CRITICAL,
                "Decisions are waiting for Redis",
                f"Redis cannot be reached. {' '.join(each.fix for each in down)} Pages and vetoes still work,"
                " and decisions resume by themselves when it is back.",
                "/status/",
            )
        self._failed_before = bool(down)
