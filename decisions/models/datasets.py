"""Datasets and their immutable versions. They are private to the operator."""

import json
from typing import Any

from django.db import models


class Immutable(models.Model):
    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} never changes. Import a new version.")
        super().save(*args, **kwargs)


class Dataset(models.Model):
    name = models.CharField(max_length=80, unique=True)
    # What the data is for, given to the judge with every semantic check.
    context = models.TextField(blank=True)
    supplies_house_tasks = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)


class DatasetVersion(Immutable):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    # Null until every row is stored.
    number = models.PositiveIntegerField(null=True)
    digest = models.CharField(max_length=64)
    file_name = models.CharField(max_length=255)
    columns = models.JSONField()
    row_count = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="dataset_version_number")]


class DatasetRow(Immutable):
    version = models.ForeignKey(DatasetVersion, models.CASCADE, related_name="rows", db_index=False)
    source_row = models.PositiveIntegerField()
    # JSON as text, since jsonb would reorder the keys and refuse NUL.
    data = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "source_row"], name="dataset_row_source")]

    @property
    def values(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(self.data)
        return values


class HouseRowUse(models.Model):
    """A brief that was handed out. It outlives its dataset, so importing it again changes nothing."""

    digest = models.CharField(max_length=64, primary_key=True)
    version = models.ForeignKey(DatasetVersion, models.SET_NULL, null=True, db_index=False)
    source_row = models.PositiveIntegerField()
    used_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["version", "source_row"], name="house_row_position")]


class DatasetMessage(models.Model):
    """One turn of a dataset's chat."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="messages")
    # The user's message, then the model's and its tools', as JSON text in the chat API's form.
    exchange = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
