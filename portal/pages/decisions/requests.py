"""A request's state, cut into parts that a person can read. Any brain may have written it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from decisions.records.publishing import MARKER
from decisions.records.reader import ParsedRecord

MAX_PARTS = 40
_LABELS = {
    "task.brief": "Brief",
    "task.bounty": "Bounty in USDG",
    "task.levels": "Levels, best first",
    "task.paidLevels": "Paid levels",
    "result": "Delivered work",
    "reference": "Answer key",
    "execution.language": "Code run in",
    "execution.outcome": "The run's outcome",
    "execution.checks": "The brief's checks",
    "execution.error": "What the run raised",
    "execution.output": "What the run printed",
    "applications": "What the offered workers wrote",
    "call": "The call",
    "live": "Live facts",
    "proposer.title": "Proposer's title",
    "proposer.rationale": "Proposer's rationale",
    "proposer.current": "Proposer says it is",
    "proposer.proposed": "Proposer says it will be",
    "application.name": "Applicant's name",
    "application.about": "Applicant's description",
}
_ORDER = {path: place for place, path in enumerate(_LABELS)}
_OPENED = ("task", "execution", "proposer", "application")
_MARKDOWN = ("task.brief", "result")
_VERBATIM = ("reference", "execution.error", "execution.output")


@dataclass(frozen=True)
class Part:
    label: str
    form: Literal["markdown", "code", "text", "withheld"]
    text: str


def parts_of(record: ParsedRecord, *, withheld: bool) -> list[Part]:
    """A worker can deliver the marker itself, so it counts only in a record that was served `withheld`."""
    if not record.state:
        return [Part("State", "code", record.state_text)] if record.state_text else []
    fields = sorted(_fields(record), key=lambda field: _ORDER.get(field[0], len(_ORDER)))
    return [_part(path, value, withheld) for path, value in islice(fields, MAX_PARTS)]


def _fields(record: ParsedRecord) -> Iterator[tuple[str, Any]]:
    for name, value in record.state.items():
        if name in _OPENED and isinstance(value, dict):
            yield from ((f"{name}.{inner}", each) for inner, each in value.items())
        elif name != "constitution" or not record.constitution_rules:
            yield name, value


def _part(path: str, value: Any, withheld: bool) -> Part:
    label = _LABELS.get(path, path)
    if withheld and value == MARKER:
        return Part(label, "withheld", "")
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return Part(label, "text", "\n".join(value))
    if not isinstance(value, str):
        return Part(label, "code", json.dumps(value, indent=2, ensure_ascii=False))
    return Part(label, "markdown" if path in _MARKDOWN else "code" if path in _VERBATIM else "text", value)
