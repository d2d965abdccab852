"""Objections beside a proposal or a change. Load it with `{% load objections %}`."""

from typing import Any

from django import template
from django.template import Context

from governance.guardian.objections import takes_objections
from governance.models import Change, Objection, Proposal
from portal.accounts.sign_in import viewer_of
from portal.actions.registry import ACTIONS
from portal.presenters.objections import count_objections, largest_objections

register = template.Library()
SHOWN = 3


@register.simple_tag(takes_context=True)
def objections_to(context: Context, row: Proposal | Change) -> dict[str, Any]:
    """How many there are, the largest, the viewer's own, and where to object if that is still possible."""
    (count,), viewer = count_objections([row]), viewer_of(context["request"])
    return {
        "count": count,
        "largest": largest_objections(row, SHOWN) if count else [],
        "own": count and viewer and Objection.objects.to(row).standing().filter(signer=viewer).first(),
        "url": takes_objections(row, context["chain_now"]) and ACTIONS[f"object-to-{row.KIND}"].url(row),
    }


@register.simple_tag
def largest_to(row: Proposal | Change) -> list[Any]:
    return largest_objections(row, SHOWN)


@register.filter
def objections_url(row: Proposal | Change) -> str:
    return f"{row.get_absolute_url()}objections/"
