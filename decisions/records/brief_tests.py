"""Checks that a grade or a ruling ran the tests that its brief sets: checks, a schema or a sealed key."""

import re
from collections.abc import Iterator
from typing import Any

from decisions.canonical import as_object
from decisions.documents.fences import fences
from decisions.documents.seals import KEY_LABEL, KeySeal, sha256
from decisions.records.reader import ParsedRecord
from decisions.records.verdicts import Check, CheckStatus

# BrainChain's prompts have held a result to the brief's schema from this version on.
FIRST_PROMPT_WITH_SHAPE = 2
_CHECKS_BLOCK = re.compile(r"```[ \t]*(?:python|py|javascript|js|mjs|node)[ \t]+checks", re.IGNORECASE)
_KEY_LEVELS = {"exact": ("exact", "none"), "fields": ("exact", "tolerance", "none")}


def seal_of(brief_text: str) -> KeySeal | None:
    """The seal in the brief's first `answer key` block. A malformed block seals nothing."""
    return next((KeySeal.parse(fence.body) for fence in fences(brief_text) if fence.label == KEY_LABEL), None)


def sealed_key(record: ParsedRecord, seal: KeySeal | None) -> Iterator[Check]:
    """The record compared the work with the key that the brief seals, and does not give the key away."""
    name = "sealed key"
    if "key" not in record.state and not (seal and "key" in record.tests):
        if seal:
            yield Check(
                name, CheckStatus.SKIP, "The brief seals a key, and the record compared nothing with it."
            )
        return
    if seal is None:
        yield Check(name, CheckStatus.FAIL, "The judge was told of a key that the brief does not seal.")
        return
    level = as_object(record.state.get("key")).get("level")
    outcome = "failed" if level == "none" else "passed"
    expected = {"level": level, "match": seal.match, "outcome": outcome, "sha256": seal.sha256}
    yield Check.that(
        name,
        level in _KEY_LEVELS[seal.match]
        and record.state["key"] == expected
        and record.tests.get("key") == outcome,
        "The comparison names the brief's seal, and its outcome follows from its level.",
        "The comparison differs from the brief's seal, or its outcome from its level.",
    )
    yield Check.that(
        "key secrecy",
        not _holds_key([record.fields, record.state], seal),
        "The record does not hold the sealed key.",
        "The record gives away the sealed key.",
    )


def _holds_key(value: Any, seal: KeySeal) -> bool:
    if isinstance(value, dict):
        return {"salt", "answer"} <= value.keys() or _holds_key([*value, *value.values()], seal)
    if isinstance(value, list):
        return any(_holds_key(item, seal) for item in value)
    return isinstance(value, str) and sha256(value) == seal.sha256


def tests_of_task(record: ParsedRecord, brief_text: str) -> Iterator[Check]:
    """The record gives an outcome for the brief's checks and schema, if its brain ran those at the time."""
    versions = as_object(record.fields.get("versions"))
    python, javascript = (_has_block(brief_text, f"{name} checks") for name in ("python", "javascript"))
    run = as_object(record.state.get("execution"))
    if "ran" in run and "checks" not in run and "checks" not in record.tests and (python or javascript):
        yield Check(
            "brief's checks", CheckStatus.NOTE, "The checks never reached the work, so they say nothing."
        )
    elif python or javascript:
        runs_checks = "jevPaid" in record.fields or record.panel is not None
        # JavaScript is run by BrainChain's brain, whose records have `versions`, and since our `sandbox`.
        runs_these = python or versions or "sandbox" in record.fields
        yield _has_outcome(record, "checks", "checks", required=runs_checks and bool(runs_these))
    if _has_block(brief_text, "json schema"):
        prompt = versions.get("prompt")
        required = isinstance(prompt, int) and prompt >= FIRST_PROMPT_WITH_SHAPE
        yield _has_outcome(record, "shape", "schema", required=required)


def _has_block(brief_text: str, label: str) -> bool:
    # Brains differ on the rarer ways to open a block, so only the plain one binds them all.
    return f"```{label}\n" in brief_text and any(
        fence.label == label and fence.body.strip() for fence in fences(brief_text)
    )


def _has_outcome(record: ParsedRecord, field: str, test: str, *, required: bool) -> Check:
    name = f"brief's {test}"
    if record.tests.get(field) in ("passed", "failed"):
        return Check(name, CheckStatus.PASS, f"The record gives the outcome of the brief's {test}.")
    if required:
        return Check(name, CheckStatus.FAIL, f"The record gives no outcome for the brief's {test}.")
    return Check(name, CheckStatus.SKIP, f"A record of this age need not give an outcome for the {test}.")


def tests_of_outside_work(record: ParsedRecord, *, may_run_checks: bool) -> Iterator[Check]:
    """A paid grade runs only the checks that end its brief, and an ACP grade none."""
    if "checks" in record.tests:
        ends_with_checks = _CHECKS_BLOCK.search(record.brief) and record.brief.rstrip().endswith("```")
        yield Check.that(
            "brief's checks",
            bool(may_run_checks and ends_with_checks),
            "The checks that ran are the brief's last block.",
            "The record gives an outcome for checks that this grade cannot have run.",
        )
