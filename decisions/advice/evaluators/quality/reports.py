"""Measuring judges on a labelled set, and keeping and publishing what was found."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from decisions.advice.evaluators.quality.cases import Case, set_hash
from decisions.advice.evaluators.quality.figures import Trial, figures
from decisions.advice.evaluators.quality.judges import Judge, available, grades, identity
from decisions.advice.evaluators.rubric import Refused
from decisions.jev.basis_points import CERTAIN, from_bps, to_bps
from decisions.jev.size import text_tokens
from decisions.models.evaluators import Report
from decisions.questions.confidence import EVEN
from decisions.questions.question import Question
from decisions.questions.work import grade_question
from decisions.sandbox.examine import brief_defect, examine
from decisions.text import storable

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


def evaluate(
    cases: Sequence[Case],
    judges: Sequence[Judge] = (),
    *,
    title: str,
    threshold_bps: int = DEFAULT_THRESHOLD_BPS,
    progress: Callable[[int], None] = lambda done: None,
) -> Report:
    """Store an unpublished report on these judges, or on all that are configured.

    Raises `Refused` or `SandboxFailure`, and only before any judge has been paid.
    """
    judges = _checked(judges)
    if not cases:
        raise Refused("cases", "The set has no cases.")
    if not EVEN <= threshold_bps <= CERTAIN:
        raise Refused("threshold", "The threshold must be from 50% to 100%.")
    questions = _questions(cases)
    trials: dict[Judge, list[Trial]] = {judge: [] for judge in judges}
    with ThreadPoolExecutor(ASKS_AT_ONCE) as pool:
        graded = pool.map(lambda question: grades(question, judges), questions)
        try:
            for done, (case, question, found) in enumerate(zip(cases, questions, graded, strict=True), 1):
                for judge, grade in found.items():
                    trials[judge].append(
                        Trial(case.id, case.kind, case.deserves_pay, question.refused, grade)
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
        raise Refused("", "No judge answered any case, so there is nothing to publish.")
    report.published_at = report.published_at or timezone.now()
    report.save(update_fields=["published_at"])


def unpublish(report: Report) -> None:
    report.published_at = None
    report.save(update_fields=["published_at"])


def published() -> QuerySet[Report]:
    return Report.objects.filter(published_at__isnull=False).defer("cases").order_by("-published_at")


def public_json(report: Report) -> dict[str, Any]:
    """All that may be shown of a published report."""
    return {
        "id": report.pk,
        "title": report.title,
        "created_at": report.created_at.isoformat(),
        "published": report.published_at is not None,
        **report.figures,
    }


def misjudged(report: Report) -> Iterator[tuple[str, Trial]]:
    """Each case that a judge got wrong at the report's threshold, with that judge's label. For staff only."""
    threshold_bps = to_bps(report.figures["threshold"])
    for judge in report.figures["judges"]:
        for trial in msgspec.convert(report.cases[judge["judge"]], list[Trial]):
            if trial.grade.accepts is not None and trial.is_paid(threshold_bps) != trial.deserves_pay:
                yield judge["label"], trial


def _checked(judges: Sequence[Judge]) -> list[Judge]:
    possible = available()
    if not possible:
        raise Refused("judges", "No judge is configured. Set TYPESAFE_API_KEY or OPENROUTER_API_KEY.")
    for judge in judges:
        if judge not in possible:
            lacking = (
                "OPENROUTER_API_KEY or CHAT_URL" if Judge.JEV in possible else "TYPESAFE_API_KEY or JEV_URL"
            )
            raise Refused("judges", f"The judge {judge} needs {lacking}.")
    return list(dict.fromkeys(judges)) or possible


def _questions(cases: Sequence[Case]) -> list[Question]:
    # More runs than cores would only slow each one.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, ASKS_AT_ONCE)) as pool:
        first_of_brief = {case.brief: case for case in reversed(cases)}
        for case, defect in zip(first_of_brief.values(), pool.map(brief_defect, first_of_brief), strict=True):
            if defect:
                raise Refused("cases", f"{case.id}: {defect}")
        return list(pool.map(_question, cases))


def _question(case: Case) -> Question:
    return grade_question(case.brief, case.result, examine(case.brief, case.result), reference=case.reference)
