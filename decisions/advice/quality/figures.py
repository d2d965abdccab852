"""A judge's error rates, coverage, calibration and cost, as numbers and in words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Any

from decisions.advice.quality.judges import JudgeGrade
from decisions.calls import dollars, total_cost
from decisions.jev.basis_points import CERTAIN, from_bps

THRESHOLDS_BPS = range(5_000, CERTAIN, 500)
CALIBRATION_BINS = 10
_Z = NormalDist().inv_cdf(0.975)

Figures = Mapping[str, Any]


@dataclass(frozen=True)
class GradedCase:
    """One case, as one judge graded it."""

    case: str
    kind: str
    deserves_pay: bool
    # The work failed its checks or its schema.
    refused_by_code: bool
    grade: JudgeGrade

    def is_sure(self, threshold_bps: int) -> bool:
        """An answer with no probabilities has no confidence to hold to a threshold, and so stands."""
        paid = self.grade.paid_bps
        return paid is None or (paid if self.grade.accepts else CERTAIN - paid) >= threshold_bps

    def is_paid(self, threshold_bps: int, *, by_judge_alone: bool = False) -> bool:
        allowed = by_judge_alone or not self.refused_by_code
        return allowed and bool(self.grade.accepts) and self.is_sure(threshold_bps)

    def is_covered(self, threshold_bps: int) -> bool:
        return self.grade.accepts is not None and (self.refused_by_code or self.is_sure(threshold_bps))


def rate(outcomes: Iterable[bool]) -> dict[str, Any]:
    """How many are true, of how many."""
    tally = Counter(outcomes)
    return interval(tally[True], tally.total())


def interval(count: int, of: int) -> dict[str, Any]:
    """A rate with Wilson's 95% interval. Of none, nothing can be said."""
    if not of:
        return {"count": 0, "of": 0, "rate": None, "low": None, "high": None}
    centre = (count + _Z**2 / 2) / (of + _Z**2)
    margin = _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
    low, high = max(0.0, centre - margin), min(1.0, centre + margin)
    return {
        "count": count,
        "of": of,
        "rate": round(count / of, 6),
        "low": round(low, 6),
        "high": round(high, 6),
    }


def figures(trials: Sequence[GradedCase], threshold_bps: int) -> dict[str, Any]:
    grades = [trial.grade for trial in trials]
    kinds = defaultdict(list)
    for trial in trials:
        kinds[trial.kind].append(trial)
    costs = [grade.cost_nano_usd for grade in grades]
    latencies = sorted(grade.latency_ms for grade in grades)
    return {
        "models": sorted({model for grade in grades for model in grade.models}),
        "answered": rate(grade.accepts is not None for grade in grades),
        **_at(trials, threshold_bps),
        "judge_alone": _errors(trials, threshold_bps, by_judge_alone=True),
        "fallback": rate(grade.fell_back for grade in grades if grade.fell_back is not None),
        "latency_ms": {"median": _quantile(latencies, 0.5), "p95": _quantile(latencies, 0.95)},
        "cost": {
            "total_nano_usd": total_cost(costs),
            "known_nano_usd": sum(filter(None, costs)),
            "unknown_cases": costs.count(None),
        },
        "calibration": _calibration(trials),
        "thresholds": [
            {"threshold": from_bps(bps), **_at(trials, bps)}
            for bps in sorted({*THRESHOLDS_BPS, threshold_bps})
        ],
        "kinds": [
            {"kind": kind, "cases": len(of), **_at(of, threshold_bps)} for kind, of in sorted(kinds.items())
        ],
        "problems": [
            {"problem": problem, "cases": count}
            for problem, count in Counter(grade.problem for grade in grades if grade.problem).most_common()
        ],
    }


def _at(trials: Sequence[GradedCase], threshold_bps: int) -> dict[str, Any]:
    coverage = rate(trial.is_covered(threshold_bps) for trial in trials)
    return {"coverage": coverage, **_errors(trials, threshold_bps, by_judge_alone=False)}


def _errors(trials: Sequence[GradedCase], threshold_bps: int, *, by_judge_alone: bool) -> dict[str, Any]:
    """A case with no answer is in neither rate: the brain would ask again, not pay or refuse."""
    answered = [
        (trial.deserves_pay, trial.is_paid(threshold_bps, by_judge_alone=by_judge_alone))
        for trial in trials
        if trial.grade.accepts is not None
    ]
    return {
        "wrong_paid": rate(paid for deserved, paid in answered if not deserved),
        "correct_refused": rate(not paid for deserved, paid in answered if deserved),
    }


def _calibration(trials: Sequence[GradedCase]) -> list[dict[str, Any]]:
    """A point for each tenth that has cases: how likely the judge said pay was due, and how often it was."""
    bins = defaultdict(list)
    for trial in trials:
        if (paid := trial.grade.paid_bps) is not None:
            bins[min(paid * CALIBRATION_BINS // CERTAIN, CALIBRATION_BINS - 1)].append(
                (paid, trial.deserves_pay)
            )
    return [
        {
            "from": index / CALIBRATION_BINS,
            "to": (index + 1) / CALIBRATION_BINS,
            "predicted": from_bps(round(fmean(paid for paid, _ in points))),
            "observed": rate(deserved for _, deserved in points),
        }
        for index, points in sorted(bins.items())
    ]


def _quantile(ordered: Sequence[int], share: float) -> int:
    return ordered[math.ceil(share * len(ordered)) - 1]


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
