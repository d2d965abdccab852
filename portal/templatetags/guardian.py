"""The guardian's desk, and the objections to a proposal or a change. Load it with `{% load guardian %}`."""

from typing import Any

from django import template
from django.template import Context
from django.utils.safestring import mark_safe

from governance.chain.network import Contracts
from governance.guardian import desk, veto
from governance.guardian.change_alerts import name_of
from governance.guardian.desk import ShutFunction, still_shut
from governance.guardian.objections import takes_objections
from governance.guardian.safes import what_is_next
from governance.models import Change, Objection, Proposal, Safe, SafeTransaction
from portal.accounts.sign_in import viewer_of
from portal.actions.registry import ACTIONS
from portal.actions.safe_sending import signing_url
from portal.presenters.objections import count_objections, largest_objections
from portal.templatetags.components import badge
from portal.web.lookup import path_in

register = template.Library()
OBJECTIONS_SHOWN = 3
register.filter(name_of)


@register.filter
def badges(pending: desk.PendingChange) -> str:
    """What is wrong with it, and then where it stands."""
    shown = []
    if pending.is_grave:
        shown.append(badge("Breaches a floor" if pending.review.breaches else "Suspicious", "bad"))
    if pending.status.is_void:
        shown.append(badge("Void"))
    elif pending.status.shut_by:
        shown.append(badge("Held by a veto"))
    elif pending.status.awaits_approval:
        shown.append(badge("Awaits approval", "warn"))
    elif pending.acceptance:
        shown.append(badge("Accepted", "warn" if pending.is_grave else "good"))
    elif pending.status.released_at:
        shown.append(badge("Released", "warn"))
    return mark_safe(" ".join(shown) or badge("To read", "warn"))


@register.simple_tag(takes_context=True)
def on_the_desk(context: Context, change: Change) -> desk.PendingChange | None:
    return desk.pending_change(change, context["chain_now"])


@register.simple_tag(takes_context=True)
def shut_by_veto_of(context: Context, change: Change) -> ShutFunction | None:
    """The function that this change's veto shut, if it is shut still."""
    return still_shut(change, context["chain_now"]) if change.vetoed else None


@register.simple_tag(takes_context=True)
def may_accept(context: Context, pending: desk.PendingChange) -> bool:
    """As far as the database knows. Accepting asks the node who owns the Safe."""
    if not (viewer := viewer_of(context["request"])):
        return False
    safes = Safe.objects.filter(pk=pending.seat.guardian)
    return pending.seat.may_stop(viewer) or any(viewer in safe.owners for safe in safes)


@register.simple_tag
def being_signed(change: Change | None) -> list[tuple[SafeTransaction, str, str]]:
    """Each transaction that waits, with what happens next and where to sign it."""
    rows = SafeTransaction.objects.waiting()
    if change:
        rows = rows.filter(set_number=change.set_number, target=change.number)
    return [(row, what_is_next(row), signing_url(row)) for row in rows]


@register.simple_tag
def veto_command(pending: desk.PendingChange) -> str:
    return veto.veto_command(pending.change, pending.suggested_reason)


@register.simple_tag
def wallet_url(name: str, contracts: Contracts, change: Change | None = None) -> str:
    return ACTIONS[name].url(change, contracts)


@register.simple_tag
def safe_url(name: str, contracts: Contracts, change: Change | None = None) -> str:
    return path_in(contracts, f"/guardian/safe/{name}/{f'{change.number}/' if change else ''}")


@register.simple_tag
def accept_url(change: Change) -> str:
    return path_in(change.contracts, f"/guardian/accept/{change.number}/")


@register.simple_tag(takes_context=True)
def objections_to(context: Context, row: Proposal | Change) -> dict[str, Any]:
    """How many there are, the largest, the viewer's own, and where to object if that is still possible."""
    (count,), viewer = count_objections([row]), viewer_of(context["request"])
    return {
        "count": count,
        "largest": largest_objections(row, OBJECTIONS_SHOWN) if count else [],
        "own": count and viewer and Objection.objects.to(row).standing().filter(signer=viewer).first(),
        "url": takes_objections(row, context["chain_now"]) and ACTIONS[f"object-to-{row.KIND}"].url(row),
    }


@register.simple_tag
def largest_to(row: Proposal | Change) -> list[Any]:
    return largest_objections(row, OBJECTIONS_SHOWN)


@register.filter
def objections_url(row: Proposal | Change) -> str:
    return f"{row.get_absolute_url()}objections/"
