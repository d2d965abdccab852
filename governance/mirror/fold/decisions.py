"""How events make decisions, proposals and queued changes. A task's events say how its decisions applied."""

from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.text import cut, storable
from governance.chain.abi import BONDS, EXECUTOR, GATE, LOG
from governance.mirror.fold.state import DecodedEvent, Gap, Handler, State, new_row, numbered
from governance.models import Change, Decision, Proposal
from governance.models.decisions import Kind, Outcome, Stage
from governance.models.proposals import Bond
from governance.models.sets import row_id

_STAGES = {Kind.HIRE: Stage.HIRE, Kind.GRADE: Stage.GRADE, Kind.RULING: Stage.RULING}


MAX_REASON = 2_000


def _was_open(proposal: Proposal, event: DecodedEvent) -> bool:
    # On a replay the proposal may be in a later state, so this goes by positions and not by its state.
    closed = proposal.closed_event is not None and proposal.closed_event < event.position
    in_time = proposal.first_event < event.position and event.timestamp <= proposal.deadline
    return in_time and not closed and proposal.set_number == event.set_number


def _link_change(state: State, event: DecodedEvent, decision: Decision) -> None:
    proposal = next(
        (each for each in state.proposals_by_subject[decision.subject] if _was_open(each, event)), None
    )
    if proposal:
        decision.proposal_id, decision.threshold_bps = proposal.id, proposal.threshold_bps
    else:
        decision.threshold_bps = state.settings(event.set_number).get("changeThresholdBps", 0)
    adopted = decision.is_yes and decision.confidence_bps >= decision.threshold_bps
    if proposal and proposal.is_application:
        decision.stage = Stage.APPLICATION.value
        decision.outcome = (Outcome.ALLOWED if adopted else Outcome.REFUSED).value
    else:
        decision.outcome = (Outcome.ADOPTED if adopted else Outcome.KEPT).value


def _link_task(state: State, event: DecodedEvent, decision: Decision) -> None:
    task = state.tasks_by_subject.get(decision.subject)
    if task and task.first_event < event.position and task.set_number == event.set_number:
        decision.task_id = task.id
        thresholds = (task.hire_threshold_bps, task.grade_threshold_bps, task.rule_threshold_bps)
        decision.threshold_bps = thresholds[decision.kind - 1]
        if decision.kind == Kind.RULING and task.appealed_at is not None:
            decision.stage = Stage.APPEAL.value


def decision_of(event: DecodedEvent) -> Decision:
    """The unsaved row of a `Recorded` event, linked to no task or proposal."""
    args = event.args
    return new_row(
        Decision,
        id=row_id(event.set_number, args["id"]),
        first_event=event.position,
        kind=args["kind"],
        stage=_STAGES.get(args["kind"], Stage.CHANGE).value,
        subject=args["subject"],
        input_hash=args["inputHash"],
        answer=args["answer"],
        confidence_bps=args["confidenceBps"],
        payload_hash=args["payloadHash"],
        recorded_at=event.timestamp,
        outcome=Outcome.NOT_APPLIED.value,
    )


def _recorded(state: State, event: DecodedEvent) -> None:
    decision = decision_of(event)
    (_link_task if decision.kind in _STAGES else _link_change)(state, event, decision)
    state.append(decision)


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


def _dismissed(state: State, event: DecodedEvent) -> None:
    state.edit_numbered(Proposal, event, "id").dismissed = True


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


def _vetoed_alone(state: State, event: DecodedEvent) -> None:
    state.edit_numbered(Change, event, "changeId").vetoed_at = event.timestamp


def _approved(state: State, event: DecodedEvent) -> None:
    change = state.edit_numbered(Change, event, "changeId")
    change.approved_by, change.approved_at = event.args["guardian"], event.timestamp


def _veto_explained(state: State, event: DecodedEvent) -> None:
    change = state.edit_numbered(Change, event, "changeId")
    change.vetoed_by = event.args["by"]
    change.veto_reason = storable(cut(event.args["reason"].decode(errors="replace"), MAX_REASON))


HANDLERS = {
    (LOG, "Recorded"): Handler(numbered(Decision, "id"), _recorded),
    (BONDS, "Proposed"): Handler(numbered(Proposal, "id"), _proposed),
    (BONDS, "Settled"): Handler(numbered(Proposal, "id"), _closed),
    (BONDS, "Expired"): Handler(numbered(Proposal, "id"), _closed),
    (BONDS, "Dismissed"): Handler(numbered(Proposal, "id"), _dismissed),
    (EXECUTOR, "Queued"): Handler(numbered(Change, "changeId"), _queued),
    (EXECUTOR, "Executed"): Handler(numbered(Change, "changeId"), _executed),
    (EXECUTOR, "Vetoed"): Handler(numbered(Change, "changeId"), _vetoed),
    (EXECUTOR, "ChangeVetoed"): Handler(numbered(Change, "changeId"), _vetoed_alone),
    (EXECUTOR, "AmendmentApproved"): Handler(numbered(Change, "changeId"), _approved),
    (GATE, "Vetoed"): Handler(numbered(Change, "changeId"), _veto_explained),
}
