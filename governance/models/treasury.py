"""Each contract set's treasury: the USDG that has entered and left its executor, from the token's logs."""

from django.db import models

from governance.chain.units import DAY, moment
from governance.models.changes import Change
from governance.models.events import block_of
from governance.models.fields import LOOSE, SignedAmountField, Uint256Field, address_field, hash_field
from governance.models.indexes import combinations
from governance.models.sets import NUMBER_BITS, Numbered, NumberedQuerySet
from governance.models.tasks import Task


class EntryKind(models.TextChoices):
    DEPOSIT = "deposit"
    FEE = "fee"
    BOUNTY = "bounty", "House bounty"
    REFUND = "refund"
    BOND = "bond", "Forfeited bond"
    CLAIM = "claim", "Late payment"
    TRANSFER = "transfer"
    OTHER = "other"


class TreasuryEntry(Numbered):
    """One transfer of USDG to or from a set's treasury, numbered in the chain's order."""

    KIND = "entry"
    INDEX_PREFIXES = combinations(kind=EntryKind.values)

    block_hash = hash_field()
    transaction_hash = hash_field()
    timestamp = models.BigIntegerField()
    counterparty = address_field()
    amount = SignedAmountField(help_text="Negative when it left the treasury.")
    # The rest follows from the entries before it, and from the events of its transaction.
    balance = SignedAmountField(default=0)
    kind = models.CharField(max_length=8, choices=EntryKind)
    task = models.ForeignKey(Task, null=True, related_name="+", **LOOSE)
    change = models.ForeignKey(Change, null=True, related_name="+", **LOOSE)

    class Meta:
        verbose_name_plural = "treasury entries"
        indexes = [models.Index(fields=["kind", "id"], name="treasury_kind")]

    @property
    def block(self) -> int:
        return block_of(self.first_event)


class TreasuryDay(models.Model):
    """The sum of a treasury's entries of each kind on one day, so that no page adds up every entry."""

    id = models.BigIntegerField(primary_key=True, help_text="Its set, then its days since 1970 in UTC.")
    amounts = models.JSONField(default=dict)

    objects = NumberedQuerySet.as_manager()

    def __str__(self) -> str:
        return f"The treasury's day from {moment(self.starts_at)}"

    @property
    def starts_at(self) -> int:
        return self.id % (1 << NUMBER_BITS) * DAY


class TreasuryCursor(models.Model):
    """How far a treasury's transfers have been read, and what the token said that it held by then."""

    set_number = models.PositiveSmallIntegerField(primary_key=True)
    # Raised by each write, with a conditional UPDATE, so that no read outlasts a step back of the mirror.
    version = models.BigIntegerField(default=0)
    block = models.BigIntegerField(default=-1)
    token_balance = Uint256Field(  # type: ignore[misc]
        null=True, help_text="Null until the transfers are read up to the mirror."
    )
    # The entries differ from that balance, and reading every log again did not mend it.
    is_unexplained = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Treasury {self.set_number} at block {self.block:,}"

    @classmethod
    def of(cls, set_number: int) -> "TreasuryCursor":
        return cls.objects.filter(pk=set_number).first() or cls(set_number)
