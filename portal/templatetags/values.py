"""Amounts, addresses, hashes and times. A missing value shows as a dash, never as zero.

The server writes times in UTC, and static/js/page.js makes them local and live.
"""

import re
from datetime import UTC, datetime, timedelta

from django import template
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from governance.chain import units
from portal.presenters.names import Names, current_names
from portal.presenters.summaries import time_left
from portal.templatetags.components import outside

register = template.Library()
MISSING = "\N{EM DASH}"
_ADDRESS = re.compile(r"\b(0x[0-9a-fA-F]{40})\b")


def _amount(text: str) -> str:
    number, symbol = text.split()
    long = " long" if len(number) > 14 else ""
    return format_html('<span class="amount{}">{} <span class="unit">{}</span></span>', long, number, symbol)


@register.filter
def usdg(amount: int | str | None) -> str:
    return MISSING if amount is None or amount == "" else _amount(units.usdg(int(amount)))


@register.filter
def brain(amount: int | str | None) -> str:
    return MISSING if amount is None or amount == "" else _amount(units.brain(int(amount)))


@register.filter
def percent(basis_points: int | str | None) -> str:
    return MISSING if basis_points is None or basis_points == "" else units.percent(int(basis_points))


@register.filter
def number(count: int | str | None) -> str:
    return MISSING if count is None or count == "" else f"{int(count):,}"


@register.filter
def short_address(value: str | None) -> str:
    return units.short_address(value) if value else ""


def _hex(value: str, shown: str, href: str | None, copy: bool, noun: str, name: str = "") -> str:
    html = format_html('{}<code title="{}">{}</code>', name, value, shown)
    if href:
        html = format_html('<a href="{}">{}</a>', href, html)
    if copy:
        button = '<button type="button" class="copy needs-script" data-copy="{}" aria-label="{}"></button>'
        html += format_html(button, value, f"Copy {noun} {shown}")
    return format_html('<span class="hex{}">{}</span>', " whole" if shown == value else "", html)


def _name_of(context: Context, value: str) -> str:
    """A role is plain words, and a name that a worker chose is always in quotation marks."""
    request = getattr(context, "request", None)
    if request is None:
        return ""
    if "portal.names" not in request.META:
        request.META["portal.names"] = current_names()
    names: Names = request.META["portal.names"]
    if role := names.roles.get(value.lower()):
        return format_html('<span class="role">{}</span> ', role)
    name = names.chosen.get(value.lower())
    return format_html('<span class="name">“{}”</span> ', outside(name)) if name else ""


@register.simple_tag(takes_context=True)
def address(
    context: Context,
    value: str | None,
    whole: bool = False,
    href: str | None = "",
    copy: bool = True,
    named: bool = True,
) -> str:
    """With its name. Pass `whole=True` wherever money or power moves: two addresses can shorten alike."""
    if not value:
        return MISSING
    full, name = units.checksum(value), _name_of(context, value) if named else ""
    return _hex(full, full if whole else units.short_address(value), href, copy, "address", name)


@register.simple_tag(takes_context=True)
def with_names(context: Context, text: str, whole: bool = False) -> str:
    """Outside text, with each address in it shown as `address` shows it."""
    return mark_safe(
        "".join(
            address(context, part, whole, copy=False) if index % 2 else outside(part)
            for index, part in enumerate(_ADDRESS.split(text))
            if part
        )
    )


@register.simple_tag(name="hash")
def hash_(value: str | None, whole: bool = False, href: str | None = "", copy: bool = True) -> str:
    if not value:
        return MISSING
    return _hex(value, value if whole else f"{value[:10]}…{value[-6:]}", href, copy, "hash")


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
