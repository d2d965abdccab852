"""Datasets and their immutable versions. They are private to the operator."""

import json
from typing import Any, Self

from django.db import models


class Immutable(models.Model):
    """A row that refuses to be saved a second time."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} never changes. Import a new version.")
        super().save(*args, **kwargs)


class Dataset(models.Model):
    """A named table. Its rows are in its versions."""

    name = models.CharField(max_length=80, unique=True)
    # What the data is for, given to the judge with every semantic check.
    context = models.TextField(blank=True)
    supplies_house_tasks = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class DatasetVersionQuerySet(models.QuerySet["DatasetVersion"]):
    def imported(self) -> Self:
        """Newest first, without those that are still being stored or are being deleted."""
        return self.filter(number__isnull=False).select_related("dataset").order_by("-number")

    def newest_of_each(self) -> Self:
        """The newest version of each dataset, by name."""
        siblings = DatasetVersion.objects.filter(dataset=models.OuterRef("dataset")).imported()
        return (
            self.imported()
            .filter(number=models.Subquery(siblings.values("number")[:1]))
            .order_by("dataset__name")
        )


class DatasetVersion(Immutable):
    """One import of a file."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    # Null until every row is stored.
    number = models.PositiveIntegerField(null=True)
    digest = models.CharField(max_length=64)
    file_name = models.CharField(max_length=255)
    columns = models.JSONField()
    row_count = models.PositiveIntegerField()
    # The last source row looked at for a house task. A bookmark, and no part of the content.
    house_position = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = DatasetVersionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="dataset_version_number")]

    def __str__(self) -> str:
        return f"{self.dataset.name}@{self.number}"


class DatasetRow(Immutable):
    """One row of a version."""

    version = models.ForeignKey(DatasetVersion, models.CASCADE, related_name="rows", db_index=False)
    source_row = models.PositiveIntegerField()
    # JSON as text, since jsonb would reorder the keys and refuse NUL.
    data = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "source_row"], name="dataset_row_source")]

    def __str__(self) -> str:
        return f"Row {self.source_row}"

    @property
    def values(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(self.data)
        return values


class HouseRowUse(models.Model):
    """A brief that was handed out. It outlives its dataset, so importing it again changes nothing."""

    digest = models.CharField(max_length=64, primary_key=True)
    used_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.digest


class DatasetMessage(models.Model):
    """One turn of a dataset's chat."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="messages")
    # The user's message, then the model's and its tools', as JSON text in the chat API's form.
    exchange = models.TextField()
    failed = models.BooleanField(default=False)
    cost_nano_usd = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Message {self.pk}"


class DatasetAudit(models.Model):
    """A semantic check: one set of questions put to one version, and how far it has come."""

    version = models.ForeignKey(DatasetVersion, models.CASCADE, related_name="audits", db_index=False)
    # A hash of the contract and the judges: whatever would make saved results wrong to reuse.
    key = models.CharField(max_length=64)
    contract = models.JSONField()
    judge = models.CharField(max_length=200)
    # Goes up with every write, so that one prepared from an older state is refused.
    revision = models.PositiveIntegerField(default=0)
    tallies = models.JSONField(default=dict)
    # Set from before a batch is sent until it is saved. Found set, it marks a request of unknown cost.
    in_flight = models.BooleanField(default=False)
    batches_billed = models.PositiveIntegerField(default=0)
    known_cost_nano_usd = models.BigIntegerField(default=0)
    unknown_costs = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "key"], name="dataset_audit_key")]

    def __str__(self) -> str:
        return f"Check {self.pk}"


class AuditBatch(Immutable):
    """One request's results and provenance, and its line in the bill."""

    audit = models.ForeignKey(DatasetAudit, models.CASCADE, related_name="batches")
    billing_id = models.CharField(max_length=200, unique=True)
    question = models.CharField(max_length=40)
    results = models.JSONField()
    # How many of its results are such, so that a page can find them among a million.
    failed = models.PositiveSmallIntegerField(default=0)
    unknown = models.PositiveSmallIntegerField(default=0)
    provenance = models.JSONField(null=True)
    cost_nano_usd = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.billing_id
