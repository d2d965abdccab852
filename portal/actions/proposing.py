"""Proposing a change. A call that could only lose the bond, or could never run, is shown and not signed."""

from collections.abc import Iterator
from typing import Any

from decisions.documents.proposal import PROPOSAL_LIMITS, ProposalText
from decisions.questions.change import change_question
from decisions.questions.question import Question
from decisions.text import cut
from governance.archive.constitutions import in_force_at, our_version
from governance.archive.reviews import call_of, network_floors
from governance.chain.signing import RawCall
from governance.chain.units import brain, duration, percent
from governance.constitution.catalogue import SET_WORKER_ALLOWED
from governance.constitution.decoding import DecodedCall
from governance.constitution.differences import undone
from governance.constitution.live import Live, read_live
from governance.constitution.review import Review, review
from governance.models import Change
from portal.actions import bonding
from portal.actions.plans import Action, Plan, Situation
from portal.actions.proposal_form import ProposalForm

_CHANGE_SOMETHING = "Change a value. As it stands, this call would leave everything as it is."
_SAY_WHY = "Say why the change should be made."


def _text(cleaned: dict[str, Any], reviewed: Review) -> ProposalText:
    """`current` and `proposed` are written from the call, so that they cannot disagree with it."""
    current = "; ".join(f"{each.label}: {each.before}" for each in reviewed.changed if each.before)
    proposed = "; ".join(f"{each.label}: {each.after}" for each in reviewed.changed)
    words = {"title": cleaned["title"] or reviewed.title, "current": current, "proposed": proposed}
    return ProposalText(
        rationale=cleaned["rationale"],
        **{name: cut(text, PROPOSAL_LIMITS[name]) for name, text in words.items()},
    )


def _question(call: DecodedCall, live: Live, text: ProposalText, situation: Situation) -> Question | None:
    """Another brain's rules are known only once one of its change records has been read."""
    network, now = situation.network, situation.now
    rules = our_version(network, now) if network.operated else in_force_at(now)
    return change_question(call.as_state(), live, text, rules.as_state()) if rules else None


def _obstacles(reviewed: Review, situation: Situation) -> Iterator[str]:
    call, executor = reviewed.call, situation.contracts.executor.address
    if reviewed.breaches:
        yield f"{' '.join(reviewed.breaches)} Such a proposal can only cost you the bond."
    if call.setter is SET_WORKER_ALLOWED and call.values == {"account": situation.sender, "allowed": True}:
        yield "Allowing your own account is an application. Make it with “Stake and apply”."
    if bonding.is_shut(call, situation):
        yield "A veto has shut this function until the admin clears it, so this change could not be queued."
    if number := bonding.open_proposal(call, situation):
        yield f"This exact call is already open as proposal {number}."
    if change := bonding.queued_change(call, situation):
        yield f"This exact call is already queued as change {change.number}."
    if reviewed.refusals:
        yield f"The call would revert. {' '.join(reviewed.refusals)}"
    if revert := situation.node.simulate_all([RawCall(call.target, call.data)], executor, situation.now)[0]:
        yield f"The call would revert. {revert}"
    if not reviewed.moves_funds and not reviewed.changed_settings:
        yield _CHANGE_SOMETHING


def _collisions(call: DecodedCall, live: Live, situation: Situation) -> Iterator[str]:
    queued = Change.objects.filter(Change.pending(situation.now), target=call.target, selector=call.selector)
    for change in queued.order_by("id"):
        if fields := undone(call_of(change), call, live):
            names = " and the ".join(each.field.noun for each in fields)
            yield (
                f"Change {change.number} is queued, and yours would then overwrite what it does to the "
                f"{names}."
            )


def _propose(cleaned: dict[str, Any], situation: Situation) -> Plan:
    call, terms, bond = cleaned["call"], situation.settings, bonding.bond_for(situation)
    live = read_live(situation.node, situation.network, situation.contracts, call)
    reviewed = review(call, live, network_floors())
    text = _text(cleaned, reviewed)
    obstacle = next(_obstacles(reviewed, situation), "" if text.rationale else _SAY_WHY)
    description = (
        f"{reviewed.title}. You risk a bond of {brain(bond)}. If the judge is at least "
        f"{percent(terms.get('changeThresholdBps', 0))} sure that it should be adopted, the bond returns, "
        f"and the change runs after {duration(terms.get('timelock', 0))} unless the guardian vetoes it. "
        "Otherwise the bond is burned."
    )
    is_unfinished = obstacle in (_CHANGE_SOMETHING, _SAY_WHY)
    return Plan(
        description,
        (bonding.bonded_step("Propose", call, text.to_uri() if text.rationale else "", bond, situation),),
        tuple(_collisions(call, live, situation)),
        obstacle=obstacle,
        awaits_input=is_unfinished,
        details={
            "review": reviewed,
            "would_run": is_unfinished or not obstacle,
            "question": _question(call, live, text, situation),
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
)
ACTIONS = (PROPOSE,)
