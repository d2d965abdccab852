"""A run is an agent's finished attempt at a prompt. This reads one, and finds what code can tell of it."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from html.parser import HTMLParser
from pathlib import PurePosixPath
from typing import Any
from xml.parsers import expat

from decisions.advice.errors import AdviceError
from decisions.advice.tables.rows import Row
from decisions.text import well_formed

FINISHED = "finished"
EVENTS = ("write", "render", "run")
_STATUS = re.compile(r"finished|dnf|infra_dnf.{0,80}")

_SOURCE_NAME = "<deliverable>"


class Band(StrEnum):
    """How good a run seems, from the weakest to the strongest."""

    FAIL = "FAIL"
    LIKELY_WEAK = "LIKELY_WEAK"
    NEEDS_REVIEW = "NEEDS_REVIEW"
    PRE_PASS = "PRE_PASS"


@dataclass(frozen=True)
class Deliverable:
    """The file that a run produced."""

    name: str
    text: str
    # The sandbox compiled it. Its Python may know syntax that the portal's does not.
    compiled: bool = False


@dataclass(frozen=True)
class AgentRun:
    """An agent's attempt at a prompt: what it did, produced and claimed."""

    id: str | int
    prompt: str
    final_message: str
    status: str = FINISHED
    deliverable: Deliverable | None = None
    events: tuple[str, ...] = ()
    expected_band: Band | None = None
    # More that code found out, such as how a sandbox run ended.
    findings: Mapping[str, str] = field(default_factory=dict)


def parse_runs(items: Mapping[str, object]) -> list[AgentRun]:
    """Each item's key says where it is, such as `Line 3`. Raises `AdviceError`, which names that."""
    runs = []
    for place, item in items.items():
        try:
            runs.append(_run(item))
        except AdviceError as error:
            raise AdviceError(f"{place}: {error}") from None
    return runs


def read_runs(rows: Iterable[Row]) -> list[AgentRun]:
    return parse_runs({f"Line {row.source_row}": row.values for row in rows})


def _run(fields: object) -> AgentRun:
    if not isinstance(fields, Mapping):
        raise AdviceError("A run must be a JSON object.")
    for name in ("id", "prompt", "final_message", "status", "deliverable"):
        if name not in fields:
            raise AdviceError(f'The run has no "{name}".')
    if type(fields["id"]) not in (str, int) or fields["id"] == "":
        raise AdviceError('"id" must be text or a whole number.')
    if not (prompt := _text(fields, "prompt")).strip():
        raise AdviceError('"prompt" is empty.')
    if not _STATUS.fullmatch(status := _word(fields, "status")):
        raise AdviceError(f'"status" must be finished, dnf or infra_dnf..., not "{status[:40]}".')
    return AgentRun(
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
        raise AdviceError(f'"{name}" must be text.')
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
        raise AdviceError('"deliverable" must be null, or an object with "name" and "text".')
    return Deliverable(name, _text(fields, "text"))


def _events(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise AdviceError('"events" must be a list.')
    kinds = tuple(_word(_lowered(event), "type") if isinstance(event, Mapping) else "" for event in value)
    for number, kind in enumerate(kinds, 1):
        if kind not in EVENTS:
            raise AdviceError(f'Event {number} must be an object whose "type" is write, render or run.')
    return kinds


def _band(name: str) -> Band | None:
    if name and name not in Band.__members__:
        raise AdviceError(f'"expected_band" must be one of {", ".join(Band)}.')
    return Band(name) if name else None


warnings.filterwarnings("ignore", module=_SOURCE_NAME)


@dataclass(frozen=True)
class FailedFact:
    """A finding of code that fails a run. No judge's answer can fail one."""

    rule: str
    reason: str  # Quotes nothing of the deliverable, which may be withheld.


def failed_fact(run: AgentRun) -> FailedFact | None:
    if run.status.startswith("infra_"):
        return FailedFact(
            "infrastructure", f"infrastructure failure, not a model result: run status {run.status}"
        )
    if run.status != FINISHED:
        return FailedFact("status", "run status DNF")
    if not _exists(run):
        return FailedFact("deliverable", "deliverable missing")
    if run.deliverable and parses(run.deliverable) is False:
        return FailedFact("parse", f"deliverable does not parse as {_type(run.deliverable)[1:].upper()}")
    return None


def evidence(run: AgentRun) -> dict[str, Any]:
    """The facts as the judge is given them."""
    since_write = run.events[::-1][: (*run.events[::-1], "write").index("write")]
    parsed = parses(run.deliverable) if run.deliverable else False
    return {
        "run_status": run.status,
        "deliverable_name": run.deliverable.name if run.deliverable else None,
        "deliverable_exists": _exists(run),
        "deliverable_parses": "no parser for this type" if parsed is None else parsed,
        "rendered_after_last_write": "render" in since_write,
        "run_after_last_write": "run" in since_write,
        **run.findings,
    }


def parses(deliverable: Deliverable) -> bool | None:
    """Whether the file parses as its type. None for a type that has no parser."""
    if deliverable.compiled:
        return True
    if not (parse := _PARSERS.get(_type(deliverable))):
        return None
    try:
        parse(deliverable.text.removeprefix("\ufeff"))
    except (ValueError, SyntaxError, AssertionError, RecursionError, MemoryError, expat.ExpatError):
        return False
    return True


def _exists(run: AgentRun) -> bool:
    return bool(run.deliverable and run.deliverable.text.strip())


def _type(deliverable: Deliverable) -> str:
    return PurePosixPath(deliverable.name.lower()).suffix


def _xml(text: str) -> None:
    # Drawing programs declare entities, which defusedxml refuses. Bare expat fetches nothing, builds no
    # tree, and limits how far entities may expand.
    expat.ParserCreate(namespace_separator=" ").Parse(text, True)


def _json(text: str) -> None:
    json.loads(text, parse_int=str, parse_constant=int)  # `int` refuses NaN and Infinity, as JSON does.


def _python(text: str) -> None:
    compile(text, _SOURCE_NAME, "exec", dont_inherit=True)


class _Page(HTMLParser):
    has_element = False
    in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.has_element = True
        self.in_code = tag in self.CDATA_CONTENT_ELEMENTS

    def handle_endtag(self, tag: str) -> None:
        self.in_code = False


def _html(text: str) -> None:
    """Browsers mend most mistakes, so only a page with no element, or one that is cut off, fails."""
    page = _Page()
    page.feed(text)
    if not page.has_element or page.in_code or page.rawdata.startswith("<"):
        raise ValueError


_PARSERS: dict[str, Callable[[str], None]] = {
    ".xml": _xml,
    ".svg": _xml,
    ".html": _html,
    ".htm": _html,
    ".json": _json,
    ".py": _python,
}
