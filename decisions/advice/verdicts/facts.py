"""What code can tell about a run. Only these facts can fail one."""

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import PurePosixPath
from typing import Any
from xml.parsers import expat

from decisions.advice.verdicts.runs import FINISHED, Deliverable, Run

_SOURCE_NAME = "<deliverable>"
warnings.filterwarnings("ignore", module=_SOURCE_NAME)


@dataclass(frozen=True)
class FailedFact:
    rule: str
    reason: str  # Quotes nothing of the deliverable, which may be withheld.


def failed_fact(run: Run) -> FailedFact | None:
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


def evidence(run: Run) -> dict[str, Any]:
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
    """None for a type that has no parser."""
    if deliverable.compiled:
        return True
    if not (parse := _PARSERS.get(_type(deliverable))):
        return None
    try:
        parse(deliverable.text.removeprefix("\ufeff"))
    except (ValueError, SyntaxError, AssertionError, RecursionError, MemoryError, expat.ExpatError):
        return False
    return True


def _exists(run: Run) -> bool:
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
