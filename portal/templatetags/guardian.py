"""What the guardian's templates ask for. Load it with `{% load guardian %}`."""

from django import template
from django.template import Context

from governance.chain.network import Contracts
from governance.guardian import command_line, desk
from governance.guardian.shut import Shut, still_shut
from governance.models import Change
from portal.actions.registry import ACTIONS
from portal.pages.guardian.links import desk_path

register = template.Library()


@register.simple_tag(takes_context=True)
def desk_entry(context: Context, change: Change) -> desk.Entry | None:
    return desk.entry_of(change, context["chain_now"])


@register.simple_tag(takes_context=True)
def shut_by_veto_of(context: Context, change: Change) -> Shut | None:
    """The function that this change's veto shut, if it is shut still."""
    return None if change.vetoed_at is None else still_shut(change, context["chain_now"])


@register.simple_tag
def veto_command(entry: desk.Entry) -> str:
    return command_line.veto_command(entry.change, entry.suggested_reason)


@register.simple_tag
def wallet_url(name: str, contracts: Contracts, change: Change | None = None) -> str:
    return ACTIONS[name].url(change, contracts)


@register.simple_tag
def safe_url(name: str, contracts: Contracts, change: Change | None = None) -> str:
    return desk_path(f"safe/{name}", contracts, change)


@register.simple_tag
def accept_url(change: Change) -> str:
    return desk_path("accept", change.contracts, change)
