"""Events about proposals and queued changes."""

from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.text import cut, storable
from governance.chain.abi import BONDS, EXECUTOR, GATE
from governance.mirror.fold.state import DecodedEvent, Gap, Route, State, numbered
from governance.models import Change, Decision, Proposal
from governance.models.proposals import Bond
from governance.models.sets import row_id

MAX_REASON = 2_000


def _proposed(state: State, event: DecodedEvent) -> None:
    args, contracts, settings = event.args, state.contracts(event), state.settings(event.set_number)
    allow = contracts.board.call("setWorkerAllowed", args["proposer"], True)
    is_application = args["target"] == allow.to and args["data"] == allow.data
    uri = args["uri"].decode(errors="replace")
    title = ApplicationText.from_uri(uri).name if is_application else ProposalText.from_uri(uri).title
    proposal = Proposal(
        id=row_id(event.set_number, args["id"]),
        first_event=event.position,
        proposer=args["proposer"],
        target=args["target"],
        data=args["data"],
        subject=contracts.change_subject(args["target"], args["data"]),
        is_application=is_application,
        title=storable(title),
        bond=args["bond"],
        threshold_bps=settings.get("changeThresholdBps", 0),
        created_at=event.timestamp,
        deadline=event.timestamp + settings.get("decideWithin", 0),
        state=Bond.OPEN.value,
    )
    state.append(proposal)


def _closed(state: State, event: DecodedEvent) -> None:
    proposal = state.edit_numbered(Proposal, event, "id")
    proposal.expired = event.name == "Expired"
    proposal.state = (Bond.RETURNED if proposal.expired or event.args["adopted"] else Bond.BURNED).value
    proposal.closed_event, proposal.closed_at = event.position, event.timestamp


def _queued(state: State, event: DecodedEvent) -> None:
    args = event.args
    decision = state.find(Decision, row_id(event.set_number, args["decisionId"]))
    if decision is None:
        raise Gap(f"Change {args['changeId']} names a decision that was never recorded.")
    change = Change(
        id=row_id(event.set_number, args["changeId"]),
        first_event=event.position,
        decision_id=decision.id,
        proposal_id=decision.proposal_id,
        target=args["target"],
        selector="0x" + args["data"][:4].hex(),
        data=args["data"],
        subject=state.contracts(event).change_subject(args["target"], args["data"]),
        queued_at=event.timestamp,
        eta=args["eta"],
    )
    state.append(change)


def _executed(state: State, event: DecodedEvent) -> None:
    state.edit_numbered(Change, event, "changeId").executed_at = event.timestamp


def _vetoed(state: State, event: DecodedEvent) -> None:
    change = state.edit_numbered(Change, event, "changeId")
    change.vetoed_event, change.vetoed_at = event.position, event.timestamp


def _veto_explained(state: State, event: DecodedEvent) -> None:
    change = state.edit_numbered(Change, event, "changeId")
    change.vetoed_by = event.args["by"]
    change.veto_reason = storable(cut(event.args["reason"].decode(errors="replace"), MAX_REASON))


ROUTES = {
    (BONDS, "Proposed"): Route(numbered(Proposal, "id"), _proposed),
    (BONDS, "Settled"): Route(numbered(Proposal, "id"), _closed),
    (BONDS, "Expired"): Route(numbered(Proposal, "id"), _closed),
    (EXECUTOR, "Queued"): Route(numbered(Change, "changeId"), _queued),
    (EXECUTOR, "Executed"): Route(numbered(Change, "changeId"), _executed),
    (EXECUTOR, "Vetoed"): Route(numbered(Change, "changeId"), _vetoed),
    (GATE, "Vetoed"): Route(numbered(Change, "changeId"), _veto_explained),
}
