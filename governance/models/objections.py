"""Signed objections to a proposal or a queued change. They exist only here, so they outlast the mirror."""

from typing import Self

from django.db import models

from governance.models.changes import Change
from governance.models.fields import Uint256Field, address_field
from governance.models.proposals import Proposal

BY_STAKE = ("-stake", "id")


def objection_key(row: Proposal | Change) -> str:
    """A change shares its proposal's objections. With the call's hash in it, no reorg moves them."""
    if isinstance(row, Change) and row.proposal_id:
        return f"{Proposal.KIND}:{row.proposal_id}/{row.subject}"
    return f"{row.about}/{row.subject}"


class ObjectionQuerySet(models.QuerySet["Objection"]):
    def to(self, row: Proposal | Change) -> Self:
        return self.filter(key=objection_key(row))

    def standing(self) -> Self:
        return self.filter(withdrawn=False)


class Objection(models.Model):
    """One account's objection. A withdrawn one is kept, so that nobody can send its signature again."""

    key = models.CharField(max_length=100, help_text="As made by `objection_key`.")
    signer = address_field()
    reason = models.TextField()
    message = models.TextField(help_text="What was signed.")
    signature = models.TextField()
    signed_at = models.BigIntegerField(help_text="Chain time.")
    withdrawn = models.BooleanField(default=False)
    hidden_because = models.TextField(blank=True, help_text="Why staff hid its reason. Everyone sees this.")
    announced = models.BooleanField(default=False, help_text="Whether a digest has dealt with it.")
    # The signer's stake and history. They are read again for as long as the call may still run.
    stake = Uint256Field(default=0, help_text="BRAIN that it holds or has staked.")
    tasks_posted = models.IntegerField(default=0)
    tasks_accepted = models.IntegerField(default=0)
    tasks_refunded = models.IntegerField(default=0)
    proposals = models.IntegerField(default=0)
    read_again_at = models.BigIntegerField(null=True, help_text="By the plain clock. Null for never.")

    objects = ObjectionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key", "signer"], condition=models.Q(withdrawn=False), name="one_objection_a_signer"
            )
        ]
        indexes = [
            models.Index(fields=["key", *BY_STAKE], name="objection_stake"),
            models.Index(fields=["key", "signer"], name="objection_signer"),
            models.Index(fields=["read_again_at"], name="objection_due"),
            models.Index(fields=["id"], condition=models.Q(announced=False), name="objection_unannounced"),
        ]

    def __str__(self) -> str:
        return f"Objection {self.id}"

    @property
    def has_used_the_market(self) -> bool:
        return any((self.tasks_posted, self.tasks_accepted, self.tasks_refunded, self.proposals))
