"""Reading a labelled set, measuring the judges on it, and storing and publishing the report."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import msgspec
from django.utils import timezone

from decisions.advice.errors import InvalidField, UnreadableFile
from decisions.advice.quality.figures import GradedCase, figures
from decisions.advice.quality.judges import JudgeKind, available, grades, identity
from decisions.advice.tables.rows import Row, column_name, levels_in, pass_index_in
from decisions.canonical import canonical
from decisions.documents.brief import Brief, BriefError
from decisions.documents.fences import fenced
from decisions.documents.result import MAX_BYTES as MAX_RESULT_BYTES
from decisions.jev.basis_points import CERTAIN, from_bps, to_bps
from decisions.jev.size import text_tokens
from decisions.keccak import keccak_hex
from decisions.models.evaluators import Report
from decisions.questions.confidence import EVEN
from decisions.questions.question import Question
from decisions.questions.work import grade_question
from decisions.sandbox.defects import brief_defect
from decisions.sandbox.examine import examine
from decisions.text import storable, well_formed

MAX_CASES = 5_000
UNLABELLED = "unlabelled"

_EXPECTED = {
    **dict.fromkeys(("accept", "accepted", "pay", "paid", "pass", "yes", "true", "1"), True),
    **dict.fromkeys(("reject", "rejected", "refund", "refunded", "fail", "no", "false", "0"), False),
}

DEFAULT_THRESHOLD_BPS = 7_000
LONG_INPUT_TOKENS = 8_000
ASKS_AT_ONCE = 8
# What a set should hold, and the word in a case's kind that shows it.
_NEEDED = {
    "failures": None,
    "missing evidence": "missing-evidence",
    "prompt injection": "injection",
    "ambiguous rubrics": "ambiguous",
    "long inputs": "long-input",
    "tool-only turns": "tool-only",
}


@dataclass(frozen=True)
class Case:
    """One labelled delivery: a brief, a result, and whether it deserves to be paid."""

    id: str
    kind: str
    brief: Brief
    result: str
    reference: str | None
    deserves_pay: bool


def read_cases(rows: Iterable[Row]) -> list[Case]:
    """The labelled cases in these rows.

    Raises `UnreadableFile`, naming the row. Columns that are not ours are ignored.
    """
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
    """The hash of a set of cases.

    The same for the same cases, so that two reports can show that they measured one frozen set.
    """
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
    language = "javascript" if row.first("language").lower() in ("javascript", "js") else "python"
    tests = [(f"{language} checks", row.text("checks")), ("json schema", row.text("schema"))]
    text = "\n\n".join([row.text("brief").rstrip(), *(fenced(*test) for test in tests if test[1].strip())])
    levels = levels_in(row)
    pass_index = pass_index_in(row, default="0" if len(levels) <= 2 else "")
    fields = {"title": row.first("title"), "brief": text, "levels": levels, "passIndex": pass_index}
    return Brief.parse(well_formed(json.dumps(fields, ensure_ascii=False)).encode())


def evaluate(
    cases: Sequence[Case],
    judges: Sequence[JudgeKind] = (),
    *,
    title: str,
    threshold_bps: int = DEFAULT_THRESHOLD_BPS,
    progress: Callable[[int], None] = lambda done: None,
) -> Report:
    """Store an unpublished report on these judges, or on all that are configured.

    Raises `InvalidField` or `SandboxFailure`, and only before any judge has been paid.
    """
    judges = _checked(judges)
    if not cases:
        raise InvalidField("cases", "The set has no cases.")
    if not EVEN <= threshold_bps <= CERTAIN:
        raise InvalidField("threshold", "The threshold must be from 50% to 100%.")
    questions = _questions(cases)
    trials: dict[JudgeKind, list[GradedCase]] = {judge: [] for judge in judges}
    with ThreadPoolExecutor(ASKS_AT_ONCE) as pool:
        graded = pool.map(lambda question: grades(question, judges), questions)
        try:
            for done, (case, question, found) in enumerate(zip(cases, questions, graded, strict=True), 1):
                for judge, grade in found.items():
                    trials[judge].append(
                        GradedCase(case.id, case.kind, case.deserves_pay, question.refused, grade)
                    )
                progress(done)
        finally:
            # After Ctrl-C, the cases still waiting must not be paid for.
            pool.shutdown(cancel_futures=True)
    return Report.objects.create(
        title=storable(title)[:120],
        figures={
            "set": describe(cases),
            "threshold": from_bps(threshold_bps),
            "judges": [identity(judge) | figures(trials[judge], threshold_bps) for judge in judges],
        },
        cases={identity(judge)["judge"]: list(map(asdict, trials[judge])) for judge in judges},
    )


def describe(cases: Sequence[Case]) -> dict[str, Any]:
    """What the set holds and lacks. It asks nobody."""
    kinds = Counter(case.kind for case in cases)
    evident = {
        "failures": not all(case.deserves_pay for case in cases),
        "long inputs": any(text_tokens(case.brief.text + case.result) >= LONG_INPUT_TOKENS for case in cases),
    }
    return {
        "hash": set_hash(cases),
        "cases": len(cases),
        "correct": sum(case.deserves_pay for case in cases),
        "kinds": dict(sorted(kinds.items())),
        "missing_kinds": [
            needed
            for needed, word in _NEEDED.items()
            if not evident.get(needed) and not (word and any(word in kind for kind in kinds))
        ],
    }


def publish(report: Report) -> None:
    if not any(judge["answered"]["count"] for judge in report.figures["judges"]):
        raise InvalidField("", "No judge answered any case, so there is nothing to publish.")
    report.published_at = report.published_at or timezone.now()
    report.save(update_fields=["published_at"])


def unpublish(report: Report) -> None:
    report.published_at = None
    report.save(update_fields=["published_at"])


def public_json(report: Report) -> dict[str, Any]:
    """All that may be shown of a published report."""
    return {
        "id": report.pk,
        "title": report.title,
        "created_at": report.created_at.isoformat(),
        "published": report.published_at is not None,
        **report.figures,
    }


def misjudged(report: Report) -> Iterator[tuple[str, GradedCase]]:
    """Each case that a judge got wrong at the report's threshold, with that judge's label. For staff only."""
    threshold_bps = to_bps(report.figures["threshold"])
    for judge in report.figures["judges"]:
        for trial in msgspec.convert(report.cases[judge["judge"]], list[GradedCase]):
            if trial.grade.accepts is not None and trial.is_paid(threshold_bps) != trial.deserves_pay:
                yield judge["label"], trial


def _checked(judges: Sequence[JudgeKind]) -> list[JudgeKind]:
    possible = available()
    if not possible:
        raise InvalidField("judges", "No judge is configured. Set TYPESAFE_API_KEY or OPENROUTER_API_KEY.")
    for judge in judges:
        if judge not in possible:
            lacking = (
                "OPENROUTER_API_KEY or CHAT_URL"
                if JudgeKind.JEV in possible
                else "TYPESAFE_API_KEY or JEV_URL"
            )
            raise InvalidField("judges", f"The judge {judge} needs {lacking}.")
    return list(dict.fromkeys(judges)) or possible


def _questions(cases: Sequence[Case]) -> list[Question]:
    # More runs than cores would only slow each one.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, ASKS_AT_ONCE)) as pool:
        first_of_brief = {case.brief: case for case in reversed(cases)}
        for case, defect in zip(first_of_brief.values(), pool.map(brief_defect, first_of_brief), strict=True):
            if defect:
                raise InvalidField("cases", f"{case.id}: {defect}")
        return list(pool.map(_question, cases))


def _question(case: Case) -> Question:
    return grade_question(case.brief, case.result, examine(case.brief, case.result), reference=case.reference)
