"""Sending a Safe's transaction once enough of its owners have signed it."""

from dataclasses import replace
from typing import Any, cast
from urllib.parse import urlencode

from django import forms

from governance.guardian.safes import refresh, what_is_next
from governance.models import Change, SafeTransaction
from governance.models.safes import SigningState
from portal.actions import administering, guarding
from portal.actions.plans import Action, ActionForm, Emits, Plan, Refusal, Situation, Step

POWERS = {power.direct.name: power for power in (*guarding.POWERS, *administering.POWERS)}
_OWNERS_ONLY = (
    "Only the signatures for a veto or a pause are public. To send this one, sign in on its page as an owner "
    "of the Safe."
)
_NOT_AS_SIGNED = "Its action would now make another call than the one that was signed. Sign it again."


def signing_url(row: SafeTransaction) -> str:
    """Its action's page, filled in so that it plans the same call."""
    page = POWERS[row.action].action.url(Change.find(row.set_number, row.target), row.contracts)
    return f"{page}?{urlencode(row.typed)}" if row.typed else page


def _planned_again(row: SafeTransaction) -> Plan:
    """So that whoever sends it reads what it does now, and not what it did when it was signed."""
    action, change = POWERS[row.action].direct, Change.find(row.set_number, row.target)
    situation = Situation(row.contracts, row.safe_id, change)
    form = action.form(row.typed, situation=situation)
    if not form.is_valid() or (action.target and not change):
        raise Refusal(_NOT_AS_SIGNED)
    plan = action.plan(form.cleaned_data, situation)
    call = plan.steps[0].call
    if (call.to, call.data) != (row.to, bytes(row.data)):
        raise Refusal(_NOT_AS_SIGNED)
    situation.node.simulate(call, row.safe_id, situation.now)
    return plan


class SendForm(ActionForm):
    transaction = forms.RegexField(
        r"\A0x[0-9a-fA-F]{64}\Z",
        label="Safe transaction hash",
        widget=forms.HiddenInput,
        error_messages={"invalid": "It is 0x and 64 hex digits."},
    )


def _send(cleaned: dict[str, Any], situation: Situation) -> Plan:
    stored = SafeTransaction.objects.filter(hash=cleaned["transaction"].lower())
    if not (row := stored.first()):
        raise Refusal("No owner has signed that transaction here.")
    refresh(situation.node, [row.safe_id])
    row = stored.with_signatures().get()
    details: dict[str, Any] = {"row": row, "safe_message": row.message}
    if row.state is SigningState.SENT:
        return Plan(f"{row.label}.", (), blocker=what_is_next(row), awaits_input=True, details=details)
    plan, row.refusal = _planned_again(row), ""
    if row.state is SigningState.SUPERSEDED or (row.missing and situation.sender not in row.signed):
        details["signing_url"] = signing_url(row)
    waiting = replace(plan, steps=(), details={**plan.details, **details})
    if row.state is not SigningState.READY:
        return replace(waiting, blocker=what_is_next(row), awaits_input=True)
    if (signatures := row.signatures_for(situation.viewer)) is None:
        return replace(waiting, blocker=_OWNERS_ONLY, awaits_input=True)
    until = replace(cast("Emits", plan.steps[0].until), set_number=row.set_number)
    step = Step(row.label, row.message.execution(signatures), until, safe=row.safe_id)
    return replace(waiting, steps=(step,))


SEND = Action(
    "send-from-safe",
    "Send the Safe's transaction",
    _send,
    SendForm,
    intro="Whoever sends it pays the gas. The Safe pays nothing.",
    summary="guardian/signatures.html",
    page="guardian/sending.html",
    path="/guardian/signing/",
    previews=True,
)
ACTIONS = (SEND,)
