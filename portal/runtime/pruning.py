"""Deleting what would only grow, and that nobody needs any more. `follow` does it every hour.

Records, results, events and what each answer cost are history, and stay. Old notifications are deleted in
`governance/notifications/sending.py`.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from decisions.batches import chunks
from governance.models import Alert, AlertDelivery, Broadcast, Job, Transaction
from governance.models.transactions import IN_FLIGHT
from portal.accounts.models import User

KEPT_FOR = timedelta(days=30)
# Seconds between two batches, which leave SQLite's one writer to others.
PAUSE = 0.1


def prune() -> None:
    now = timezone.now()
    _delete(Session.objects.filter(expire_date__lt=now))
    _prune_wallets(now - timedelta(seconds=settings.SESSION_COOKIE_AGE) - KEPT_FOR)
    _prune_alerts(now - KEPT_FOR)
    _prune_transactions(now - KEPT_FOR)
    _prune_drafts(now - timedelta(days=1))


def _batches(rows: QuerySet[Any], field: str = "pk") -> Iterator[QuerySet[Any]]:
    """The table's rows that share their `field` with one of these, in parts."""
    for values in chunks(list(rows.values_list(field, flat=True).distinct()), 500):
        yield rows.model.objects.filter(**{f"{field}__in": values})
        time.sleep(PAUSE)


def _delete(rows: QuerySet[Any]) -> None:
    for batch in _batches(rows):
        (batch & rows).delete()


def _prune_wallets(before: datetime) -> None:
    """A wallet's row holds only its address, and signing in makes it again. One that is barred stays."""
    ordinary = User.objects.filter(address__isnull=False, is_active=True, is_staff=False, apitoken=None)
    _delete(ordinary.filter(last_login__lt=before))


def _prune_alerts(before: datetime) -> None:
    """An alert that has been sent everywhere keeps its key and title, so that it is never raised again."""
    unsent = AlertDelivery.objects.filter(alert=OuterRef("pk"), sent_at=None)
    old = Alert.objects.filter(~Exists(unsent), routed=True, raised_at__lt=before)
    _delete(AlertDelivery.objects.filter(alert__in=old))
    for batch in _batches(old.exclude(body="")):
        batch.update(body="", link="")


def _prune_transactions(before: datetime) -> None:
    """Forget the calls that are long over.

    A decision's broadcasts keep their hashes, by which `provenance` tells it from a forgery. A key's last
    broadcast stays whole, since its nonce guards against a node that lags.
    """
    last_nonces = Broadcast.objects.values_list("sender").annotate(Max("nonce"))
    in_use = Q(progress__in=IN_FLIGHT) | Q(changed_at__gte=before) | Q(about__in=Job.objects.values("about"))
    for sender, nonce in last_nonces:
        in_use |= Q(id__in=Broadcast.objects.filter(sender=sender, nonce=nonce).values("transaction"))
    # The tries at one call go together, because the next one takes its number from their count.
    siblings = Transaction.objects.filter(in_use, purpose=OuterRef("purpose"))
    over = Transaction.objects.filter(~Exists(siblings), changed_at__lt=before).exclude(data=b"")
    for tries in _batches(over, "purpose"):
        with transaction.atomic():
            tries.exclude(function="record").only("id").delete()
            Broadcast.objects.filter(transaction__in=tries).update(raw=b"")
            tries.update(data=b"", conditions=[])


def _prune_drafts(before: datetime) -> None:
    """Messages that a process was writing to the file broker when it was killed."""
    for draft in Path(settings.BROKER_DIR).glob("*/*.draft"):
        with suppress(FileNotFoundError):
            if draft.stat().st_mtime < before.timestamp():
                draft.unlink()
