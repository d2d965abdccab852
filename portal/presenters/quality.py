"""How the judge has done on chain, in words and in plots."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from decisions.advice.quality.figures import percent as share
from governance.advice.figures import WEEK, Figures, Grades, JudgeVersion, Week, judge_figures
from governance.chain.units import moment, percent
from portal.presenters.plots import Dot, Label, Plot, PlotBar, Scale, compact, day_of, time_axis, value_axis
from portal.presenters.summaries import Summary

MARKED_VERSIONS = 9
WEEKS_PLOTTED, WEEKS_LISTED = 104, 13
_WHOLE = Scale(0, 1)
_QUARTERS = (0, 0.25, 0.5, 0.75, 1)
_ACROSS = [Label(_WHOLE.across(each), share(each)) for each in _QUARTERS]
_RATES: dict[str, Callable[[Week], int]] = {
    "Grades that accepted": lambda week: week.accepted * 10_000 // week.grades,
    "Mean confidence that the work passes": lambda week: week.mean_confidence_bps or 0,
    "Grades disputed": lambda week: week.disputed * 10_000 // week.grades,
    "Grades overturned": lambda week: week.overturned * 10_000 // week.grades,
}


def _record(grades: Grades) -> str:
    were = "was" if grades.disputed == 1 else "were"
    return (
        f"{grades.grades:,} grade{'s' * (grades.grades != 1)},"
        f" {grades.disputed:,} {were} disputed and {grades.overturned:,} overturned."
    )


@dataclass(frozen=True)
class QualityPresenter:
    figures: Figures

    @property
    def summary(self) -> Summary:
        """Its headline holds the model's name, which is outside text."""
        if not (tallies := self.figures.tallies):
            return Summary(
                "No decisions have been counted yet", "Figures follow the chain within about ten seconds."
            )
        latest = next((each for each in tallies if each.judge.version), tallies[0])
        judge, total, versions = latest.judge, self.figures.total, self.figures.versions
        named = (
            f", {'version' if judge.from_jev else 'which calls itself'} {judge.model}," if judge.model else ""
        )
        sentences = (
            [f"This version has decided since {moment(versions[-1].at)}."] if len(versions) > 1 else []
        )
        if latest.grades:
            sentences.append(f"Of its {_record(latest)}")
        else:
            sentences.append(
                "None of the grades is its own yet." if total.grades else "No work has been graded yet."
            )
        if total.grades > latest.grades:
            sentences.append(f"Of all judges' and versions' {_record(total)}")
        headline = f"{judge.label}{named} made the latest decision"
        return Summary(headline, " ".join(sentences), "info" if judge.from_jev else "warn")

    @property
    def weeks(self) -> list[tuple[Week, list[str]]]:
        """Each week, with the versions that were in use during it."""
        versions = self.figures.versions
        ends = [*(each.at for each in versions[1:]), math.inf]
        return [
            (
                week,
                [
                    *dict.fromkeys(
                        each.model
                        for each, end in zip(versions, ends, strict=False)
                        if each.at < week.starts_at + WEEK and end > week.starts_at
                    )
                ],
            )
            for week in self.figures.weeks
        ]

    @property
    def latest_weeks(self) -> list[tuple[str, Week]]:
        return [(day_of(week.starts_at), week) for week in self.figures.weeks[::-1][:WEEKS_LISTED]]

    @property
    def marked_versions(self) -> list[JudgeVersion]:
        return self.figures.versions[-MARKED_VERSIONS:]

    @property
    def plots(self) -> list[tuple[str, Plot]]:
        weeks = self.figures.weeks[-WEEKS_PLOTTED:]
        if not any(week.grades for week in weeks):
            return []
        return [(title, self._plot(title, weeks, rate)) for title, rate in _RATES.items()]

    def _plot(self, title: str, weeks: Sequence[Week], rate: Callable[[Week], int]) -> Plot:
        start = weeks[0].starts_at
        times, x_ticks = time_axis(start, weeks[-1].starts_at + WEEK)
        graded = [(week, rate(week)) for week in weeks if week.grades]
        values, y_ticks = value_axis(max(400, *(bps for _, bps in graded)), percent)
        dots = [
            Dot(
                times.across(week.starts_at + WEEK // 2),
                values.down(bps),
                f"Week of {day_of(week.starts_at)}: {percent(bps)}, from {week.grades:,} graded",
            )
            for week, bps in graded
        ]
        # A week with no grade leaves a gap in the line.
        joined = [False, *(b.starts_at - a.starts_at == WEEK for (a, _), (b, _) in pairwise(graded))]
        line = "".join(f"{'L' if on else 'M'}{dot.x} {dot.y}" for on, dot in zip(joined, dots, strict=True))
        marks = [
            Label(times.across(each.at), str(place))
            for place, each in enumerate(self.marked_versions, 1)
            if each.at >= start
        ]
        description = f"{title}, by week. {' '.join(f'{dot.title}.' for dot in dots[-WEEKS_LISTED:])}"
        return Plot(description, x_ticks, y_ticks, line, dots=dots, events=marks)


def present_quality() -> QualityPresenter:
    return QualityPresenter(judge_figures())


def spread_plot(stage: str, counts: Sequence[int]) -> Plot:
    """How many of a stage's decisions fell in each equal range of confidence."""
    (values, y_ticks), step = value_axis(max(counts), compact), 100 // len(counts)
    bars = [
        PlotBar(
            index * step + 0.4,
            top := min(values.down(count), 99),
            step - 0.8,
            round(100 - top, 2),
            f"{index * step}% to {(index + 1) * step}%: {count:,}",
        )
        for index, count in enumerate(counts)
        if count
    ]
    description = f"{stage}s by confidence. {' '.join(f'{bar.title}.' for bar in bars)}"
    return Plot(description, _ACROSS[::2], y_ticks, bars=bars)


def calibration_plot(points: Iterable[Mapping[str, Any]]) -> Plot:
    """How often pay was due, with its range, against how likely the judge said that it was."""
    dots, ranges = [], ""
    for point in points:
        x, seen = _WHOLE.across(point["predicted"]), point["observed"]
        title = (
            f"When it said {share(point['predicted'])}, pay was due in {seen['count']} of {seen['of']} cases."
        )
        dots.append(Dot(x, _WHOLE.down(seen["rate"]), title))
        ranges += f"M{x} {_WHOLE.down(seen['low'])}V{_WHOLE.down(seen['high'])}"
    up = [Label(_WHOLE.down(each), share(each)) for each in _QUARTERS]
    description = f"Calibration. {' '.join(dot.title for dot in dots)}"
    return Plot(description, _ACROSS, up, ranges, guide="M0 100L100 0", dots=dots)
