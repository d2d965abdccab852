"""The feed of events. It is no part of the mirror, so its cursors outlast any reorg or rebuild."""

from django.db import models

from governance.models.events import block_of
from governance.models.fields import address_field, hash_field
from governance.models.sets import InSet


class FeedEntry(InSet, models.Model):
    """An event as programs are told of it, or word that a reorg took one back. Entries are only added."""

    id = models.BigIntegerField(primary_key=True, help_text="Its cursor. They count up from 1, with no gaps.")
    takes_back = models.BigIntegerField(null=True, help_text="An earlier entry, whose fields this repeats.")
    stands = models.BooleanField(help_text="Whether its event is on the chain now.")
    position = models.BigIntegerField(help_text="The id of the mirror's `Event`.")
    fingerprint = models.CharField(max_length=32, help_text="Tells apart two events at one position.")
    set_number = models.PositiveSmallIntegerField()
    contract = models.CharField(max_length=16)
    kind = models.CharField(max_length=32)
    about = models.CharField(max_length=80, help_text="The event's own, or that of what a decision is on.")
    party = address_field(blank=True, help_text="The poster or proposer, if there is one.")
    other_party = address_field(blank=True, help_text="The address that it names, or else the hired worker.")
    timestamp = models.BigIntegerField()
    transaction_hash = hash_field(blank=True)
    args = models.JSONField(help_text="Those that anyone may see, with integers as strings.")

    class Meta:
        # Each filter of the API reads its page in order from one of these, however few entries match.
        indexes = [
            models.Index(fields=["about", "id"], name="feed_about"),
            models.Index(fields=["kind", "id"], name="feed_kind"),
            models.Index(fields=["party", "id"], name="feed_party"),
            models.Index(fields=["party", "kind", "id"], name="feed_party_kind"),
            models.Index(fields=["other_party", "id"], name="feed_other"),
            models.Index(fields=["other_party", "kind", "id"], name="feed_other_kind"),
            models.Index(fields=["position"], name="feed_position"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} in block {self.block:,}{', taken back' if self.takes_back else ''}"

    @classmethod
    def last_id(cls) -> int:
        return cls.objects.values_list("id", flat=True).last() or 0

    @property
    def block(self) -> int:
        return block_of(self.position)


class FeedProgress(models.Model):
    """One row: how far the feed has followed the mirror, and how far subscribers have been told of it."""

    # The feed agrees with the mirror's events up to `position`, as they were at the cursor's `version`.
    version = models.BigIntegerField(default=0)
    position = models.BigIntegerField(default=-1)
    notified = models.BigIntegerField(default=0, help_text="The last entry for which notices were made.")

    def __str__(self) -> str:
        return f"The feed is at block {block_of(self.position):,}"

    @classmethod
    def load(cls) -> "FeedProgress":
        return cls.objects.get_or_create(pk=1)[0]
