"""Storing a file as a dataset's next version, finding it again, and deleting it."""

import hashlib
import json
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import IO

from django.db import IntegrityError, transaction
from django.utils import timezone

from decisions.advice.errors import AdviceError, StaleWrite, UnknownDataset, UnreadableFile
from decisions.advice.tables.files import read_rows
from decisions.advice.tables.rows import MAX_COLUMNS, Row, SkippedRows, column_name
from decisions.models import Dataset, DatasetRow, DatasetVersion
from decisions.text import storable

MAX_NAME = 80
MAX_CONTEXT = 4_000
# Column names are stored with every row, so a small file can be far larger once it is read.
MAX_STORED_BYTES = 10**9
WRITE_BYTES = 500_000
READ_ROWS = 500
_DELETED_MEANWHILE = "The dataset was deleted during the import."

ROWS_A_WRITE = 5_000
ABANDONED_AFTER = timedelta(days=1)
# No dataset's own name has a space.
_DELETED = "deleted "


@dataclass(frozen=True)
class Imported:
    """The version that holds an imported file's rows."""

    version: DatasetVersion
    created: bool  # False when the newest version already held exactly these rows.
    notices: Sequence[str] = ()  # Of the file's rows that were left out.


def dataset_name(typed: str) -> str:
    """A typed name in its stored form. `House Tasks` is `house-tasks`."""
    name = re.sub(r"[\W_]+", "-", typed.lower()).strip("-")
    if not 0 < len(name) <= MAX_NAME:
        raise AdviceError(f"A dataset's name needs 1 to {MAX_NAME} letters, digits or hyphens.")
    return name


def import_file(file: IO[bytes], file_name: str, *, name: str, sheet: str) -> Imported:
    left_out = SkippedRows()
    imported = import_rows(read_rows(file, file_name, sheet=sheet, left_out=left_out), file_name, name=name)
    return replace(imported, notices=left_out.notices)


def import_rows(rows: Iterable[Row], file_name: str, *, name: str = "") -> Imported:
    """Store rows from the reader as the dataset's next version. A file that fails stores nothing."""
    name = dataset_name(name or Path(file_name).stem[:MAX_NAME])
    with tempfile.TemporaryFile() as spool:
        draft = _spool(rows, spool)
        draft.file_name = storable(Path(file_name).name)[:255]
        draft.dataset, _ = Dataset.objects.get_or_create(name=name)
        if (newest := draft.dataset.versions.imported().first()) and newest.digest == draft.digest:
            return Imported(newest, created=False)
        clear_leftovers()
        try:
            _store(draft, spool)
        except IntegrityError:
            raise StaleWrite(_DELETED_MEANWHILE) from None
    if (newest := _publish(draft)) is not draft:
        discard(draft)
    return Imported(newest, created=newest is draft)


def _store(draft: DatasetVersion, spool: IO[bytes]) -> None:
    draft.save()
    # Many short transactions: one long one would lock the brain out of SQLite.
    while lines := spool.readlines(WRITE_BYTES):
        pairs = (line.decode().rstrip("\n").split(" ", 1) for line in lines)
        DatasetRow.objects.bulk_create(
            DatasetRow(version_id=draft.pk, source_row=int(number), data=data) for number, data in pairs
        )


@transaction.atomic
def _publish(draft: DatasetVersion) -> DatasetVersion:
    """Number the draft, and return the newest version. Meanwhile the same file may have been imported."""
    dataset = Dataset.objects.select_for_update().filter(pk=draft.dataset_id, name=draft.dataset.name).first()
    if dataset is None:
        raise StaleWrite(_DELETED_MEANWHILE)
    newest = dataset.versions.imported().first()
    if newest and newest.digest == draft.digest:
        return newest
    draft.number = (newest.number or 0) + 1 if newest else 1
    DatasetVersion.objects.filter(pk=draft.pk).update(number=draft.number)
    return draft


