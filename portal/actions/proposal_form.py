"""The proposer's form. Its fields come from the catalogue of settings, and start from the live values."""

from typing import Any

from django import forms

from decisions.documents.proposal import PROPOSAL_LIMITS, ProposalText
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.chain.units import parse_address
from governance.constitution.catalogue import SET_CONFIG, SET_MODEL, SETTERS, Field
from governance.constitution.decoding import decode_call, encode_call
from governance.constitution.live import current_values
from governance.constitution.values import Unit, parse_calldata
from governance.models import Worker
from governance.models.workers import worker_key
from portal.actions import bonding
from portal.actions.plans import ActionForm
from portal.pages.forms import TextField, UnitField

CALLDATA = "calldata"
CHOICES = {name: setter.label for name, setter in SETTERS.items()} | {CALLDATA: "Paste calldata"}
_MODELS = {name: model for model, name in HOUSE_MODEL_NAMES.items()}


def _form_field(field: Field) -> UnitField:
    if field.unit is Unit.YES_NO:
        return UnitField(
            field.parse, label=field.label, widget=forms.Select(choices=[("yes", "Yes"), ("no", "No")])
        )
    return UnitField(field.parse, label=field.label)


class ProposalForm(ActionForm):
    setting = forms.ChoiceField(
        choices=CHOICES.items(),
        widget=forms.HiddenInput,
        required=False,
        help_text="Send each argument of this function as a field too, or else `target` and `calldata`.",
    )
    title = forms.CharField(
        label="Title", required=False, help_text="Left empty, it says what the call does."
    )
    rationale = TextField(
        label="Why",
        required=False,
        help_text=(
            "The judge weighs this against the constitution. "
            f"At most {PROPOSAL_LIMITS['rationale']:,} characters."
        ),
    )

    def adapt(self) -> None:
        asked = self.data if self.is_bound else self.initial
        name = str(asked.get("setting") or (CALLDATA if CALLDATA in asked else SET_CONFIG.name))
        self.chosen = name if name in CHOICES else SET_CONFIG.name
        self.choices, self.setter = CHOICES, SETTERS.get(self.chosen)
        self.initial["setting"] = self.chosen
        if self.setter is None:
            wide = forms.Textarea({"rows": 5, "class": "mono"})
            own = {
                "target": UnitField(
                    parse_address, label="Target", help_text="The executor, board or registry."
                ),
                CALLDATA: UnitField(parse_calldata, label="Calldata", widget=wide),
            }
        else:
            own = {field.name: _form_field(field) for field in self.setter.fields}
            for name, value in current_values(self.setter, self._live(asked)).items():
                self.initial.setdefault(name, self.setter.field(name).unit.show(value))
        self.fields = {**own, **self.fields}
        self.call_fields = [self[name] for name in own]

    def _live(self, asked: Any) -> dict[str, Any]:
        if self.setter is not SET_MODEL:
            return self.situation.settings
        self.models = list(_MODELS)
        name = asked.get("id") if asked.get("id") in self.models else self.models[0]
        self.initial.setdefault("id", name)
        row = Worker.objects.filter(id=worker_key(self.situation.set_number, _MODELS[name])).first()
        return {"model": row and {"account": row.account, "price": row.price, "active": row.allowed}}

    def clean(self) -> dict[str, Any]:
        cleaned, contracts = self.cleaned_data, self.situation.contracts
        bonding.check_text(ProposalText(cleaned.get("title") or "-", cleaned.get("rationale") or "-"))
        if self.errors:
            return cleaned
        if self.setter:
            return cleaned | {"call": encode_call(contracts, self.setter, cleaned)}
        return cleaned | {"call": decode_call(contracts, cleaned["target"], cleaned[CALLDATA])}
