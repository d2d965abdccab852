"""Figures and plots about judges, and the advice that other pages show. Load it with `{% load advice %}`."""

from collections.abc import Iterable, Mapping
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
from portal.presenters import quality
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
    return {"calibration": quality.calibration_plot(points)}


@register.inclusion_tag("advice/spreads.html")
def confidence_spreads(tally: JudgeTally) -> dict[str, Any]:
    counts = {stage.label: tally.confidence[stage] for stage in Stage if stage in tally.confidence}
    return {"spreads": [(name, sum(each), quality.spread_plot(name, each)) for name, each in counts.items()]}
