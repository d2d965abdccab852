"""Putting stored times right after a clock has gone back, so that no wait outlives a wrong clock."""

import time

from django.db.models import Model
from django.utils import timezone

from governance import models
from governance.models.advice import DeliveryBand
from governance.models.events import BEHIND_AFTER
from governance.models.jobs import Leased
from governance.scheduling.leases import LEASE_SECONDS

# In seconds. Clocks are adjusted by less than this all the time.
SLACK = 5

# The times that some wait is counted from, or ends at. Times that only say when a thing happened are left.
_Columns = dict[type[Model], tuple[str, ...]]
_DATETIMES: _Columns = {
    models.AlertDelivery: ("due_at",),
    models.Broadcast: ("sent_at",),
    models.Transaction: ("created_at", "changed_at"),
    models.WatcherTransaction: ("signed_at",),
    models.Alert: ("raised_at",),
}
_PLAIN_SECONDS: _Columns = {
    models.Checklist: ("due_at",),
    DeliveryBand: ("due_at",),
    models.Download: ("due_at",),
    models.FileRules: ("noted_at",),
    models.Objection: ("read_again_at",),
}
_CHAIN_SECONDS: _Columns = {
    models.Ask: ("charged_at",),
    models.GraderAttempt: ("asked_at",),
    models.Outage: ("started_at", "ended_at"),
    models.WatchStart: ("reported_until",),
}


class ClockWatch:
    """Call `step` every second. When our clock or the chain's goes back, all waiting work is due."""

    def __init__(self) -> None:
        # It may have gone back while nothing ran.
        self._plain, self._chain = float(models.Cursor.load().current_at), 0

    def step(self) -> None:
        plain, chain = time.time(), models.Cursor.load().now
        if plain < self._plain - SLACK or chain < self._chain - SLACK:
            _bring_back(int(plain), chain)
        self._plain, self._chain = plain, chain


def _bring_back(plain: int, chain: int) -> None:
    models.Cursor.objects.filter(current_at__gt=plain + SLACK).update(current_at=plain - BEHIND_AFTER)
    for columns, now in ((_DATETIMES, timezone.now()), (_PLAIN_SECONDS, plain), (_CHAIN_SECONDS, chain)):
        for model, names in columns.items():
            for name in names:
                model._default_manager.filter(**{f"{name}__gt": now}).update(**{name: now})
    for leased in Leased.__subclasses__():
        latest = plain + LEASE_SECONDS
        leased._default_manager.filter(leased_until__gt=latest).update(leased_until=latest)
    models.Job.objects.wake()
