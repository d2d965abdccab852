"""Each row's task, status and accepted text, and writing the rows back with them."""

import csv
import io
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from decisions.advice.tables.rows import Row
from decisions.documents import result
from decisions.text import spreadsheet_text, well_formed
from governance.chain.files import write_whole
from governance.client.batches import require_columns
from governance.client.journal import Journal, journal_of, row_keys
from governance.client.notices import BoardStatus
from governance.client.portal import ClientError, InvalidRequest
from governance.client.session import Client

NOT_POSTED = "not posted"
ADDED_COLUMNS = ("task", "status", "result")
UNDECIDED = {
    *(BoardStatus.OPEN, BoardStatus.HIRED, BoardStatus.SUBMITTED),
    *(BoardStatus.DISPUTED, BoardStatus.APPEALED),
}
"""A task in one of these still waits for a worker or for the judge."""
_REVEALED_WITHIN = 120


@dataclass(frozen=True)
class RowOutcome:
    row: Row
    task: int | None = None
    status: str = NOT_POSTED
    result: str | None = None
    """The work, while it stands accepted."""


def require_hash(text: str, task: Mapping[str, Any], number: int) -> str:
    """The text, if it is what the worker submitted on chain."""
    if task["resultHash"] not in result.accepted_hashes(text):
        raise ClientError(f"The portal's text for task {number} does not match the hash on chain.")
    return text


def fetch_results(
    client: Client,
    file: Path,
    rows: Sequence[Row],
    *,
    wait: bool = False,
    progress: Callable[[int], object] = lambda undecided: None,
) -> list[RowOutcome]:
    """For the rows that were posted from that file. With `wait`, once each is graded or refunded.

    Statuses come from the chain, and every text from one download.
    """
    journal = Journal.read(journal_of(file, client.network.chain_id))
    if not journal.opened:
        raise InvalidRequest(
            f"Nothing was posted from {file} on this chain: there is no {journal.path.name}."
        )
    require_columns(journal.opened.columns, rows)
    keys, pause = row_keys(rows, journal.opened.columns), 0.25
    tasks = journal.read_tasks(client.node)
    while wait and (undecided := sum(key in tasks and tasks[key]["status"] in UNDECIDED for key in keys)):
        progress(undecided)
        time.sleep(pause := min(pause * 1.5, 5))
        # A `post` that is still running adds to it.
        journal = Journal.read(journal.path)
        tasks = journal.read_tasks(client.node)
    texts = _texts(client, journal, tasks, patience=_REVEALED_WITHIN if wait else 0)
    return [
        RowOutcome(row, journal.tasks[key], BoardStatus(tasks[key]["status"]).name.lower(), texts.get(key))
        if key in tasks
        else RowOutcome(row)
        for key, row in zip(keys, rows, strict=True)
    ]


def _texts(
    client: Client, journal: Journal, tasks: dict[str, dict[str, Any]], patience: int
) -> dict[str, str]:
    """The portal shows work only once it has read its grade, and the chain has confirmed that."""
    assert journal.opened
    client.await_mirror(client.node.block().number)
    keys = {(journal.board_of(key).address, journal.tasks[key]): key for key in tasks}
    accepted = {
        key
        for key, task in tasks.items()
        if task["status"] == BoardStatus.PAID or (task["status"] == BoardStatus.GRADED and task["accepted"])
    }
    give_up = time.monotonic() + patience
    while True:
        texts = {}
        for line in client.portal.lines(f"accounts/{journal.opened.poster}/tasks.jsonl"):
            key = keys.get((line["set"].lower(), line["id"]))
            # A task may have been delivered since the chain was read.
            if key and line["result"] is not None and tasks[key]["gradedAt"]:
                texts[key] = require_hash(line["result"], tasks[key], line["id"])
        if accepted <= texts.keys() or time.monotonic() >= give_up:
            return texts
        time.sleep(5)


def _records(results: Sequence[RowOutcome]) -> Iterator[dict[str, Any]]:
    """A column of the user's own that has one of our names is kept, as `original_status` and the like."""
    columns = dict.fromkeys(name for each in results for name in each.row.values)
    names = {}
    for name in columns:
        names[name] = name
        while names[name] in ADDED_COLUMNS or (names[name] != name and names[name] in columns):
            names[name] = f"original_{names[name]}"
    for each in results:
        own = {names[name]: each.row.values.get(name) for name in columns}
        yield own | {"task": each.task, "status": each.status, "result": each.result}


def write_results(results: Sequence[RowOutcome], file: Path) -> None:
    """As JSON Lines if the name ends in `.jsonl` or `.ndjson`, and otherwise as CSV for a spreadsheet."""
    records, text = list(_records(results)), io.StringIO()
    if file.suffix.lower() in (".jsonl", ".ndjson"):
        text.writelines(json.dumps(record) + "\n" for record in records)
    else:
        # Without the byte order mark, Excel reads the file in the computer's own code page.
        text.write("\ufeff")
        table = [list(records[0]), *([Row(0, record).text(name) for name in record] for record in records)]
        csv.writer(text).writerows(map(spreadsheet_text, cells) for cells in table)
    try:
        write_whole(file, well_formed(text.getvalue()).encode())
    except OSError as error:
        raise InvalidRequest(f"Cannot write {file}: {error.strerror}.") from None
