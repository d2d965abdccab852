"""The one page that every wallet action has, and what `static/js/wallet-action.js` asks of it."""

import re
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.core.signing import BadSignature
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import current_network
from governance.chain.rpc import NodeError, RateLimited
from governance.chain.units import UnitError, parse_address
from portal.accounts.sign_in import viewer_of
from portal.actions.following import (
    has_succeeded,
    last_block_to_search,
    page_when_done,
    read_watch,
    watch_for,
)
from portal.actions.plans import Action, ActionForm, Refusal, Situation
from portal.actions.preparing import BUSY, prepare, review
from portal.actions.registry import ACTIONS
from portal.web.context import cursor_of
from portal.web.lookup import row_or_404, set_number_or_404
from portal.web.throttling import client_of, throttled

CHANGED = "Something has changed since this was shown, so nothing was sent. Read it again, then sign."
REVERTED = (
    "The transaction was mined and reverted, so it cost only gas. Something changed after it was checked."
)


def _situation(request: HttpRequest, action: Action, number: int | None, board: str | None) -> Situation:
    sender = viewer_of(request) or ZERO_ADDRESS
    with suppress(UnitError):
        sender = parse_address(request.POST.get("sender", ""))
    target = row_or_404(action.target, number or 0, board) if action.target else None
    contracts = current_network().numbered(set_number_or_404(board))
    return Situation(contracts, sender, target, client_of(request), viewer_of(request))


def _as_sent(field: forms.BoundField) -> Any:
    """What a browser sends for a field that nobody has touched."""
    value, widget = field.value(), field.field.widget
    if value is None and isinstance(widget, forms.Select):
        return next((choice for choice, _ in widget.choices), "")
    return "" if value is None else value


def _first_form(request: HttpRequest, action: Action, situation: Situation) -> ActionForm:
    """As if its starting values had been sent, so that there is a review before anything is typed."""
    asked = request.GET.dict()
    blank = action.form(initial=asked, situation=situation)
    values = {field.name: _as_sent(field) for field in blank}
    return action.form(values, initial=asked, situation=situation)


def _next_step(action: Action, form: ActionForm, reviewed: set[str]) -> dict[str, Any]:
    if not form.is_valid():
        raise Refusal("Nothing was sent. Mend the form first.")
    prepared = prepare(action, form.cleaned_data, form.situation)
    if not prepared.marks(form) <= reviewed:
        raise Refusal(CHANGED)
    if signing := prepared.plan.signing:
        return {"label": signing.label, "message": signing.message, "method": signing.method}
    if not prepared.steps:
        return {"url": prepared.plan.ends_at}
    step = prepared.steps[0]
    return {
        "label": step.label,
        "transaction": prepared.transaction(step),
        "watch": watch_for(prepared),
    }


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@throttled("simulate")
def action_page(
    request: HttpRequest, name: str, number: int | None = None, board: str | None = None
) -> HttpResponse:
    action = ACTIONS.get(name)
    if action is None or (action.target is None) != (number is None):
        raise Http404("There is no such action.")
    situation = _situation(request, action, number, board)
    is_sent = request.method == "POST"
    form = (
        action.form(request.POST, situation=situation) if is_sent else _first_form(request, action, situation)
    )
    if "reviewed" in request.POST:
        try:
            return JsonResponse(_next_step(action, form, set(request.POST["reviewed"].split())))
        except RateLimited:
            return JsonResponse({"refusal": BUSY})
        except (Refusal, NodeError) as refusal:
            return JsonResponse({"refusal": str(refusal)})
    context: dict[str, Any] = {"action": action, "situation": situation, "form": form}
    if form.is_valid():
        try:
            prepared = review(action, form.cleaned_data, situation)
            context |= {**prepared.plan.details, "prepared": prepared, "blocker": prepared.blocker}
            context["reviewed"] = prepared.marks(form)
        except Refusal as refusal:
            context["blocker"] = str(refusal)
    elif not is_sent or "untouched" in request.POST:
        # Before anything is typed, an empty field is no mistake.
        empty = [field for field in form if form.has_error(field.name, "required")]
        context["empty"] = [field.label for field in empty]
        for field in empty:
            del form.errors[field.name]
    return render(request, action.page, context)


@never_cache
@require_safe
def progress(request: HttpRequest) -> HttpResponse:
    """Whether a step is done. With `through`, also whether the chain is known not to hold it.

    That takes two answers. An empty `through` is given a block, and the step is `absent` once the mirror
    has read so far without finding it.
    """
    try:
        watch = read_watch(request.GET.get("watch", ""))
    except BadSignature:
        return JsonResponse(
            {"failed": "That step is too old to follow. Your wallet shows what became of it."}
        )
    # The cursor is read before the events, so that none can come between the two.
    page, cursor, through = None, cursor_of(request), request.GET.get("through")
    with suppress(NodeError):
        page = page_when_done(watch)
        succeeded = None if page else has_succeeded(request.GET.get("hash", ""))
        if succeeded is False:
            return JsonResponse({"failed": REVERTED})
        if succeeded and cursor.progress:
            # Its event is not mirrored until all the history before it is.
            page = watch["ends_at"] or "/"
        if through is not None and not (page or succeeded):
            if re.fullmatch("[0-9]{1,18}", through):
                return JsonResponse({"done": False, "absent": cursor.block >= int(through)})
            if (block := last_block_to_search(watch)) is not None:
                return JsonResponse({"done": False, "through": block})
    if page and watch["last"]:
        messages.success(request, f"Confirmed on chain: “{watch['label']}”.")
        return JsonResponse({"done": True, "url": page})
    return JsonResponse({"done": page is not None})
