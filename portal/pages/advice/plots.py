"""Where the marks of the two plots go. The templates draw them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# The plotted area of both, in the units of their view boxes.
LEFT, TOP, WIDTH = 48, 12, 290
CALIBRATION_HEIGHT, SPREAD_HEIGHT = 220, 96
TICKS = (0, 0.25, 0.5, 0.75, 1)


def _x(share: float) -> float:
    return round(LEFT + share * WIDTH, 1)


def _y(share: float, height: int) -> float:
    return round(TOP + (1 - share) * height, 1)


def calibration(points: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    marks = [
        {
            "x": _x(point["predicted"]),
            **{key: _y(point["observed"][key], CALIBRATION_HEIGHT) for key in ("rate", "low", "high")},
            "point": point,
        }
        for point in points
    ]
    ticks = [{"share": tick, "x": _x(tick), "y": _y(tick, CALIBRATION_HEIGHT)} for tick in TICKS]
    return {"marks": marks, "ticks": ticks}


def spread(counts: Sequence[int]) -> dict[str, Any]:
    most, step = max(counts), 100 // len(counts)
    columns = [
        {
            "x": _x(index / len(counts)) + 1,
            "y": (top := min(_y(count / most, SPREAD_HEIGHT), TOP + SPREAD_HEIGHT - 1)),
            "height": round(TOP + SPREAD_HEIGHT - top, 1),
            "count": count,
            "range": f"{index * step}% to {(index + 1) * step}%",
        }
        for index, count in enumerate(counts)
        if count
    ]
    ticks = [{"share": tick, "x": _x(tick)} for tick in TICKS]
    return {"columns": columns, "ticks": ticks, "most": most, "total": sum(counts)}
