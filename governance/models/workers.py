"""Who can be hired: house models and staked workers."""

from django.db import models

from decisions.questions.standing import Results
from governance.chain.identifiers import HOUSE_MODEL_NAMES, worker_address
from governance.models.fields import LOOSE, Uint256Field, address_field, hash_field
from governance.models.indexes import combinations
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
    # What a staked worker's standing and rank follow from. `Results` explains them.
    failed = models.IntegerField(default=0)
    house_accepted = models.IntegerField(default=0)
    house_failed = models.IntegerField(default=0)
    refunding_posters = models.IntegerField(default=0)

    def __str__(self) -> str:
        return f"Track record of {option_of(self.model)}"

    @property
    def results(self) -> Results:
        return Results(*(getattr(self, name) for name in Results._fields))


class RefundCount(models.Model):
    """How many of one poster's tasks one staked worker has failed. There is no row for none."""

    id = models.CharField(max_length=109, primary_key=True, help_text="`<model>:<poster>`")
    value = models.IntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.id}: {self.value}"


class Standing(models.TextChoices):
    HOUSE = "house", "House model"
    SWITCHED_OFF = "switched-off", "Switched off"
    NOT_ALLOWED = "not-allowed", "Not allowed"
    STAKE_TOO_LOW = "stake-too-low", "Stake too low"
    NEW = "new", "Not yet proven"
    PROVEN = "proven"


STAKED = (Standing.NEW, Standing.PROVEN)
HIREABLE = (Standing.HOUSE, *STAKED)
# Unsettled tasks are not yet in a track record, so among equals they decide whose turn it is.
BY_TURN = ("accepted", "refunded", "held", "first_event")
BY_MERIT = ("-score", "first_event")
BY_AGE = ("first_event", "id")


class Worker(InSet, models.Model):
    """A house model or a staked worker, in one contract set."""

    INDEX_PREFIXES = combinations(standing=Standing.values)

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
    # These follow from its track record and the settings, and are here so that an index can rank it.
    standing = models.CharField(max_length=13, choices=Standing, default=Standing.NOT_ALLOWED)
    accepted = models.IntegerField(default=0)
    refunded = models.IntegerField(default=0)
    score = models.IntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["set_number", "standing", *BY_AGE], name="worker_age"),
            models.Index(fields=["set_number", "standing", *BY_TURN, "id"], name="worker_turn"),
            models.Index(fields=["set_number", "standing", *BY_MERIT, "id"], name="worker_merit"),
            models.Index(fields=["record"], name="worker_record"),
        ]

    def __str__(self) -> str:
        return self.option

    def get_absolute_url(self) -> str:
        return f"/workers/{self.option}/"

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

    @property
    def can_be_hired(self) -> bool:
        """Whether the board would take it."""
        return self.standing in HIREABLE


def option_of(model: str) -> str:
    """A worker's address or a house model's name. A house model whose name we do not know keeps its id."""
    return worker_address(model) or HOUSE_MODEL_NAMES.get(model, model)
