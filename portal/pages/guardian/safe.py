"""An action as a file and as calldata, for a Safe. It needs no sign-in, no script and no node."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from governance.chain.network import current_network
from governance.guardian.veto import safe_file
from governance.models import Change
from portal.actions.guarding import ACTIONS, CLEAR_VETO, seat_in
from portal.actions.plans import Refusal, Situation
from portal.web.lookup import row_or_404, set_number_or_404


@never_cache
@require_safe
def for_a_safe(
    request: HttpRequest, name: str, number: int | None = None, board: str | None = None
) -> HttpResponse:
    action = next((each for each in ACTIONS if each.name == name), None)
    if action is None or (action.target is None) != (number is None):
        raise Http404("There is no such action for a Safe.")
    network, change = current_network(), None if number is None else row_or_404(Change, number, board)
    situation = Situation(network.numbered(set_number_or_404(board)), target=change)
    signer = situation.settings.get("admin", "") if action is CLEAR_VETO else seat_in(situation).guardian
    is_sent = "reason" in request.GET or not action.form.base_fields
    form = action.form(request.GET if is_sent else None, situation=situation)
    context: dict[str, Any] = {"action": action, "situation": situation, "form": form, "signer": signer}
    try:
        # What it would do is said before a reason is typed. The calldata waits for one.
        plan = action.plan(form.cleaned_data if form.is_valid() else {"reason": ""}, situation)
    except Refusal as refusal:
        return render(request, "guardian/safe.html", context | {"refusal": refusal}, status=409)
    step = plan.steps[0] if form.is_valid() else None
    if step and "download" in request.GET:
        filename = f"{name}{f'-{number}' if change else ''}.json"
        return HttpResponse(
            safe_file(network.chain_id, signer, step.call, step.label),
            content_type="application/json",
            headers={"Content-Disposition": content_disposition_header(True, filename)},
        )
    return render(request, "guardian/safe.html", context | {"plan": plan, "step": step})
