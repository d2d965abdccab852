"""The search index. It is derived from the stored events, and can be thrown away."""

from django.db import models


class Posting(models.Model):
    """A word or a hash that belongs to an event. No result, and no result's hash, is ever here."""

    pk = models.CompositePrimaryKey("term", "event")
    term = models.BigIntegerField(help_text="A digest, so that every term is as short as a number.")
    event = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"Term {self.term} at event {self.event}"


class AwaitedTitle(models.Model):
    """A task whose brief had not been fetched when its event was indexed."""

    event = models.BigIntegerField(primary_key=True)
    task = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Title awaited for event {self.event}"


class IndexMark(models.Model):
    """How far the search index has come.

    It is right up to `event` for as long as the mirror keeps the checkpoint that is named here.
    """

    event = models.BigIntegerField()
    block = models.BigIntegerField()
    version = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Indexed up to block {self.block}"
