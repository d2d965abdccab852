"""The buttons on a task's, a proposal's and a worker's page, and the facts in a preview."""

import json
from typing import Any

from django import template
from django.template import Context

from decisions.questions.question import Question
from governance.chain.network import current_network
from governance.models import Proposal, Task, Worker
from portal.accounts.sign_in import viewer_of
from portal.actions import registry
from portal.presenters.statements import HearingPresenter, present_hearing
from portal.web.context import cursor_of

register = template.Library()


def _awaited(task: Task, viewer: str | None, now: int) -> dict[str, str] | None:
    """Whose turn it is, if the reader may be that party, or can become it on the practice network."""
    account, offer = registry.parties_turn(task, now) or (None, None)
    network = current_network()
    roles = {address: role for role, address in network.accounts.items()} if network.practice else {}
    if not account or not offer or (viewer and account not in roles):
        return None
    party = "poster" if account == task.poster else "worker"
    return {"party": party, "role": roles.get(account, ""), "title": offer.action.title}


@register.inclusion_tag("actions/buttons.html", takes_context=True)
def action_buttons(context: Context, row: Task | Proposal | Worker) -> dict[str, Any]:
    viewer, now = viewer_of(context["request"]), context["chain_now"]
    if isinstance(row, Worker):
        found = registry.on_worker(row, viewer, now)
        return {"offers": [(each, each.action.url(contracts=row.contracts)) for each in found]}
    found = registry.on_task(row, viewer, now) if isinstance(row, Task) else registry.on_proposal(row, now)
    offers = [(each, each.action.url(row)) for each in found]
    return {"offers": offers, "awaited": _awaited(row, viewer, now) if isinstance(row, Task) else None}


@register.simple_tag(takes_context=True)
def hearing_of(context: Context, task: Task) -> HearingPresenter | None:
    """For whoever has signed in, since an action's sender is anyone's to name."""
    return present_hearing(task, viewer_of(context["request"]), cursor_of(context["request"]))


@register.filter
def facts(question: Question) -> object:
    return json.loads(question.request.state)
