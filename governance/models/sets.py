"""Contract sets, and the rows that belong to one."""

from functools import cached_property
from typing import Self, TypeVar, cast

from django.db import models

from governance.chain.network import Contracts, current_network
from governance.models.fields import Uint256Field, address_field

NUMBER_BITS = 40
Row = TypeVar("Row", bound=models.Model)


def row_id(set_number: int, number: int) -> int:
    """The key of a set's task, decision, proposal or change. Keys sort by set and then by number."""
    return set_number << NUMBER_BITS | number


class ContractSet(models.Model):
    """One deployment of the contracts, numbered from 1.

    The row ties that number to a chain and a board for good, since stored asks and results are keyed by it.
    """

    number = models.PositiveSmallIntegerField(primary_key=True)
    chain_id = Uint256Field()
    board = address_field()
    # Settings that the contracts started with and never announced in an event, by getter name.
    initial_settings = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"Contract set {self.number}"


class InSet:
    """Something that knows the number of its contract set."""

    set_number: int

    @cached_property
    def contracts(self) -> Contracts:
        return current_network().numbered(self.set_number)

    @property
    def in_active_set(self) -> bool:
        return self.set_number == len(current_network().sets)


class NumberedQuerySet(models.QuerySet[Row]):
    def in_set(self, set_number: int) -> Self:
        return self.filter(id__gt=row_id(set_number, 0), id__lt=row_id(set_number + 1, 0))

    def last_number(self, set_number: int) -> int:
        """The highest number in that set, or 0. Numbers have no gaps, so it is also the set's count."""
        last = self.in_set(set_number).values_list("id", flat=True).last()
        return last - row_id(set_number, 0) if last else 0


class Numbered(InSet, models.Model):
    """A mirror row for something that its contract numbers from 1."""

    id = models.BigIntegerField(primary_key=True)
    # The position of the event that made it.
    first_event = models.BigIntegerField()

    objects = NumberedQuerySet.as_manager()

    KIND = ""
    """Its word in `Event.about` and `Job.about`. With an `s`, its folder in URLs."""

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} {self.number}".capitalize()

    def get_absolute_url(self) -> str:
        return self.path_in_set if self.in_active_set else self.permanent_url

    @classmethod
    def find(cls, set_number: int, number: int) -> Self | None:
        if not 0 < number < 1 << NUMBER_BITS:
            return None
        return cast("Self | None", cls.objects.filter(id=row_id(set_number, number)).first())

    @property
    def number(self) -> int:
        """Its id on chain."""
        return self.id & (1 << NUMBER_BITS) - 1

    @property
    def set_number(self) -> int:  # type: ignore[override]
        return self.id >> NUMBER_BITS

    @property
    def about(self) -> str:
        return f"{self.KIND}:{self.id}"

    @property
    def path_in_set(self) -> str:
        return f"/{self.KIND}s/{self.number}/"

    @property
    def permanent_url(self) -> str:
        """An address that names the set, and so still leads here after another set succeeds it."""
        return f"/sets/{self.contracts.board.address}{self.path_in_set}"
