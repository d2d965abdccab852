"""The decision log's one event. A task's events say how each decision on it was applied."""

from governance.chain.abi import LOG
from governance.mirror.fold.state import DecodedEvent, Route, State, new_row, numbered
from governance.models import Decision, Proposal
from governance.models.decisions import Kind, Outcome, Stage
from governance.models.sets import row_id

_STAGES = {Kind.HIRE: Stage.HIRE, Kind.GRADE: Stage.GRADE, Kind.RULING: Stage.RULING}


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


def _recorded(state: State, event: DecodedEvent) -> None:
    args = event.args
    decision = new_row(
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
    (_link_task if decision.kind in _STAGES else _link_change)(state, event, decision)
    state.append(decision)


ROUTES = {(LOG, "Recorded"): Route(numbered(Decision, "id"), _recorded)}
