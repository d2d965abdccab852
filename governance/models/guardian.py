"""What the guardian's desk remembers. A change is named by its mark, so a reorg cannot swap it for another."""

from django.db import models
from django.utils import timezone

from governance.models.fields import Uint256Field, address_field
from governance.models.sets import ContractSet


class Vigil(models.Model):
    """When the desk began to watch a set. What happened before that is history, and raises no alert."""

    contract_set = models.OneToOneField(ContractSet, models.PROTECT, primary_key=True)
    first_block = models.BigIntegerField()
    # Chain times: that block's, and one up to which everything has been reported.
    began_at = models.BigIntegerField()
    reported_until = models.BigIntegerField()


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
