"""Moments, durations and countdowns. The server writes UTC, and static/js/page.js makes it local and live."""

from datetime import UTC, datetime, timedelta

from django import template
from django.template import Context
from django.utils.html import format_html

from governance.chain import units
from portal.templatetags.values import MISSING

register = template.Library()


def _seconds(value: int | str | datetime) -> int:
    return int(value.timestamp() if isinstance(value, datetime) else value)


def _iso(timestamp: int) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat()


@register.filter
def moment(value: int | str | datetime | None) -> str:
    """Zero is how the contracts say "not yet", so it shows as missing."""
    if not value:
        return MISSING
    timestamp = _seconds(value)
    utc = units.moment(timestamp)
    if timestamp > units.LAST_MOMENT:
        return utc
    return format_html('<time datetime="{}" title="{}" data-local>{}</time>', _iso(timestamp), utc, utc)


@register.filter
def duration(value: int | str | timedelta | None, parts: int = 4) -> str:
    if value is None or value == "":
        return MISSING
    seconds = int(value.total_seconds() if isinstance(value, timedelta) else value)
    return units.duration(max(seconds, 0), parts=parts)


def time_left(seconds: int) -> str:
    """Rounded down, so that a reader never thinks there is more time than there is."""
    if seconds > 0:
        return f"in {units.duration(seconds if seconds < units.HOUR else seconds // 60 * 60)}"
    return f"{units.duration(-seconds // 60 * 60, parts=2)} ago" if seconds <= -60 else "just now"


@register.simple_tag(takes_context=True)
def countdown(
    context: Context, deadline: int | str | datetime | None, now: int | datetime | None = None
) -> str:
    """The time until a deadline, or since it, counted from `now` or else from the page's `chain_now`."""
    if not deadline:
        return MISSING
    timestamp = _seconds(deadline)
    left = timestamp - _seconds(context["chain_now"] if now is None else now)
    utc = units.moment(timestamp)
    if timestamp > units.LAST_MOMENT:
        return format_html('<span title="{}">{}</span>', utc, time_left(left))
    html = '<time datetime="{}" title="{}" data-left="{}">{}</time>'
    return format_html(html, _iso(timestamp), utc, left, time_left(left))
