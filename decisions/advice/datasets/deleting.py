"""Deleting datasets a few rows at a time, since one long write would lock the brain out of SQLite."""

import time
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from decisions.models import Dataset, DatasetVersion

ROWS_A_WRITE = 5_000
ABANDONED_AFTER = timedelta(days=1)
# No dataset's own name has a space.
_DELETED = "deleted "


def delete_dataset(dataset: Dataset) -> None:
    """With every version, check and message. It is out of sight, and its name free, from the first write."""
    with transaction.atomic():
        Dataset.objects.filter(pk=dataset.pk).update(name=f"{_DELETED}{dataset.pk}")
        dataset.versions.update(number=None)
    clear_remains()


def clear_remains() -> None:
    """Remove what was deleted, and what a killed import or deletion left behind."""
    for dataset in Dataset.objects.filter(name__startswith=_DELETED):
        for version in dataset.versions.all():
            discard(version)
        dataset.delete()
    for draft in DatasetVersion.objects.filter(number=None, created_at__lt=timezone.now() - ABANDONED_AFTER):
        discard(draft)


def discard(version: DatasetVersion) -> None:
    """For a version that has no number."""
    numbers = version.rows.order_by("source_row").values_list("source_row", flat=True)
    while following := list(numbers[ROWS_A_WRITE : ROWS_A_WRITE + 1]):
        started = time.monotonic()
        version.rows.filter(source_row__lt=following[0]).delete()
        # SQLite's writers do not queue. They look now and then, and would find the lock taken each time.
        time.sleep(time.monotonic() - started)
    version.delete()
