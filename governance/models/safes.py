"""The Safes that hold the guardian's and the admin's seats, and their owners' signatures."""

from datetime import timedelta
from functools import cached_property
from typing import Self

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from governance.chain.safe import SafeMessage
from governance.models.fields import address_field, hash_field
from governance.models.sets import InSet

# How long an unsent transaction is listed: while it can be sent, and once the nonce has moved past it.
LISTED_FOR, LISTED_AFTER_NONCE = timedelta(days=30), timedelta(days=2)


class Safe(models.Model):
    """A Safe as the node last gave it. Pages read it here, and whatever grants a power asks the node."""

    address = address_field(primary_key=True)
    owners = models.JSONField()
    threshold = models.IntegerField()
    nonce = models.BigIntegerField()
    block = models.BigIntegerField(help_text="Where it was read.")

    def __str__(self) -> str:
        return f"{self.threshold}-of-{len(self.owners)} Safe"


class SigningState(models.TextChoices):
    SIGNING = "signing", "Needs signatures"
    READY = "ready", "Ready to send"
    SENT = "sent"
    SUPERSEDED = "superseded", "Must be signed again"
    OBSOLETE = "obsolete", "No longer applies"


class SafeTransactionQuerySet(models.QuerySet["SafeTransaction"]):
    def unsent(self) -> Self:
        """Those that can still be sent, and those that the nonce has passed and nothing has replaced."""
        now, same = timezone.now(), {name: OuterRef(name) for name in ("set_number", "action", "target")}
        rivals = self.model.objects.filter(safe=OuterRef("safe"), **same)
        replaced = Exists(rivals.filter(nonce__gt=OuterRef("nonce"))) | Exists(
            rivals.filter(nonce=OuterRef("nonce")).exclude(sent_in="")
        )
        can_be_sent = Q(nonce__gte=F("safe__nonce"), signed_at__gt=now - LISTED_FOR)
        wanted = can_be_sent | (Q(signed_at__gt=now - LISTED_AFTER_NONCE) & ~replaced)
        return self.filter(wanted, sent_in="").with_signatures().order_by("signed_at")

    def waiting(self) -> Self:
        """Those that someone has yet to sign or send."""
        return self.unsent().filter(refusal="")

    def with_signatures(self) -> Self:
        return self.select_related("safe").prefetch_related("signatures")


class SafeTransaction(InSet, models.Model):
    """One call for a Safe to make. It is stored with its first owner's signature, and not before."""

    hash = hash_field(primary_key=True, help_text="The Safe transaction hash.")
    safe = models.ForeignKey(Safe, models.PROTECT)
    nonce = models.BigIntegerField()
    to = address_field()
    data = models.BinaryField()
    # The wallet action that plans this call, and what was typed into it.
    set_number = models.PositiveSmallIntegerField()
    action = models.CharField(max_length=40)
    target = models.BigIntegerField(default=0, help_text="The change's number, for an action that has one.")
    typed = models.JSONField()
    label = models.TextField()
    is_public = models.BooleanField(help_text="Whether anyone may have its signatures, or only the owners.")
    signed_at = models.DateTimeField(default=timezone.now)
    sent_in = hash_field(blank=True, help_text="The chain's transaction that ran it.")
    refusal = models.TextField(blank=True, help_text="Why its call would now revert.")

    objects = SafeTransactionQuerySet.as_manager()

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return f"/guardian/signing/?transaction={self.hash}"

    @cached_property
    def message(self) -> SafeMessage:
        return SafeMessage(self.contracts.chain_id, self.safe_id, self.to, bytes(self.data), self.nonce)

    @cached_property
    def signed(self) -> dict[str, str]:
        """The signatures of those who are still owners, by owner."""
        return {it.owner: it.signature for it in self.signatures.all() if it.owner in self.safe.owners}

    @property
    def missing(self) -> int:
        return max(self.safe.threshold - len(self.signed), 0)

    @property
    def state(self) -> SigningState:
        if self.sent_in:
            return SigningState.SENT
        if self.refusal:
            return SigningState.OBSOLETE
        if self.nonce < self.safe.nonce:
            return SigningState.SUPERSEDED
        return SigningState.SIGNING if self.missing else SigningState.READY

    def signatures_for(self, viewer: str | None) -> dict[str, str] | None:
        """None unless this signed-in address may have them.

        A signature never expires, and whoever holds enough of them chooses when the call is made.
        """
        return self.signed if self.is_public or viewer in self.safe.owners else None


class SafeSignature(models.Model):
    transaction = models.ForeignKey(SafeTransaction, models.CASCADE, related_name="signatures")
    owner = address_field()
    signature = models.CharField(max_length=132)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["transaction", "owner"], name="one_safe_signature")]

    def __str__(self) -> str:
        return f"Signature of {self.owner}"
