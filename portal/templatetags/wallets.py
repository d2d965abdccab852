"""The buttons on a task's, a proposal's and a worker's page, and the facts in a preview."""

import json
from typing import Any

from django import template
from django.template import Context

from decisions.questions.question import Question
from governance.models import Proposal, Task, Worker
from portal.accounts.viewer import viewer_of
from portal.actions import offered

register = template.Library()


@register.inclusion_tag("actions/buttons.html", takes_context=True)
def action_buttons(context: Context, row: Task | Proposal | Worker) -> dict[str, Any]:
    viewer, now, awaited = viewer_of(context["request"]), context["chain_now"], None
    if isinstance(row, Worker):
        offers = [
            (each, each.action.url(contracts=row.contracts)) for each in offered.on_worker(row, viewer, now)
        ]
    else:
        found = offered.on_task(row, viewer, now) if isinstance(row, Task) else offered.on_proposal(row, now)
        offers = [(each, each.action.url(row)) for each in found]
    if (
        isinstance(row, Task)
        and not offers
        and not viewer
        and (turn := offered.parties_turn(row))
        and turn[0]
    ):
        awaited = {"party": "poster" if turn[0] == row.poster else "worker", "title": turn[1].action.title}
    return {"offers": offers, "awaited": awaited}


@register.filter
def facts(question: Question) -> object:
    return json.loads(question.request.state)
