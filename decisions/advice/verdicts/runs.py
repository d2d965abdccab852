"""A run, and the one place where one is validated."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from decisions.advice.datasets.files import UnreadableFile, read_path
from decisions.text import well_formed

FINISHED = "finished"
EVENTS = ("write", "render", "run")
_STATUS = re.compile(r"finished|dnf|infra_dnf.{0,80}")


class Band(StrEnum):
    """Weakest first."""

    FAIL = "FAIL"
    LIKELY_WEAK = "LIKELY_WEAK"
    NEEDS_REVIEW = "NEEDS_REVIEW"
    PRE_PASS = "PRE_PASS"


class InvalidRun(ValueError):
    """The message names the field at fault."""


@dataclass(frozen=True)
class Deliverable:
    name: str
    text: str
    # The sandbox compiled it. Its Python may know syntax that the portal's does not.
    compiled: bool = False


@dataclass(frozen=True)
class Run:
    id: str | int
    prompt: str
    final_message: str
    status: str = FINISHED
    deliverable: Deliverable | None = None
    events: tuple[str, ...] = ()
    expected_band: Band | None = None
    # More that code found out, such as how a sandbox run ended.
    findings: Mapping[str, str] = field(default_factory=dict)


def read_runs(path: Path | str) -> list[Run]:
    """Every run of a file, or `InvalidRun` before any is judged."""
    runs = []
    try:
        for row in read_path(path):
            try:
                runs.append(parse_run(row.values))
            except InvalidRun as error:
                raise InvalidRun(f"Line {row.source_row}: {error}") from None
    except UnreadableFile as error:
        raise InvalidRun(str(error)) from error
    return runs


def parse_run(fields: object) -> Run:
    if not isinstance(fields, Mapping):
        raise InvalidRun("A run must be a JSON object.")
    for name in ("id", "prompt", "final_message", "status", "deliverable"):
        if name not in fields:
            raise InvalidRun(f'The run has no "{name}".')
    if type(fields["id"]) not in (str, int) or fields["id"] == "":
        raise InvalidRun('"id" must be text or a whole number.')
    if not (prompt := _text(fields, "prompt")).strip():
        raise InvalidRun('"prompt" is empty.')
    if not _STATUS.fullmatch(status := _word(fields, "status")):
        raise InvalidRun(f'"status" must be finished, dnf or infra_dnf..., not "{status[:40]}".')
    return Run(
        id=fields["id"],
        prompt=prompt,
        final_message=_text(fields, "final_message"),
        status=status,
        deliverable=_deliverable(_nested(fields, "deliverable")),
        events=_events(_nested(fields, "events") or []),
        expected_band=_band(_word(fields, "expected_band").upper()),
    )


def _text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if value is not None and not isinstance(value, str):
        raise InvalidRun(f'"{name}" must be text.')
    return well_formed(value or "")


def _word(fields: Mapping[str, Any], name: str) -> str:
    return re.sub(r"[\s-]+", "_", _text(fields, name).strip().lower())


def _nested(fields: Mapping[str, Any], name: str) -> object:
    """A spreadsheet holds an object or a list as JSON text."""
    value = fields.get(name)
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value or "null")
    except (ValueError, RecursionError):
        return value


def _lowered(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in fields.items()}


def _deliverable(value: object) -> Deliverable | None:
    if value is None:
        return None
    fields = _lowered(value) if isinstance(value, Mapping) else {}
    if "text" not in fields or not (name := _text(fields, "name").strip()):
        raise InvalidRun('"deliverable" must be null, or an object with "name" and "text".')
    return Deliverable(name, _text(fields, "text"))


def _events(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise InvalidRun('"events" must be a list.')
    kinds = tuple(_word(_lowered(event), "type") if isinstance(event, Mapping) else "" for event in value)
    for number, kind in enumerate(kinds, 1):
        if kind not in EVENTS:
            raise InvalidRun(f'Event {number} must be an object whose "type" is write, render or run.')
    return kinds


def _band(name: str) -> Band | None:
    if name and name not in Band.__members__:
        raise InvalidRun(f'"expected_band" must be one of {", ".join(Band)}.')
    return Band(name) if name else None
