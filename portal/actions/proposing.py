"""Proposing a change. The contract takes a bond for any call, so a hopeless one is shown and not signed."""

from collections.abc import Iterator
from typing import Any

from django import forms

from decisions.documents.proposal import PROPOSAL_LIMITS, ApplicationText, ProposalText, TextError
from decisions.questions.change import change_question
from decisions.questions.question import Question
from decisions.text import cut, reveal
from governance.archive.circumstances import CallCase, SetHistory
from governance.archive.constitutions import version_to_ask_under
from governance.archive.reviews import Reviewer, call_of
from governance.chain.abi import BONDS
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.chain.signing import RawCall
from governance.chain.units import brain, checksum, duration, parse_address, percent, usdg
from governance.constitution.catalogue import (
    SET_CONFIG,
    SET_MODEL,
    SET_PAUSED,
    SET_WORKER_ALLOWED,
    SETTERS,
    TRANSFER,
    Field,
    Setter,
    Unit,
    parse_calldata,
)
from governance.constitution.checks import PAYEE_FIELDS
from governance.constitution.decoding import DecodedCall, decode_call, encode_call
from governance.constitution.floors import TRANSFERS_IN_PERIOD
from governance.constitution.review import Live, Review, current_values, undone
from governance.models import Change, Worker
from governance.models.changes import veto_that_shuts
from governance.models.workers import worker_key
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
from portal.web.forms import TextField, UnitField

CALLDATA = "calldata"
CHOICES = {name: setter.label for name, setter in SETTERS.items()} | {CALLDATA: "Paste calldata"}
_MODELS = {name: model for model, name in HOUSE_MODEL_NAMES.items()}
_CHANGE_SOMETHING = "Change a value. As it stands, this call would leave everything as it is."
_NOTHING_TO_GAIN = (
    "Such a change is never queued. The bond would come back if the judge adopted it all the same, and be "
    "burned if not."
)
_SAY_WHY = "Say why the change should be made."


def check_text(text: ProposalText | ApplicationText) -> None:
    try:
        text.to_uri()
    except TextError as error:
        message = str(error).replace(f'"{error.field}"', "It", 1)
        raise forms.ValidationError({error.field: message}) from error


def bond_for(situation: Situation) -> int:
    if not situation.contracts.has(BONDS):
        raise Refusal("This contract set takes no proposals or applications.")
    return int(situation.node.read(situation.contracts.bonds.call("bond")))


def is_shut(call: DecodedCall, situation: Situation) -> bool:
    """Whether a veto bars the call.

    The node is asked where it can be, since a veto may be newer than the mirror.
    """
    contracts = situation.contracts
    if contracts.features.known_getters:
        return bool(situation.node.read(contracts.executor.call("vetoed", call.target, call.selector)))
    return veto_that_shuts(situation.set_number, call.target, call.data) is not None


def open_proposal(call: DecodedCall, situation: Situation) -> int:
    """The number of the proposal that is open on this exact call, or 0."""
    subject = situation.contracts.change_subject(call.target, call.data)
    return int(situation.node.read(situation.contracts.bonds.call("openProposal", subject)))


def queued_change(call: DecodedCall, situation: Situation) -> Change | None:
    subject = situation.contracts.change_subject(call.target, call.data)
    return Change.objects.pending(situation.now).filter(subject=subject).first()


def bonded_step(verb: str, call: DecodedCall, uri: str, bond: int, situation: Situation) -> Step:
    return Step(
        f"{verb}, with a bond of {brain(bond)}",
        situation.contracts.bonds.call("propose", call.target, call.data, uri),
        Emits("Proposed", {"proposer": situation.sender, "target": call.target}),
        Payment(situation.contracts.brain_token, bond),
    )


def _limits(setter: Setter, field: Field, history: SetHistory) -> str:
    """What the constitution allows in this field, as its help text."""
    floors, sentences = history.current_floors, []
    if bound := floors.describe(field):
        sentences.append(f"{bound[0].upper()}{bound[1:]}.")
    if field is TRANSFER.field("amount") and (cap := floors.of(TRANSFERS_IN_PERIOD)):
        left = max(cap[0].limit - history.transferred_now(), 0)
        sentences.append(f"Of the {usdg(cap[0].limit)} allowed in 30 days, {usdg(left)} is left.")
    if field is PAYEE_FIELDS.get(setter.name) and floors.payees is not None:
        named = "; ".join(f"{payee.name}, {checksum(payee.address)}" for payee in floors.payees)
        who = "A" if setter is TRANSFER else "The present one, the treasury, or a"
        sentences.append(
            f"{who} payee that the constitution names{f': {named}' if named else '. It names none yet'}."
        )
    if field is SET_PAUSED.field("paused") and floors.on_chain:
        sentences.append("Only the guardian pauses. A change may unpause.")
    return reveal(" ".join(sentences))


