"""The actions of a seat that a Safe may hold. An owner of that Safe signs the call instead of sending it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django import forms

from governance.chain.safe import SafeMessage, SafeState, parse_signature, read_safes
from governance.guardian.safes import keep_signature
from governance.guardian.veto import Seat
from governance.models import SafeTransaction
from portal.actions.plans import Action, ActionForm, Plan, Refusal, Signing, Situation
from portal.web.forms import UnitField

_NOT_THEIRS = (
    "That signature is not yours for this transaction, so it was not kept. If the Safe has just run another, "
    "sign again."
)


def seat_in(situation: Situation) -> Seat:
    return Seat.from_settings(situation.contracts, situation.settings)


def guardian_of(situation: Situation) -> str:
    return seat_in(situation).guardian


def admin_of(situation: Situation) -> str:
    return str(situation.settings.get("admin", ""))


def waiting_for(action: str, situation: Situation) -> list[SafeTransaction]:
    """What owners have begun to sign for this action and its target, oldest first."""
    target = situation.target.number if situation.target else 0
    return list(
        SafeTransaction.objects.waiting().filter(
            set_number=situation.set_number, action=action, target=target
        )
    )


class PowerForm(ActionForm):
    """The base of every power's form."""

    signature = UnitField(
        parse_signature,
        widget=forms.HiddenInput,
        required=False,
        help_text="From an owner of the Safe, over `signFirst`.",
    )

    def clean(self) -> dict[str, Any]:
        """Adds `typed`, with which another owner's form plans the very same call."""
        typed = {field.name: str(field.data or "") for field in self if field.name != "signature"}
        return self.cleaned_data | {"typed": typed}


@dataclass(frozen=True)
class Power:
    """An action of one call, which only the holder of a seat can make."""

    direct: Action
    """As the holder itself does it."""
    holder: Callable[[Situation], str]
    stops: bool = False
    """A veto or a pause: the watcher can do it too, and its signatures are public."""

    @cached_property
    def action(self) -> Action:
        return replace(self.direct, plan=self._plan, summary="guardian/signing_summary.html")

    def _plan(self, cleaned: dict[str, Any], situation: Situation) -> Plan:
        holder, sender = self.holder(situation), situation.sender
        is_direct = sender == holder or (self.stops and sender == seat_in(situation).watcher)
        if holder and situation.has_sender and not is_direct:
            for safe in read_safes(situation.node, [holder]):
                if sender in safe.owners:
                    return self._as_owner(cleaned, situation, safe)
        return self.direct.plan(cleaned, situation)

    def _as_owner(self, cleaned: dict[str, Any], situation: Situation, safe: SafeState) -> Plan:
        plan = self.direct.plan(cleaned, replace(situation, sender=safe.address))
        (step,), node = plan.steps, situation.node
        node.simulate(step.call, safe.address, situation.now)
        message = SafeMessage(
            situation.contracts.chain_id, safe.address, step.call.to, step.call.data, safe.nonce
        )
        if not message.fits(node):
            raise Refusal("This Safe is older than version 1.3, so its owners must sign in its own app.")
        draft = SafeTransaction(
            hash=message.hash,
            safe_id=safe.address,
            nonce=safe.nonce,
            to=message.to,
            data=message.data,
            set_number=situation.set_number,
            action=self.direct.name,
            target=situation.target.number if situation.target else 0,
            typed=cleaned["typed"],
            label=step.label,
            is_public=self.stops,
        )
        if signature := cleaned["signature"]:
            if message.signer_of(signature) != situation.sender:
                raise Refusal(_NOT_THEIRS)
            keep_signature(node, draft, situation.sender, signature)
        label = f"Sign the Safe's transaction {safe.nonce}, which is free"
        rivals = [it for it in waiting_for(draft.action, situation) if it.nonce == safe.nonce and it != draft]
        return replace(
            plan,
            steps=(),
            signing=None
            if signature
            else Signing(label, json.dumps(message.typed_data), "eth_signTypedData_v4"),
            details={
                **plan.details,
                "safe": safe,
                "safe_message": message,
                "is_public": self.stops,
                "rivals": rivals,
            },
            ends_at=draft.get_absolute_url(),
        )
