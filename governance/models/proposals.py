"""Proposals of a change, and applications to work, which are proposals too."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from django.db import models

from decisions.documents.proposal import ApplicationText, ProposalText
from governance.models.events import Event
from governance.models.fields import Uint256Field, address_field, hash_field
from governance.models.indexes import combinations
from governance.models.sets import Numbered, NumberedQuerySet

if TYPE_CHECKING:
    from governance.models.decisions import Decision


class Bond(models.IntegerChoices):
    OPEN = 1
    RETURNED = 2
    BURNED = 3


class ProposalQuerySet(NumberedQuerySet["Proposal"]):
    def open(self) -> Self:
        """The proposals whose bond is still held."""
        return self.filter(state=Bond.OPEN)


class Proposal(Numbered):
    """A bonded proposal. `decisions` holds those recorded on its call while it was open, and in time."""

    KIND = "proposal"
    INDEX_PREFIXES = combinations(state=Bond.values, expired=(False, True), is_application=(False, True))

    proposer = address_field()
    target = address_field()
    data = models.BinaryField()
    subject = hash_field()
    is_application = models.BooleanField()
    title = models.TextField(blank=True, help_text="The proposer's own title, or the applicant's name.")
    bond = Uint256Field()
    threshold_bps = models.IntegerField()
    created_at = models.BigIntegerField()
    deadline = Uint256Field()
    state = models.SmallIntegerField(choices=Bond, default=Bond.OPEN)
    expired = models.BooleanField(default=False, help_text="Its bond came back because nothing was decided.")
    dismissed = models.BooleanField(default=False, help_text="It expired early, as it could not be asked.")
    closed_event = models.BigIntegerField(null=True)
    closed_at = models.BigIntegerField(null=True)

    objects = ProposalQuerySet.as_manager()  # type: ignore[misc]  # The stubs take it for an instance variable.

    class Meta:
        indexes = [
            models.Index(fields=["state", "expired", "is_application", "id"], name="proposal_state"),
            models.Index(
                fields=["proposer", "state", "expired", "is_application", "id"], name="proposal_proposer"
            ),
            models.Index(fields=["subject"], name="proposal_subject"),
        ]

    def __str__(self) -> str:
        return f"{'Application' if self.is_application else 'Proposal'} {self.number}"

    @property
    def path_in_set(self) -> str:
        return f"/{'applications' if self.is_application else 'proposals'}/{self.number}/"

    @property
    def standing_decision(self) -> "Decision | None":
        """The decision that its bond would be settled on: the latest, unless that is void."""
        latest = self.decisions.order_by("id").last()
        return None if latest is None or latest.is_void else latest

    @cached_property
    def uri(self) -> str:
        return Event.objects.get(id=self.first_event).text("uri")

    @cached_property
    def text(self) -> ProposalText:
        return ProposalText.from_uri(self.uri)

    @cached_property
    def application(self) -> ApplicationText:
        return ApplicationText.from_uri(self.uri)