def _spool(rows: Iterable[Row], spool: IO[bytes]) -> DatasetVersion:
    digest = hashlib.sha256()
    columns: dict[str, None] = {}
    count = size = 0
    for row in rows:
        columns.update(dict.fromkeys(row.values))
        data = json.dumps(row.values, ensure_ascii=False, separators=(",", ":"))
        line = f"{row.source_row} {data}\n".encode(errors="backslashreplace")  # JSON's own `\ud800`.
        digest.update(line)
        count, size = count + 1, size + spool.write(line)
        if len(columns) > MAX_COLUMNS:
            raise UnreadableFile(f"The rows have more different fields than the limit of {MAX_COLUMNS}.")
        if size > MAX_STORED_BYTES:
            raise UnreadableFile("With their column names, the rows come to more than the limit of 1 GB.")
    spool.seek(0)
    return DatasetVersion(digest=digest.hexdigest(), columns=list(columns), row_count=count)


def find_version(name: str, number: int | None = None) -> DatasetVersion:
    """The numbered version of a dataset, or its newest."""
    dataset = Dataset.objects.filter(name=dataset_name(name)).first()
    if dataset is None or (newest := dataset.versions.imported().first()) is None:
        raise UnknownDataset(f'There is no dataset "{name}".')
    version = newest if number is None else dataset.versions.imported().filter(number=number).first()
    if version is None:
        raise UnknownDataset(f'"{dataset.name}" has no version {number}. Its newest is {newest.number}.')
    return version


def rows_of(version: DatasetVersion, *, after: int = 0, limit: int | None = None) -> Iterator[Row]:
    """Rows in the file's order, from the one that follows source row `after`."""
    left = version.row_count if limit is None else limit
    stored = version.rows.order_by("source_row").values_list("source_row", "data")
    while left > 0 and (page := list(stored.filter(source_row__gt=after)[: min(left, READ_ROWS)])):
        yield from (Row(number, json.loads(data)) for number, data in page)
        after, left = page[-1][0], left - len(page)


def columns_of(version: DatasetVersion, typed: Sequence[str]) -> tuple[str, ...]:
    """Column names as someone typed them, as the version spells them."""
    names = tuple(dict.fromkeys(map(column_name, typed)))
    for name in names:
        if name not in version.columns:
            known = ", ".join(version.columns[:40])
            raise AdviceError(f'There is no column "{name[:80]}". The columns are {known}.')
    return names


def set_context(dataset: Dataset, context: str) -> None:
    """Say what the data is for. Semantic checks made under another context are not reused."""
    if len(context) > MAX_CONTEXT:
        raise AdviceError(f"The context is longer than the limit of {MAX_CONTEXT:,} characters.")
    dataset.context = storable(context.strip())
    dataset.save(update_fields=["context"])


def delete_dataset(dataset: Dataset) -> None:
    """Delete it with every version, check and message. The first write hides it and frees its name."""
    with transaction.atomic():
        Dataset.objects.filter(pk=dataset.pk).update(name=f"{_DELETED}{dataset.pk}")
        dataset.versions.update(number=None)
    clear_leftovers()


def clear_leftovers() -> None:
    """Remove what was deleted, and what a killed import or deletion left behind."""
    for dataset in Dataset.objects.filter(name__startswith=_DELETED):
        for version in dataset.versions.all():
            discard(version)
        dataset.delete()
    for draft in DatasetVersion.objects.filter(number=None, created_at__lt=timezone.now() - ABANDONED_AFTER):
        discard(draft)


def discard(version: DatasetVersion) -> None:
    """Delete a version that has no number, a few rows at a time so that SQLite is never locked for long."""
    numbers = version.rows.order_by("source_row").values_list("source_row", flat=True)
    while following := list(numbers[ROWS_A_WRITE : ROWS_A_WRITE + 1]):
        started = time.monotonic()
        version.rows.filter(source_row__lt=following[0]).delete()
        # SQLite's writers do not queue. They look now and then, and would find the lock taken each time.
        time.sleep(time.monotonic() - started)
    version.delete()
