"""Proposing a new text of the constitution. The guardian's approval of one is in `guarding.py`."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms

from decisions.documents.proposal import PROPOSAL_LIMITS, ProposalText
from decisions.questions.change import change_question
from decisions.text import cut
from governance.archive.constitutions import chain_versions
from governance.chain.units import brain, duration, percent
from governance.constitution.catalogue import SETTERS
from governance.constitution.decoding import decode_call
from governance.constitution.review import Review, current_values, review_amendment
from governance.constitution.text import ConstitutionError, hash_of_text, parse, tidied
from governance.constitution.versions import Amendment, Version, in_force
from governance.models import Change
from portal.actions.plans import (
    BOND_RETURNS,
    Action,
    ActionForm,
    Emits,
    Payment,
    Plan,
    Refusal,
    Situation,
    Step,
)
from portal.actions.proposing import bond_for, check_text, reasons_it_is_taken
from portal.web.forms import TextField

_EDIT_IT = "Edit the text. As it stands, it is the constitution in force."
_SAY_WHY = "Say why the constitution should be amended."


class AmendmentForm(ActionForm):
    text = TextField(
        label="The constitution",
        rows=24,
        monospace=True,
        help_text="The whole new text, in TOML. Its comments explain each part.",
    )
    title = forms.CharField(label="Title", required=False, help_text="Left empty, it says what changes.")
    rationale = TextField(
        label="Why",
        required=False,
        help_text=f"Mention all that changes. At most {PROPOSAL_LIMITS['rationale']:,} characters.",
    )

    @cached_property
    def version(self) -> Version | None:
        return in_force(chain_versions(self.situation.network, self.situation.set_number))

    def adapt(self) -> None:
        if not self.is_bound and self.version:
            self.initial.setdefault("text", self.version.text)

    def clean_text(self) -> str:
        text = tidied(self.cleaned_data["text"])
        try:
            parse(text)
        except ConstitutionError as error:
            raise forms.ValidationError(str(error)) from None
        return text

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        check_text(ProposalText(cleaned.get("title") or "-", cleaned.get("rationale") or "-"))
        return cleaned | {"version": self.version}


def _blockers(amendment: Amendment, reviewed: Review, situation: Situation) -> Iterator[str]:
    if amendment.new_text == tidied(amendment.old_text):
        yield _EDIT_IT
    in_force_now = situation.node.read(situation.contracts.executor.call("constitution"))
    if in_force_now != reviewed.call.values["replaces"]:
        yield "Another amendment has just run. Wait a moment, and read the difference again."
    yield from reasons_it_is_taken(reviewed.call, situation)


def _warnings(amendment: Amendment, situation: Situation) -> Iterator[str]:
    floors = amendment.changes.new.floors
    for setter in SETTERS.values():
        values = current_values(setter, situation.settings)
        for floor in floors.on(setter):
            if (value := values.get(floor.field.name)) is not None and not floor.holds(value):
                yield (
                    f"The {floor.field.noun} is {floor.field.unit.show(value)} now, and would have to be "
                    f"{floor.bound}. An amendment moves no setting, so that takes a change of its own."
                )
    for change in Change.objects.in_set(situation.set_number).pending(situation.now).order_by("id"):
        if change.is_amendment:
            yield f"Change {change.number} is an amendment too. Whichever runs first, the other then cannot."


def _amend(cleaned: dict[str, Any], situation: Situation) -> Plan:
    contracts, version, terms = situation.contracts, cleaned["version"], situation.settings
    if not contracts.features.amendments:
        raise Refusal("This contract set holds no constitution, so it has none to amend.")
    if version is None:
        raise Refusal("The constitution has not been read from the chain yet.")
    amendment, bond = Amendment(version.text, cleaned["text"]), bond_for(situation)
    amend = contracts.executor.call("amend", version.hash, hash_of_text(amendment.new_text))
    reviewed = review_amendment(decode_call(contracts, amend.to, amend.data), amendment)
    text = ProposalText(
        cleaned["title"] or cut(reviewed.title, PROPOSAL_LIMITS["title"]), cleaned["rationale"]
    )
    blocker = next(_blockers(amendment, reviewed, situation), "" if text.rationale else _SAY_WHY)
    description = (
        f"Your text would replace version {version.version}. You risk a bond of {brain(bond)}. If the judge "
        f"is at least {percent(terms.get('changeThresholdBps', 0))} sure that it should be adopted, the bond "
        f"returns, and otherwise it is burned. Once adopted, it waits {duration(terms.get('timelock', 0))}, "
        "and runs only if the guardian's Safe has approved it."
    )
    step = Step(
        f"Publish the text and propose it, with a bond of {brain(bond)}",
        contracts.bonds.call("proposeAmendment", amendment.new_text, text.to_uri() if text.rationale else ""),
        Emits("Proposed", {"proposer": situation.sender, "target": amend.to}),
        Payment(contracts.brain_token, bond),
    )
    live = {"amendment": amendment.as_state()}
    return Plan(
        description,
        (step,),
        tuple(_warnings(amendment, situation)),
        blocker=blocker,
        awaits_input=blocker in (_EDIT_IT, _SAY_WHY),
        details={
            "review": reviewed,
            "is_edited": blocker != _EDIT_IT,
            "question": change_question(reviewed.call.as_state(), live, text, version.as_state()),
        },
    )


AMEND = Action(
    "amend",
    "Propose an amendment",
    _amend,
    AmendmentForm,
    intro="Edit the text. You see the difference, and what the judge is asked, before any bond is at risk.",
    details="actions/amend_details.html",
    path="/constitution/amend/",
    previews=True,
    while_undecided=BOND_RETURNS,
)
ACTIONS = (AMEND,)
