"""Texts that the chain knows only by their hash, stored as the bytes that were hashed.

Read results and records through `governance.archive`, which knows who may see them.
"""

import json

from django.db import models
from django.utils import timezone

from governance.models.fields import LAST_TIME, address_field, hash_field
from governance.models.sets import ContractSet


class StoredBrief(models.Model):
    """A brief fetched from an https address. One in a data URI is read from its event."""

    hash = hash_field(primary_key=True)
    body = models.BinaryField()

    def __str__(self) -> str:
        return f"Brief {self.hash}"


class Result(models.Model):
    """Work that was uploaded or fetched for one task. After a reorg the number may be another task's."""

    contract_set = models.ForeignKey(ContractSet, models.PROTECT, db_index=False)
    task_number = models.BigIntegerField()
    brief_hash = hash_field()
    model = hash_field()
    hash = hash_field()
    body = models.BinaryField()
    stored_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["contract_set", "task_number", "brief_hash", "model", "hash"], name="result_once"
            )
        ]
        indexes = [models.Index(fields=["hash"], name="result_hash")]

    def __str__(self) -> str:
        return f"Result {self.hash} of task {self.task_number}"


class AnswerKey(models.Model):
    """A house task's reference. It is secret until the task is graded, and serves one task."""

    brief_hash = hash_field(primary_key=True)
    reference = models.BinaryField()
    exact = models.BooleanField(help_text="Whether code can compare a result with it.")

    def __str__(self) -> str:
        return f"Answer key of brief {self.brief_hash}"


class SealedUpload(models.Model):
    """The tests or the answer key that a poster sealed with a brief. Read it through `archive.sealed`."""

    poster = address_field(blank=True, help_text="Empty for a house task.")
    brief_hash = hash_field()
    body = models.BinaryField()
    content_hash = hash_field(help_text="Of the tests or the answer without the salt. As secret as they are.")
    stored_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["poster", "brief_hash"], name="sealed_upload_once")]

    def __str__(self) -> str:
        return f"Sealed text of brief {self.brief_hash}"


class SignedStatement(models.Model):
    """What one side said in a dispute or an appeal. Read it through `archive.statements`."""

    work = hash_field(help_text="The hash of the task's subject, brief, worker and result.")
    kind = models.CharField(max_length=24)
    author = address_field()
    text = models.TextField()
    signature = models.TextField()
    by_contract = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["work", "kind", "author"], name="statement_once")]

    def __str__(self) -> str:
        return f"The {self.kind} by {self.author}"


class Examination(models.Model):
    """What the sandbox and the exact checks found. A task's grade, ruling and appeal all see the same run."""

    key = hash_field(primary_key=True, help_text="The hash of the task's subject, brief and result.")
    evidence = models.BinaryField()
    failed_tests = models.BinaryField(default=b"[]", help_text="Sealed, so kept apart from the evidence.")

    def __str__(self) -> str:
        return f"Examination {self.key}"


class Record(models.Model):
    """A decision's record: ours, or a copy from another brain."""

    payload_hash = hash_field(primary_key=True)
    body = models.BinaryField()
    # Another brain served its withheld form, which does not hash to `payload_hash`.
    withheld = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Record {self.payload_hash}"


class Constitution(models.Model):
    """One version of the rules, known by their hash. It never changes once used."""

    hash = hash_field(primary_key=True)
    version = models.BigIntegerField()
    rules_json = models.BinaryField()
    # Chain time.
    first_used_at = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Constitution, version {self.version}"

    @property
    def rules(self) -> list[str]:
        return list(json.loads(bytes(self.rules_json)))


class FileRules(models.Model):
    """The rules that the network file gave for a time, to the sets that hold no constitution."""

    rules = models.JSONField()
    # By the plain clock.
    noted_at = models.BigIntegerField(default=0)
    # Chain time. Changes adopted until then may keep to the rules before.
    since = models.BigIntegerField(default=LAST_TIME)

    class Meta:
        verbose_name_plural = "file rules"

    def __str__(self) -> str:
        return f"The network file's rules, number {self.id}"
