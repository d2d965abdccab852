"""What a set's contracts keep for later: payments that the token refused, and texts of the constitution."""

from functools import cached_property

from django.db import models

from governance.chain.abi import BOARD
from governance.chain.calls import Call
from governance.chain.units import brain, usdg
from governance.models.events import Event
from governance.models.fields import Uint256Field, address_field, hash_field
from governance.models.sets import InSet


class Claim(InSet, models.Model):
    """What one contract owes one account: USDG on the board, and BRAIN on the others. 0 once claimed."""

    id = models.CharField(max_length=70, primary_key=True)
    set_number = models.PositiveSmallIntegerField()
    contract = models.CharField(max_length=20)
    account = address_field()
    amount = Uint256Field(default=0)

    class Meta:
        indexes = [models.Index(fields=["account"], name="claim_account")]

    def __str__(self) -> str:
        return f"{self.amount:,} owed to {self.account} by {self.contract}"

    def get_absolute_url(self) -> str:
        in_set = "" if self.in_active_set else f"/sets/{self.contracts.board.address}"
        return f"{in_set}/actions/claim/?account={self.account}"

    @property
    def in_words(self) -> str:
        return (usdg if self.contract == BOARD else brain)(self.amount)

    @property
    def call(self) -> Call:
        """Anyone may send it."""
        return self.contracts.contract(self.contract).call("claim", self.account)


class ConstitutionText(InSet, models.Model):
    """A text that was published on the executor. Anyone can publish one, so it need not be valid."""

    id = models.CharField(max_length=60, primary_key=True)
    set_number = models.PositiveSmallIntegerField()
    hash = hash_field()
    first_event = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["hash"], name="constitution_text_hash")]

    def __str__(self) -> str:
        return f"Text {self.hash}"

    @cached_property
    def text(self) -> str:
        return Event.objects.get(id=self.first_event).text("text")
