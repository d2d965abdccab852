"""A labelled set: deliveries, each with its brief and the grade that it deserves."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import islice

from decisions.advice.datasets.files import Row, UnreadableFile, column_name
from decisions.advice.datasets.levels import levels_in, pass_index_in
from decisions.documents.brief import Brief, BriefError
from decisions.documents.fences import fenced
from decisions.documents.result import MAX_BYTES as MAX_RESULT_BYTES
from decisions.keccak import keccak_hex
from decisions.records.canonical import canonical
from decisions.text import storable, well_formed

MAX_CASES = 5_000
UNLABELLED = "unlabelled"

_EXPECTED = {
    **dict.fromkeys(("accept", "accepted", "pay", "paid", "pass", "yes", "true", "1"), True),
    **dict.fromkeys(("reject", "rejected", "refund", "refunded", "fail", "no", "false", "0"), False),
}


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    brief: Brief
    result: str
    reference: str | None
    deserves_pay: bool


def read_cases(rows: Iterable[Row]) -> list[Case]:
    """Raises `UnreadableFile`, naming the row. Columns that are not ours are ignored."""
    cases = []
    for row in islice(rows, MAX_CASES + 1):
        try:
            cases.append(_case(row))
        except BriefError as error:
            raise UnreadableFile(f"Row {row.source_row}: {error}") from None
    if len(cases) > MAX_CASES:
        raise UnreadableFile(f"There are more cases than the limit of {MAX_CASES:,}.")
    return cases


def set_hash(cases: Iterable[Case]) -> str:
    """The same for the same cases, so that two reports can show that they measured one frozen set."""
    return keccak_hex("".join(keccak_hex(canonical(asdict(case))) for case in cases).encode())


def _case(row: Row) -> Case:
    for column in ("brief", "levels", "result", "expected"):
        if not row.text(column).strip():
            raise BriefError(f'"{column}" is missing or empty.')
    expected = _EXPECTED.get(column_name(row.text("expected")).rstrip("."))
    if expected is None:
        raise BriefError(f'"expected" is "{row.text("expected")[:40]}"; it must be accept or reject.')
    result = well_formed(row.text("result"))
    if len(result.encode()) > MAX_RESULT_BYTES:
        raise BriefError(f"The result is longer than the limit of {MAX_RESULT_BYTES:,} bytes.")
    return Case(
        id=storable(row.first("id")[:120]) or f"row {row.source_row}",
        kind=storable(column_name(row.first("kind", "flaw"))[:60]).replace("_", "-") or UNLABELLED,
        brief=_brief(row),
        result=result,
        reference=row.first("reference") or None,
        deserves_pay=expected,
    )


def _brief(row: Row) -> Brief:
    tests = [("python checks", row.text("checks")), ("json schema", row.text("schema"))]
    text = "\n\n".join([row.text("brief").rstrip(), *(fenced(*test) for test in tests if test[1].strip())])
    levels = levels_in(row)
    pass_index = pass_index_in(row, default="0" if len(levels) <= 2 else "")
    fields = {"title": row.first("title"), "brief": text, "levels": levels, "passIndex": pass_index}
    return Brief.parse(well_formed(json.dumps(fields, ensure_ascii=False)).encode())
