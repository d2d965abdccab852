"""What the desk remembers. It names a change by its mark, which a reorg cannot give to another."""

from django.db import models
from django.utils import timezone

from governance.models.events import Event
from governance.models.fields import Uint256Field, address_field
from governance.models.sets import ContractSet


class Vigil(models.Model):
    """When the desk began to watch a set. What happened before that is history, and raises no alert."""

    contract_set = models.OneToOneField(ContractSet, models.PROTECT, primary_key=True)
    # The chain's head then, and its time.
    first_block = models.BigIntegerField()
    first_block_at = models.BigIntegerField()
    # Chain times. On an idle chain the head can be far older than `began_at`.
    began_at = models.BigIntegerField()
    reported_until = models.BigIntegerField()

    def is_history(self, event: Event) -> bool:
        """Both count: blocks can share a second, and a reorg can put something new at an old height."""
        return event.block <= self.first_block and event.timestamp <= self.first_block_at


class Acceptance(models.Model):
    """The guardian has read a change and lets it run, which ends its reminders."""

    # The change's mark, and when it was last released: a release needs a new acceptance.
    turn = models.TextField(primary_key=True)
    by = address_field()
    at = models.DateTimeField(default=timezone.now)


class Simulation(models.Model):
    """The latest trial of a queued change. Pages read it here, and so never wait for the node."""

    mark = models.TextField(primary_key=True)
    refusal = models.TextField(blank=True, help_text="Why it would revert. Empty if it would run.")
    effects = models.JSONField(null=True, help_text="Sentences on what moves. Null if the node cannot tell.")
    at = models.DateTimeField(default=timezone.now)


class WatcherTransaction(models.Model):
    """Stored before it is sent. Each nonce has one row, so two processes send the same bytes."""

    sender = address_field()
    nonce = models.BigIntegerField()
    # Empty for the self-transfer that takes the place of a veto which is no longer wanted.
    mark = models.TextField(blank=True)
    gas_price = Uint256Field()
    raw = models.BinaryField()
    signed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sender", "nonce"], name="one_watcher_nonce")]
