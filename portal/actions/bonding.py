"""What a proposal and an application share. The contract takes a bond for any call, however hopeless."""

from django import forms

from decisions.documents.proposal import ApplicationText, ProposalText, TextError
from governance.chain.abi import BONDS
from governance.chain.units import brain
from governance.constitution.decoding import DecodedCall
from governance.models import Change
from governance.models.changes import veto_that_shuts
from portal.actions.plans import Emits, Payment, Refusal, Situation, Step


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
    """The node is asked where it can be, since a veto may be newer than the mirror."""
    contracts = situation.contracts
    if contracts.has_known_getters:
        return bool(situation.node.read(contracts.executor.call("vetoed", call.target, call.selector)))
    return veto_that_shuts(situation.set_number, call.target, call.data) is not None


def open_proposal(call: DecodedCall, situation: Situation) -> int:
    """The number of the proposal that is open on this exact call, or 0."""
    subject = situation.contracts.change_subject(call.target, call.data)
    return int(situation.node.read(situation.contracts.bonds.call("openProposal", subject)))


def queued_change(call: DecodedCall, situation: Situation) -> Change | None:
    subject = situation.contracts.change_subject(call.target, call.data)
    return Change.objects.filter(Change.pending(situation.now), subject=subject).first()


def bonded_step(verb: str, call: DecodedCall, uri: str, bond: int, situation: Situation) -> Step:
    return Step(
        f"{verb}, with a bond of {brain(bond)}",
        situation.contracts.bonds.call("propose", call.target, call.data, uri),
        Emits("Proposed", {"proposer": situation.sender, "target": call.target}),
        Payment(situation.contracts.brain_token, bond),
    )
