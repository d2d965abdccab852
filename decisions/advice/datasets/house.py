"""A dataset of briefs and answer keys, as a source of house tasks."""

import hashlib
from dataclasses import dataclass, field

from decisions.advice.datasets.exact import FlaggedRows, comparable
from decisions.advice.datasets.versions import columns_of, rows_of
from decisions.advice.errors import AdviceError
from decisions.advice.tables.rows import Row, levels_in, pass_index_in
from decisions.documents.brief import MAX_TITLE, Brief, BriefError
from decisions.models import DatasetVersion, HouseRowUse
from decisions.text import cut, storable

LEVELS = ("Gives the correct answer", "Gives a wrong answer, or none")
ROWS_LOOKED_AHEAD = 500


@dataclass(frozen=True)
class HouseRow:
    """A row that is ready to be posted as a house task."""

    brief: Brief
    answer_key: str = field(repr=False)
    source_row: int


def supply_house_tasks(version: DatasetVersion) -> FlaggedRows:
    """Mark the dataset as a source. Returns the rows that will be skipped, and why."""
    columns_of(version, ["brief", "answer_key"])
    skipped = FlaggedRows()
    for row in rows_of(version):
        try:
            _brief(row)
        except BriefError as error:
            skipped.add(row, str(error))
    if skipped.rows == version.row_count:
        first = skipped.examples[0]
        raise AdviceError(f"No row can be posted as a task. Row {first.source_row}: {first.detail}")
    version.dataset.supplies_house_tasks = True
    version.dataset.save(update_fields=["supplies_house_tasks"])
    return skipped


def stop_supplying(version: DatasetVersion) -> None:
    version.dataset.supplies_house_tasks = False
    version.dataset.save(update_fields=["supplies_house_tasks"])


def supply_problem(version: DatasetVersion) -> str:
    """Why a source of house tasks would give no task from this version, or nothing if it would give one."""
    if not version.dataset.supplies_house_tasks:
        return ""
    if not {"brief", "answer_key"} <= set(version.columns):
        return f"Version {version.number} lacks the column brief or answer_key, so it gives no house task."
    ahead = list(rows_of(version, after=version.house_position, limit=ROWS_LOOKED_AHEAD))
    digests = {_digest(brief) for row in ahead if (brief := _usable_brief(row))}
    if HouseRowUse.objects.filter(digest__in=digests).count() < len(digests):
        return ""
    rows = f"none of its next {len(ahead)} rows" if len(ahead) == ROWS_LOOKED_AHEAD else "no row is left that"
    return f"In version {version.number}, {rows} can be posted as a house task."


def take_house_row() -> HouseRow | None:
    """A brief that no caller has had, from any version of any dataset, or None when they have run out."""
    for version in DatasetVersion.objects.newest_of_each().filter(dataset__supplies_house_tasks=True):
        taken, position = None, version.house_position
        for row in rows_of(version, after=position):
            position = row.source_row
            if taken := _take(row):
                break
        DatasetVersion.objects.filter(pk=version.pk, house_position__lt=position).update(
            house_position=position
        )
        if taken:
            return taken
    return None


def _take(row: Row) -> HouseRow | None:
    if (brief := _usable_brief(row)) is None:
        return None
    _, unused = HouseRowUse.objects.get_or_create(digest=_digest(brief))
    return HouseRow(brief, _key(row), row.source_row) if unused else None


def _usable_brief(row: Row) -> Brief | None:
    try:
        return _brief(row)
    except BriefError:
        return None


def _digest(brief: Brief) -> str:
    return hashlib.sha256(comparable(brief.text).encode()).hexdigest()


def _key(row: Row) -> str:
    return storable(row.text("answer_key").strip())


def _brief(row: Row) -> Brief:
    text = row.text("brief").strip()
    title = row.text("title").strip() or cut(text.partition("\n")[0], MAX_TITLE)
    if not text or not _key(row):
        raise BriefError("The brief or its answer key is empty.")
    brief = Brief(title, text, tuple(map(str, levels_in(row))) or LEVELS, pass_index_in(row, default="0"))
    brief.encode()
    if brief.answer_key:
        raise BriefError("The brief holds an answer key, which posting it would publish.")
    return brief
