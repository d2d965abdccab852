"""Figures and plots about judges, and the advice that other pages show. Load it with `{% load advice %}`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from django import template
from django.template import Context

from decisions.advice.quality import figures
from decisions.calls import dollars
from governance.advice.bands import visible_band
from governance.advice.figures import JudgeTally
from governance.advice.kinds import KindRecord, record_by_kind
from governance.models import Task, Worker
from governance.models.advice import DeliveryBand
from governance.models.decisions import Stage
from portal.accounts.sign_in import viewer_of
from portal.templatetags.components import badge
from portal.templatetags.values import MISSING
from portal.web.context import cursor_of

register = template.Library()

_BANDS = {
    "FAIL": ("Fail", "bad"),
    "LIKELY_WEAK": ("Likely weak", "bad"),
    "NEEDS_REVIEW": ("Needs review", "warn"),
    "PRE_PASS": ("Pre-pass", "good"),
}
_MARKS = {"passed": "good", "pass": "good", "failed": "bad", "fail": "bad", "excluded": "neutral"}
TICKS = (0, 0.25, 0.5, 0.75, 1)


@register.filter
def share(value: float | None) -> str:
    return MISSING if value is None else figures.percent(value)


@register.filter
def usd(nano_usd: int | None) -> str:
    """A cost that nobody reported is unknown, which is not zero."""
    return "Unknown" if nano_usd is None else dollars(nano_usd)


@register.filter
def report_cost(cost: Mapping[str, Any]) -> str:
    return figures.cost(cost)


@register.filter
def from_iso(text: str) -> datetime:
    return datetime.fromisoformat(text)


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def out_of(count: int, of: int) -> dict[str, Any]:
    return figures.interval(count, of)


@register.filter
def mark_tone(mark: str) -> str:
    return _MARKS.get(mark, "warn")


@register.simple_tag
def band_badge(band: DeliveryBand | None) -> str:
    return badge(*_BANDS[band.band]) if band else badge("No band")


@register.simple_tag(takes_context=True)
def band_of(context: Context, task: Task) -> DeliveryBand | None:
    return visible_band(task, viewer_of(context["request"]), cursor_of(context["request"]))


@register.simple_tag
def kinds_of(worker: Worker) -> list[KindRecord]:
    return record_by_kind(worker.model)


@register.inclusion_tag("advice/calibration.html")
def calibration_plot(points: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return calibration(points)


@register.inclusion_tag("advice/spreads.html")
def confidence_spreads(tally: JudgeTally) -> dict[str, Any]:
    stages = [stage for stage in Stage if stage in tally.confidence]
    return {"spreads": [{"stage": stage.label, **spread(tally.confidence[stage])} for stage in stages]}


# The plotted area of both, in the units of their view boxes.
LEFT, TOP, WIDTH = 48, 12, 290
CALIBRATION_HEIGHT, SPREAD_HEIGHT = 220, 96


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
