"""What the guardian's desk stores. A change is named by its fingerprint, which no reorg gives to another."""

from datetime import timedelta
from typing import Any

from django.db import models
from django.utils import timezone

from governance.models.events import BEHIND_AFTER, Event
from governance.models.fields import Uint256Field, address_field
from governance.models.sets import NUMBER_BITS, ContractSet
from governance.models.settings import Settings


class WatchStart(models.Model):
    """When this install began to watch a set. What happened before that is history, and raises no alert."""

    contract_set = models.OneToOneField(ContractSet, models.PROTECT, primary_key=True)
    # The chain's head then, and its time.
    first_block = models.BigIntegerField()
    first_block_at = models.BigIntegerField()
    # Chain times. On an idle chain the head can be far older than `began_at`.
    began_at = models.BigIntegerField()
    reported_until = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Set {self.pk}, watched from block {self.first_block:,}"

    def is_history(self, event: Event) -> bool:
        """Whether the event came before this install began to watch.

        Both count: blocks can share a second, and a reorg can put something new at an old height.
        """
        return event.block <= self.first_block and event.timestamp <= self.first_block_at


class Snapshot(models.Model):
    """One set's timelock as its getters gave it. It exists only while the mirror is behind.

    While it exists the desk, alerts and the watcher go by it. `guardian/snapshots.py` makes and ends it.
    """

    set_number = models.PositiveSmallIntegerField(primary_key=True)
    block = models.BigIntegerField()
    block_time = models.BigIntegerField()
    settings = models.JSONField(help_text="Keyed by getter name, as in `Settings.values`.")
    house_accounts = models.JSONField(default=list)
    is_complete = models.BooleanField(help_text="False while an old set's logs are searched for changes.")
    taken_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Set {self.set_number} at block {self.block:,}"

    @property
    def is_stale(self) -> bool:
        return abs(timezone.now() - self.taken_at) > timedelta(seconds=BEHIND_AFTER)


class SnapshotChange(models.Model):
    """A change in a snapshot. Read it as a `Change`, through `Change.find` or `models.changes`."""

    id = models.BigIntegerField(primary_key=True, help_text="As for `Change`.")
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="changes")
    target = address_field()
    data = models.BinaryField()
    eta = Uint256Field()
    executed = models.BooleanField()
    vetoed = models.BooleanField()
    veto_stands = models.BooleanField()
    live = models.JSONField(help_text="The worker or model that the call names, as in a review's `live`.")
    # The rest is carried from one snapshot to the next. Times are the chain's.
    was_pending = models.BooleanField(help_text="Whether it was ever seen pending, so that its end is news.")
    released_at = models.BigIntegerField(null=True)
    # When it was first seen, or seen to be released. Null if alerts had gone out about it before.
    noticed_at = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return f"Change {self.id % (1 << NUMBER_BITS)} in a snapshot"


UNSTORED_SNAPSHOTS: dict[int, tuple[Snapshot, list[SnapshotChange]]] = {}
"""By set, the snapshots that the database would not take, as on a full disk. Only `follow` has any."""


def current_snapshots() -> dict[int, Snapshot]:
    """By set. Empty while the mirror is level."""
    unstored = {number: snapshot for number, (snapshot, _) in UNSTORED_SNAPSHOTS.copy().items()}
    return Snapshot.objects.in_bulk() | unstored


def snapshot_rows(**equal: object) -> list[SnapshotChange]:
    """The current snapshots' changes whose fields have these values, each with its snapshot."""
    unstored = UNSTORED_SNAPSHOTS.copy()
    stored = SnapshotChange.objects.filter(**equal).exclude(snapshot__in=unstored).select_related("snapshot")
    rest = (row for _, rows in unstored.values() for row in rows)
    return [*stored, *(row for row in rest if all(getattr(row, name) == it for name, it in equal.items()))]


def current_settings(set_number: int) -> dict[str, Any]:
    """A set's settings and seats: the mirror's or, while that is behind, the snapshot's."""
    snapshot = current_snapshots().get(set_number)
    # The mirror's list of pauses is out of date then, and the `paused` getter allows for a lapse.
    return Settings.of(set_number) | (snapshot.settings | {"pauses": []} if snapshot else {})


class Acceptance(models.Model):
    """The guardian has read a change and lets it run, which ends its reminders."""

    # As made by `review_key`, so a release needs a new acceptance.
    key = models.TextField(primary_key=True)
    by = address_field()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Accepted by {self.by}"


def review_key(fingerprint: str, released_at: int | None) -> str:
    """The key of one review of a change.

    A change comes before the guardian when it is queued, and under a new key each time it is released.
    """
    return f"{fingerprint}:{released_at or 0}"


class Simulation(models.Model):
    """The latest trial of a queued change. Pages read it here, and so never wait for the node."""

    fingerprint = models.TextField(primary_key=True)
    refusal = models.TextField(blank=True, help_text="Why it would revert. Empty if it would run.")
    effects = models.JSONField(null=True, help_text="Sentences on what moves. Null if the node cannot tell.")
    at = models.DateTimeField(default=timezone.now)
    circumstances = models.TextField(blank=True, help_text="It is tried again only when these change.")

    def __str__(self) -> str:
        return self.refusal or "It would run."


class WatcherTransaction(models.Model):
    """An automatic veto, stored before it is sent. A nonce has one row, so processes send the same bytes."""

    sender = address_field()
    nonce = models.BigIntegerField()
    # Empty for the self-transfer that takes the place of a veto which is no longer wanted.
    fingerprint = models.TextField(blank=True)
    gas_price = Uint256Field()
    raw = models.BinaryField()
    signed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sender", "nonce"], name="one_watcher_nonce")]

    def __str__(self) -> str:
        return f"Nonce {self.nonce} of {self.sender}"
