"""A delivery as a run: the brief is the prompt, its prose the message, its code or data the deliverable."""

import re

from markdown_it import MarkdownIt

from decisions.advice.verdicts.facts import parses
from decisions.advice.verdicts.runs import Band, Deliverable, Run
from decisions.advice.verdicts.verdicts import judge_run
from decisions.documents.brief import Brief
from decisions.documents.evidence import Execution
from decisions.documents.fences import fences
from decisions.documents.result import python_code

DATA_LABELS = ("json", "svg", "xml", "html")
_BLOCKS = MarkdownIt("zero").enable(["fence", "list"]).disable("inline")


def run_from_delivery(
    run_id: str | int, brief: Brief, result: str, execution: Execution | None = None
) -> Run:
    findings = {}
    if execution:
        findings["last_run_outcome"] = execution.outcome
        if execution.checks:
            findings["task_checks"] = execution.checks
    return Run(
        id=run_id,
        prompt=brief.full_text,
        # With no prose, the work has to speak for itself.
        final_message=_prose(result) or result,
        deliverable=_deliverable(brief, result, execution),
        events=("write", "run") if execution else ("write",),
        findings=findings,
    )


def reason_to_hold(brief: Brief, result: str) -> str | None:
    """Why a worker should not deliver this yet. Doubt, or a judge that is down, holds nothing."""
    verdict = judge_run(run_from_delivery("draft", brief, result))
    return verdict.reason if verdict.band in (Band.FAIL, Band.LIKELY_WEAK) else None


def _deliverable(brief: Brief, result: str, execution: Execution | None) -> Deliverable:
    if code := python_code(result):
        return Deliverable(
            "result.py", code, compiled=execution is not None and execution.outcome != "failed"
        )
    blocks = [fence for fence in fences(result) if fence.body.strip()]
    for fence in blocks:
        if (label := fence.label.partition(" ")[0]) in DATA_LABELS:
            return Deliverable(f"result.{label}", fence.body)
    text = blocks[0].body if blocks else result
    is_data = text.lstrip().startswith(("{", "[")) and parses(Deliverable("result.json", text))
    return Deliverable("result.json" if brief.json_schema or is_data else "result.txt", text)


def _prose(result: str) -> str:
    lines = re.split(r"\r\n?|\n", result)
    for token in reversed(_BLOCKS.parse(result)):
        if token.type == "fence" and token.map:
            del lines[slice(*token.map)]
    return "\n".join(lines).strip()
