"""A report in words, for a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from decisions.spending import dollars

Figures = Mapping[str, Any]


def set_lines(described: Figures) -> Iterator[str]:
    cases, correct = described["cases"], described["correct"]
    yield f"{cases:,} cases: {correct:,} correct, {cases - correct:,} wrong. Set {described['hash']}"
    if described["missing_kinds"]:
        yield f"The set lacks: {', '.join(described['missing_kinds'])}."


def report_lines(report: Figures) -> Iterator[str]:
    yield from set_lines(report["set"])
    yield f"Work is paid from a confidence of {percent(report['threshold'])}. Ranges are Wilson's, at 95%."
    for judge in report["judges"]:
        yield ""
        yield from _judge_lines(judge)


def _judge_lines(judge: Figures) -> Iterator[str]:
    yield judge["label"]
    alone, latency = judge["judge_alone"], judge["latency_ms"]
    facts = {
        "Calls itself": ", ".join(judge["models"]),
        "Answered": _share(judge["answered"]),
        "Coverage": _rate(judge["coverage"]),
        "Wrong work paid": _rate(judge["wrong_paid"]),
        "  by the judge alone": _rate(alone["wrong_paid"]),
        "Correct work refused": _rate(judge["correct_refused"]),
        "Fell back": _rate(judge["fallback"]) if judge["fallback"]["of"] else "",
        "Latency": f"median {latency['median']:,} ms, p95 {latency['p95']:,} ms",
        "Cost": cost(judge["cost"]),
    }
    yield from (f"  {name:<22}{value}" for name, value in facts.items() if value)
    yield from (f"  {one['cases']:,} x {one['problem']}" for one in judge["problems"])
    if not judge["answered"]["count"]:
        return
    yield from _table("Threshold", [(percent(row["threshold"]), row) for row in judge["thresholds"]])
    yield from _table("Kind", [(row["kind"], row) for row in judge["kinds"]])
    if judge["calibration"]:
        yield ""
        yield f"  {'Said pay was due':<22}It was"
    for point in judge["calibration"]:
        yield f"  {percent(point['predicted']):<22}{_rate(point['observed'])}"


def _table(heading: str, rows: list[tuple[str, Figures]]) -> Iterator[str]:
    yield ""
    yield f"  {heading:<22}{'Coverage':<16}{'Wrong paid':<16}Correct refused"
    for name, row in rows:
        coverage, wrong, correct = (_share(row[key]) for key in ("coverage", "wrong_paid", "correct_refused"))
        yield f"  {name:<21} {coverage:<16}{wrong:<16}{correct}"


def percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"


def _share(rate: Figures) -> str:
    return f"{rate['count']:,} of {rate['of']:,}" if rate["of"] else "-"


def _rate(rate: Figures) -> str:
    if not rate["of"]:
        return "no such case was answered"
    return f"{_share(rate)}, {percent(rate['rate'])} ({percent(rate['low'])} to {percent(rate['high'])})"


def cost(cost: Figures) -> str:
    known = dollars(cost["known_nano_usd"])
    if not cost["unknown_cases"]:
        return known
    unknown = f"unknown for {cost['unknown_cases']:,} cases"
    return f"{unknown}, and {known} for the rest" if cost["known_nano_usd"] else unknown
