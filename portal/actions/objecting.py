"""Objecting to a proposal or a queued change, and withdrawing. Each is a signature, with no transaction."""

from typing import Any

from django import forms
from django.core.validators import RegexValidator

from decisions.documents.statements import LONGEST_REASON, withdrawal_message
from decisions.text import storable
from governance.chain.units import checksum
from governance.guardian import objections
from governance.guardian.objections import ObjectionRefused
from governance.models import Change, Objection, Proposal
from portal.accounts.sign_in import SIGNATURE
from portal.actions.plans import Action, ActionForm, Plan, Refusal, Signing, Situation
from portal.web.forms import TextField


class SignedForm(ActionForm):
    signature = forms.CharField(
        widget=forms.HiddenInput,
        required=False,
        validators=[RegexValidator(rf"\A{SIGNATURE.pattern}\Z", "A signature is 0x and whole bytes in hex.")],
    )


class ObjectionForm(SignedForm):
    reason = TextField(
        label="Your reason",
        max_length=LONGEST_REASON,
        help_text=f"Everyone can read it. At most {LONGEST_REASON:,} characters.",
    )

    def clean_reason(self) -> str:
        reason: str = self.cleaned_data["reason"]
        if storable(reason) != reason:
            raise forms.ValidationError("It holds a character that is not valid Unicode.")
        return reason


class WithdrawalForm(SignedForm):
    objection = forms.IntegerField(label="Objection", help_text="Its id.", min_value=1, max_value=2**62)


def _object(cleaned: dict[str, Any], situation: Situation) -> Plan:
    row, signature = situation.target, cleaned["signature"]
    try:
        objection = objections.draft(row, situation.sender, cleaned["reason"], situation.node, situation.now)
        if signature:
            objections.publish(objection, signature, situation.node)
    except ObjectionRefused as refusal:
        raise Refusal(str(refusal)) from None
    return Plan(
        f"Your objection to {str(row).lower()} shows beside it and on the guardian's desk, with your "
        "address, your BRAIN and your history here. The judge never sees it, and only the guardian can stop "
        "a change. You can withdraw it.",
        (),
        signing=None if signature else Signing("Sign the objection, which is free", objection.message),
        ends_at=f"{row.get_absolute_url()}#objections",
    )


def _withdraw(cleaned: dict[str, Any], situation: Situation) -> Plan:
    objection = Objection.objects.standing().filter(id=cleaned["objection"]).first()
    if objection is None:
        raise Refusal("There is no such objection, or it was withdrawn.")
    if objection.signer != situation.sender:
        raise Refusal(f"Only its signer, {checksum(objection.signer)}, can withdraw it.")
    contracts, row = situation.contracts, objections.subject_of(objection.key)
    message = withdrawal_message(contracts.chain_id, contracts.board.address, objection.id)
    if signature := cleaned["signature"]:
        try:
            objections.withdraw(objection, message, signature, situation.node)
        except ObjectionRefused as refusal:
            raise Refusal(str(refusal)) from None
    return Plan(
        f"Your objection{f' to {str(row).lower()}' if row else ''} is no longer shown or counted.",
        (),
        signing=None if signature else Signing("Sign the withdrawal, which is free", message),
        ends_at=f"{row.get_absolute_url()}#objections" if row else "/",
    )


_WHO = "For anyone who holds BRAIN or has used the market. It takes a signature, and no gas."
OBJECT_TO_CHANGE = Action("object-to-change", "Object to the change", _object, ObjectionForm, Change, _WHO)
OBJECT_TO_PROPOSAL = Action(
    "object-to-proposal", "Object to the proposal", _object, ObjectionForm, Proposal, _WHO
)
WITHDRAW_OBJECTION = Action("withdraw-objection", "Withdraw your objection", _withdraw, WithdrawalForm)
ACTIONS = (OBJECT_TO_CHANGE, OBJECT_TO_PROPOSAL, WITHDRAW_OBJECTION)
