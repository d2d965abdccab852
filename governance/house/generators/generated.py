import json
from dataclasses import dataclass

from decisions.documents.brief import Brief
from decisions.documents.fences import fenced

_EXACT_LEVELS = (
    "Every value is right, in the form asked for",
    "In the form asked for, but at least one value is wrong or missing",
    "Not an answer to the brief",
)


@dataclass(frozen=True)
class Generated:
    brief: Brief
    reference: str
    """The answer key that Jev is shown. Secret until the task is graded."""
    exact: bool
    """Whether code can compare a result with the reference."""


def table_task(title: str, instructions: str, header: str, rows: list[str], answer: object) -> Generated:
    """A task over a small table, with one right answer in JSON."""
    table = fenced("csv", "\n".join([header, *rows]))
    text = f"{instructions}\n\n{table}\n\nDeliver the JSON and nothing else."
    return Generated(Brief(title, text, _EXACT_LEVELS, 0), json.dumps(answer), exact=True)
