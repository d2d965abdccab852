"""Versions and findings in plain lines."""

from decisions.advice.datasets.exact import Finding
from decisions.advice.datasets.semantic.summaries import Summary
from decisions.models import DatasetVersion
from decisions.spending import dollars


def title(version: DatasetVersion) -> str:
    use = ", a source of house tasks" if version.dataset.supplies_house_tasks else ""
    shape = f"{version.row_count:,} rows of {', '.join(version.columns)}"
    return f"{version.dataset.name}@{version.number}{use}: {shape}"


def finding_lines(label: str, finding: Finding) -> list[str]:
    return [f"{label}: {finding.rows:,}", *(f"  row {e.source_row}: {e.detail}" for e in finding.examples)]


def cost(summary: Summary) -> str:
    known = dollars(summary.known_cost_nano_usd)
    if not summary.unknown_costs:
        return known
    unknown = f"unknown for {summary.unknown_costs:,} of the requests"
    return f"{known}, and {unknown}" if summary.known_cost_nano_usd else unknown


def summary_lines(summary: Summary) -> list[str]:
    lines = [
        f"Check {summary.audit}: {summary.checked:,} of {summary.rows:,} rows. "
        f"Judge: {summary.judge or 'none'}. Cost: {cost(summary)}."
    ]
    for name, tally in summary.questions.items():
        unknown = summary.rows - tally.passed - tally.failed
        lines.append(f"{name}: {tally.passed:,} passed, {tally.failed:,} failed, {unknown:,} unknown")
        lines += [f"  row {e.source_row}: {e.mark}. {e.explanation}" for e in tally.examples]
    return lines