def _form_field(field: Field, limits: str) -> UnitField:
    if field.unit is Unit.YES_NO:
        choice = forms.Select(choices=[("yes", "Yes"), ("no", "No")])
        return UnitField(field.parse, label=field.label, help_text=limits, widget=choice)
    return UnitField(field.parse, label=field.label, help_text=limits)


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
            history = SetHistory(self.situation.network, self.situation.set_number)
            own = {it.name: _form_field(it, _limits(self.setter, it, history)) for it in self.setter.fields}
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
        check_text(ProposalText(cleaned.get("title") or "-", cleaned.get("rationale") or "-"))
        if self.errors:
            return cleaned
        if self.setter:
            return cleaned | {"call": encode_call(contracts, self.setter, cleaned)}
        return cleaned | {"call": decode_call(contracts, cleaned["target"], cleaned[CALLDATA])}


def _text(cleaned: dict[str, Any], reviewed: Review) -> ProposalText:
    """`current` and `proposed` are written from the call, so that they cannot disagree with it."""
    current = "; ".join(f"{each.label}: {each.before}" for each in reviewed.changed if each.before)
    proposed = "; ".join(f"{each.label}: {each.after}" for each in reviewed.changed)
    words = {"title": cleaned["title"] or reviewed.title, "current": current, "proposed": proposed}
    return ProposalText(
        rationale=cleaned["rationale"],
        **{name: cut(text, PROPOSAL_LIMITS[name]) for name, text in words.items()},
    )


def _question(case: CallCase, live: Live, text: ProposalText, situation: Situation) -> Question | None:
    """Another brain's rules are known only once one of its change records has been read."""
    rules = version_to_ask_under(situation.network, case.set_number, situation.now)
    return change_question(case.call.as_state(), live, text, rules.as_state()) if rules else None


def reasons_it_is_taken(call: DecodedCall, situation: Situation) -> Iterator[str]:
    """Why this call cannot be proposed now, whatever it does."""
    if is_shut(call, situation):
        yield "A veto has shut this function until the admin clears it, so this change could not be queued."
    if number := open_proposal(call, situation):
        yield f"This exact call is already open as proposal {number}."
    if change := queued_change(call, situation):
        yield f"This exact call is already queued as change {change.number}."


def _blockers(reviewed: Review, situation: Situation) -> Iterator[str]:
    call, executor = reviewed.call, situation.contracts.executor.address
    if call.is_amendment and situation.contracts.features.amendments:
        yield "An amendment goes on chain with its text. Make it with “Propose an amendment”."
    if reviewed.breaches:
        yield f"{' '.join(reviewed.breaches)} {_NOTHING_TO_GAIN}"
    if call.setter is SET_WORKER_ALLOWED and call.values == {"account": situation.sender, "allowed": True}:
        yield "Allowing your own account is an application. Make it with “Stake and apply”."
    yield from reasons_it_is_taken(call, situation)
    if reviewed.refusals:
        yield f"The call would revert. {' '.join(reviewed.refusals)}"
    if revert := situation.node.simulate_all([RawCall(call.target, call.data)], executor, situation.now)[0]:
        yield f"The call would revert. {revert}"
    if not reviewed.moves_funds and not reviewed.changed_settings:
        yield _CHANGE_SOMETHING


def _collisions(call: DecodedCall, live: Live, situation: Situation) -> Iterator[str]:
    queued = Change.objects.pending(situation.now).filter(target=call.target, selector=call.selector)
    for change in queued.order_by("id"):
        if fields := undone(call_of(change), call, live):
            names = " and the ".join(each.field.noun for each in fields)
            yield (
                f"Change {change.number} is queued, and yours would then overwrite what it does to the "
                f"{names}."
            )


def _propose(cleaned: dict[str, Any], situation: Situation) -> Plan:
    call, terms, bond = cleaned["call"], situation.settings, bond_for(situation)
    reviewer, case = Reviewer(situation.network), CallCase(situation.set_number, call)
    live = reviewer.live_for_the_judge(case, situation.node)
    reviewed = reviewer.review(case, live)
    text = _text(cleaned, reviewed)
    blocker = next(_blockers(reviewed, situation), "" if text.rationale else _SAY_WHY)
    description = (
        f"{reviewed.title}. You risk a bond of {brain(bond)}. If the judge is at least "
        f"{percent(terms.get('changeThresholdBps', 0))} sure that it should be adopted, the bond returns, "
        f"and the change runs after {duration(terms.get('timelock', 0))} unless the guardian vetoes it. "
        "Otherwise the bond is burned."
    )
    is_unfinished = blocker in (_CHANGE_SOMETHING, _SAY_WHY)
    return Plan(
        description,
        (bonded_step("Propose", call, text.to_uri() if text.rationale else "", bond, situation),),
        tuple(_collisions(call, live, situation)),
        blocker=blocker,
        awaits_input=is_unfinished,
        details={
            "review": reviewed,
            "would_run": is_unfinished or not blocker,
            "question": _question(case, live, text, situation),
        },
    )


PROPOSE = Action(
    "propose",
    "Propose a change",
    _propose,
    ProposalForm,
    intro=(
        "Edit the live values. You see what the call does, and what the judge will be asked, before any bond "
        "is at risk."
    ),
    details="actions/propose_details.html",
    page="actions/propose.html",
    path="/proposals/new/",
    previews=True,
    while_undecided=BOND_RETURNS,
)
ACTIONS = (PROPOSE,)
