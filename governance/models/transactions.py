"""The transactions that the brain sends. No reorg or rebuild touches these."""

from django.db import models
from django.utils import timezone

from governance.chain.signing import RawCall
from governance.models.fields import Uint256Field, address_field, hash_field


class Progress(models.TextChoices):
    WANTED = "wanted"
    SIGNED = "signed"
    MINED = "mined"
    FAILED = "failed", "Refused or reverted"
    OBSOLETE = "obsolete"


IN_FLIGHT = (Progress.WANTED, Progress.SIGNED)


class Transaction(models.Model):
    """A call that one of our keys wants to make, and what became of it."""

    sender = address_field()
    about = models.CharField(max_length=80, help_text="The job to wake when it is over.")
    account = address_field(blank=True, default="", help_text="Whose turn it takes, as its job's does.")
    purpose = hash_field(help_text="The same for every try at the same call.")
    attempt = models.PositiveIntegerField(null=True, help_text="How many tries at that call came before it.")
    to = address_field()
    data = models.BinaryField()
    function = models.CharField(max_length=32)
    # What the chain must still say at each broadcast, and the last chain time for one.
    conditions = models.JSONField(default=list)
    not_after = models.BigIntegerField()
    # For a `record` about a task: the call that applies the decision, to be sent once that has a number.
    then = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    progress = models.CharField(max_length=8, choices=Progress, default=Progress.WANTED)
    changed_at = models.DateTimeField(default=timezone.now)
    # The contract's error, and the cause in words.
    error = models.CharField(max_length=32, blank=True)
    cause = models.TextField(blank=True)
    decision_number = models.BigIntegerField(null=True, help_text="From the receipt of a `record`.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["purpose", "attempt"], name="attempt_once")]
        indexes = [
            models.Index(fields=["about"], name="transaction_about"),
            models.Index(fields=["progress", "sender"], name="transaction_progress"),
        ]

    def __str__(self) -> str:
        return f"{self.function} for {self.about}: {self.progress}"

    @property
    def call(self) -> RawCall:
        return RawCall(self.to, bytes(self.data))


class Broadcast(models.Model):
    """Signed bytes, stored before they are sent. A nonce has several when one replaces another."""

    transaction = models.ForeignKey(Transaction, models.CASCADE, related_name="broadcasts")
    sender = address_field()
    nonce = models.BigIntegerField()
    replaces = models.IntegerField(default=0, help_text="How many came before it at this nonce.")
    # A self-transfer that only uses up the nonce of a transaction that must no longer be mined.
    filler = models.BooleanField(default=False)
    gas = models.BigIntegerField()
    gas_price = Uint256Field()
    raw = models.BinaryField()
    hash = hash_field()
    sent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sender", "nonce", "replaces"], name="nonce_once")]
        indexes = [models.Index(fields=["hash"], name="broadcast_hash")]

    def __str__(self) -> str:
        return self.hash
