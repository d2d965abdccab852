"""Amounts, percentages, addresses and hashes. A missing value shows as a dash, never as zero."""

from django import template
from django.utils.html import format_html

from governance.chain import units

register = template.Library()
MISSING = "\N{EM DASH}"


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


def _hex(value: str, shown: str, href: str | None, copy: bool, noun: str) -> str:
    html = format_html('<code title="{}">{}</code>', value, shown)
    if href:
        html = format_html('<a href="{}">{}</a>', href, html)
    if copy:
        button = '<button type="button" class="copy needs-script" data-copy="{}" aria-label="{}"></button>'
        html += format_html(button, value, f"Copy {noun} {shown}")
    return format_html('<span class="hex{}">{}</span>', " whole" if shown == value else "", html)


@register.simple_tag
def address(value: str | None, whole: bool = False, href: str | None = "", copy: bool = True) -> str:
    """Pass `whole=True` wherever money or power moves: two addresses can shorten alike."""
    if not value:
        return MISSING
    full = units.checksum(value)
    return _hex(full, full if whole else units.short_address(value), href, copy, "address")


@register.simple_tag(name="hash")
def hash_(value: str | None, whole: bool = False, href: str | None = "", copy: bool = True) -> str:
    if not value:
        return MISSING
    return _hex(value, value if whole else f"{value[:10]}…{value[-6:]}", href, copy, "hash")
