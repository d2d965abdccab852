"""Plots, as shapes for `{% plot %}` to draw. A place is a percentage of the plot's width or height.

So a plot fills any width, while its text and lines keep their size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

from governance.chain.units import DAY, HOUR, LAST_MOMENT

# More points than this do not show, even on a wide screen.
MOST_POINTS = 400
_TIME_UNITS = (DAY, HOUR, 60, 1)


class Label(NamedTuple):
    at: float
    text: str


class Dot(NamedTuple):
    x: float
    y: float
    title: str


class PlotBar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    title: str


@dataclass(frozen=True)
class Plot:
    """`description` says in words what the plot shows, for those who cannot see it."""

    description: str
    x_ticks: Sequence[Label]
    y_ticks: Sequence[Label]
    # SVG paths. The guide is dashed, and the area shaded.
    line: str = ""
    guide: str = ""
    area: str = ""
    dots: Sequence[Dot] = ()
    bars: Sequence[PlotBar] = ()
    # Numbered upright lines.
    events: Sequence[Label] = ()


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def across(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        return round(100 - self.across(value), 2)


def day_of(timestamp: int) -> str:
    moment = datetime.fromtimestamp(min(timestamp, LAST_MOMENT), UTC)
    return f"{moment.day} {moment:%b %Y}"


def time_axis(start: int, end: int) -> tuple[Scale, list[Label]]:
    """It spans at least a day."""
    start = min(start, end - DAY)
    scale = Scale(start, end)
    moments = (start, (start + end) // 2, end) if end - start >= 4 * DAY else (start, end)
    return scale, [Label(scale.across(each), day_of(each)) for each in moments]


def value_axis(most: int, show: Callable[[int], str], *, is_time: bool = False) -> tuple[Scale, list[Label]]:
    """From zero to a round number, in at most four steps."""
    unit = next((each for each in _TIME_UNITS if each <= most), 1) if is_time else 1
    steps = (unit * (tenths * 10**power // 10) for power in count() for tenths in (10, 20, 25, 50))
    step = next(each for each in steps if 4 * each >= most)
    ticks = range(0, max(most, 1) + step, step)
    scale = Scale(0, ticks[-1])
    return scale, [Label(scale.down(each), show(each)) for each in ticks]


def compact(number: float) -> str:
    """`1.5`, `250`, `12k` or `3M`, for a tick."""
    for size, suffix in ((1e15, ""), (1e12, "T"), (1e9, "B"), (1e6, "M"), (1e4, "k")):
        if number >= size:
            return f"{number / (1e3 if suffix == 'k' else size):g}{suffix}" if suffix else f"{number:.1e}"
    return f"{number:,.6f}".rstrip("0").rstrip(".")


def step_plot(
    description: str,
    points: Sequence[tuple[int, int, str]],
    now: int,
    show: Callable[[int], str],
    *,
    is_time: bool = False,
) -> Plot:
    """A value that holds from each point to the next, and then until now. A point is (time, value, title)."""
    times, x_ticks = time_axis(points[0][0], max(now, points[-1][0]))
    values, y_ticks = value_axis(max(value for _, value, _ in points), show, is_time=is_time)
    dots = [Dot(times.across(at), values.down(max(value, 0)), title) for at, value, title in points]
    # Of the points that share a column, the last is drawn.
    dots = list({round(dot.x * MOST_POINTS / 100): dot for dot in dots}.values())
    line = f"M{dots[0].x} {dots[0].y}" + "".join(f"H{dot.x}V{dot.y}" for dot in dots[1:]) + "H100"
    few = dots if len(dots) <= MOST_POINTS // 10 else ()
    return Plot(description, x_ticks, y_ticks, line, area=f"{line}V100H{dots[0].x}Z", dots=few)
