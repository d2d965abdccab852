"""Who can be hired: house models and staked workers."""

from django.db import models

from decisions.questions.hire import PROVEN_FROM
from governance.chain.identifiers import HOUSE_MODEL_NAMES, worker_address
from governance.models.fields import LOOSE, Uint256Field, address_field, hash_field
from governance.models.sets import InSet


def worker_key(set_number: int, model: str) -> str:
    return f"{set_number}:{model}"


class TrackRecord(models.Model):
    """A model's or worker's tasks, over every contract set."""

    model = hash_field(primary_key=True)
    accepted = models.IntegerField(default=0)
    refunded = models.IntegerField(default=0)
    disputes_lost = models.IntegerField(default=0)
    ungraded = models.IntegerField(default=0, help_text="Hired or delivered, and not yet graded.")
    earned = Uint256Field(default=0)


class Worker(InSet, models.Model):
    """A house model or a staked worker, in one contract set."""

    id = models.CharField(max_length=72, primary_key=True)
    set_number = models.PositiveSmallIntegerField()
    record = models.ForeignKey(TrackRecord, related_name="workers", **LOOSE)
    house = models.BooleanField()
    account = address_field()
    price = Uint256Field(default=0)
    allowed = models.BooleanField(default=False, help_text="For a house model, that it is active.")
    staked = Uint256Field(default=0)
    unstaking = Uint256Field(default=0)
    unlocks_at = Uint256Field(default=0)
    slashed = Uint256Field(default=0)
    held = models.IntegerField(default=0, help_text="Unsettled tasks that keep its stake from leaving.")
    first_event = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["set_number", "first_event", "house"], name="worker_order"),
            models.Index(fields=["record"], name="worker_record"),
        ]

    def __str__(self) -> str:
        return self.option

    def get_absolute_url(self) -> str:
        return f"/workers/{self.option}/"

    @staticmethod
    def proven() -> models.Q:
        """`is_proven`, for a query."""
        return models.Q(record__accepted__gte=PROVEN_FROM, record__accepted__gt=models.F("record__refunded"))

    @staticmethod
    def staking_enough(minimum_stake: int) -> models.Q:
        return models.Q(staked__gte=max(minimum_stake, 1))

    @property
    def model(self) -> str:
        return str(self.record_id)

    @property
    def option(self) -> str:
        return option_of(self.model)

    @property
    def about(self) -> str:
        """A house model's events are among its set's settings."""
        return f"worker:{self.id}"

    def can_be_hired(self, minimum_stake: int) -> bool:
        """Whether the board would take it."""
        return self.allowed and (self.house or self.staked >= max(minimum_stake, 1))


def option_of(model: str) -> str:
    """A worker's address or a house model's name. A house model whose name we do not know keeps its id."""
    return worker_address(model) or HOUSE_MODEL_NAMES.get(model, model)
