"""How each event changes a task, and what a task adds to its worker's track record and to the totals."""

from collections.abc import Callable

from decisions.documents import data_uri
from governance.archive.briefs import listed_title
from governance.chain import contents
from governance.chain.abi import BOARD, EXECUTOR
from governance.chain.identifiers import ZERO_ADDRESS, worker_address
from governance.mirror.fold.state import DecodedEvent, Gap, Handler, State, new_row, numbered
from governance.models import Decision, RefundCount, Task, Total, Worker
from governance.models.decisions import Outcome, Stage
from governance.models.sets import row_id
from governance.models.tasks import UNGRADED, UNSETTLED, Status
from governance.models.workers import worker_key

Step = Callable[[State, Task, DecodedEvent], None]


TOTALS = ("paid", "fees", "escrow", *(f"status:{status}" for status in Status.values))


def tally(state: State, task: Task, sign: int) -> None:
    """Count the task as it stands, or with a `sign` of -1 take it back out."""
    state.edit(Total, f"status:{task.status}").value += sign
    if task.status == Status.PAID:
        state.edit(Total, "paid").value += sign * (task.bounty - task.fee)
        state.edit(Total, "fees").value += sign * task.fee
    elif task.status != Status.REFUNDED:
        state.edit(Total, "escrow").value += sign * (task.bounty + task.appeal_bond)
    if not task.model:
        return
    record = state.track_record(task.model)
    if task.status in UNGRADED:
        record.ungraded += sign
    elif task.status == Status.PAID:
        record.accepted += sign
        record.earned += sign * (task.bounty - task.fee)
    elif task.status == Status.REFUNDED:
        record.refunded += sign
        record.disputes_lost += sign * task.lost_dispute
    if not task.is_settled or worker_address(task.model) is None:
        return
    record.failed += sign * task.is_failure
    if task.house:
        record.house_accepted += sign * (task.status == Status.PAID)
        record.house_failed += sign * task.is_failure
    elif task.is_failure:
        refunds = state.edit(RefundCount, f"{task.model}:{task.poster}")
        record.refunding_posters += bool(refunds.value + sign) - bool(refunds.value)
        refunds.value += sign


def set_aside(state: State, task: Task) -> None:
    """Take out a task that is about to change. It is counted again once, however many events it has."""
    if task.id not in state.untallied:
        tally(state, task, -1)
        state.untallied[task.id] = task


def count_again(state: State) -> None:
    for task in state.untallied.values():
        tally(state, task, 1)
    state.untallied.clear()


def _title(uri: str, brief_hash: str) -> str | None:
    if not data_uri.is_data_uri(uri):
        return None
    try:
        return listed_title(contents.parse_brief(contents.brief_bytes(uri, brief_hash, ())))
    except contents.Unreadable:
        return ""


def _posted(state: State, event: DecodedEvent) -> None:
    args, contracts, settings = event.args, state.contracts(event), state.settings(event.set_number)
    config, appeal = settings.get("config", {}), settings.get("appealConfig", {})
    task = new_row(
        Task,
        id=row_id(event.set_number, args["id"]),
        first_event=event.position,
        subject=contracts.task_subject(args["id"]),
        status=Status.OPEN.value,
        poster=args["poster"],
        house=args["poster"] == contracts.addresses[EXECUTOR],
        bounty=args["bounty"],
        deadline=args["deadline"],
        brief_hash=args["briefHash"],
        title=_title(args["briefURI"].decode(errors="replace"), args["briefHash"]),
        posted_at=event.timestamp,
        hire_threshold_bps=config.get("hireThresholdBps", 0),
        grade_threshold_bps=config.get("gradeThresholdBps", 0),
        rule_threshold_bps=config.get("ruleThresholdBps", 0),
        grade_window=config.get("gradeWindow", 0),
        dispute_window=config.get("disputeWindow", 0),
        rule_window=config.get("ruleWindow", 0),
        appeal_window=appeal.get("window", 0),
        appeal_bond_bps=appeal.get("bondBps", 0),
        fee_bps=settings.get("feeBps", 0),
        fee_recipient=settings.get("feeRouter", ZERO_ADDRESS),
        last_event=event.position,
        changed_at=event.timestamp,
    )
    state.untallied[task.id] = state.append(task)


def _step(before: tuple[Status, ...], after: Status | None, change: Step | None = None) -> Handler:
    """An event that takes a task from one of the statuses `before` to the status `after`."""

    def apply(state: State, event: DecodedEvent) -> None:
        task = state.edit_numbered(Task, event, "id")
        if before and task.status not in before:
            raise Gap(f"{event.name} came for task {task.number}, which was not at that step.")
        set_aside(state, task)
        if after:
            task.status = after.value
        if change:
            change(state, task, event)
        task.last_event, task.changed_at = event.position, event.timestamp
        if not task.work_is_public:
            task.revealed_event = task.revealed_at = None
        elif task.revealed_event is None:
            task.revealed_event, task.revealed_at = event.position, event.timestamp

    return Handler(numbered(Task, "id"), apply)


def _applied(state: State, event: DecodedEvent, stage: Stage, outcome: Outcome, threshold_bps: int) -> None:
    decision = state.edit_numbered(Decision, event, "decisionId")
    decision.stage, decision.outcome, decision.threshold_bps = stage.value, outcome.value, threshold_bps
    decision.applied_event, decision.verdict = event.position, ""


def _bar_raised(state: State, task: Task, event: DecodedEvent) -> None:
    task.grade_threshold_bps = event.args["gradeThresholdBps"]
    task.rule_threshold_bps = event.args["ruleThresholdBps"]


def _held(state: State, task: Task, event: DecodedEvent) -> None:
    task.holds += 1
    task.held_at = event.timestamp
    _applied(state, event, Stage.HIRE, Outcome.HELD, task.hire_threshold_bps)


def _hired(state: State, task: Task, event: DecodedEvent) -> None:
    task.model, task.hired_at = event.args["model"], event.timestamp
    _applied(state, event, Stage.HIRE, Outcome.HIRED, task.hire_threshold_bps)


def _submitted(state: State, task: Task, event: DecodedEvent) -> None:
    if not (deliverer := worker_address(task.model)):
        house_model = state.find(Worker, worker_key(event.set_number, task.model))
        deliverer = house_model.account if house_model else ""
    task.deliverer, task.result_hash = deliverer, event.args["resultHash"]
    task.submitted_event, task.submitted_at = event.position, event.timestamp


def _graded(state: State, task: Task, event: DecodedEvent) -> None:
    task.accepted, task.graded_at = event.args["accepted"], event.timestamp
    outcome = Outcome.ACCEPTED if task.accepted else Outcome.REJECTED
    _applied(state, event, Stage.GRADE, outcome, task.grade_threshold_bps)


def _disputed(state: State, task: Task, event: DecodedEvent) -> None:
    task.disputed_by_model, task.disputed_at = event.args["opener"] != task.poster, event.timestamp


def _ruling_outcome(event: DecodedEvent) -> Outcome:
    if not event.args["confident"]:
        return Outcome.UNSURE
    return Outcome.PAY if event.args["paid"] else Outcome.REFUND


def _ruled(state: State, task: Task, event: DecodedEvent) -> None:
    task.ruling_pays, task.ruling_confident = event.args["paid"], event.args["confident"]
    task.ruled_at = event.timestamp
    # With no appeal on offer, the task settles in this same transaction.
    _applied(state, event, Stage.RULING, _ruling_outcome(event), task.rule_threshold_bps)


def _appealed(state: State, task: Task, event: DecodedEvent) -> None:
    task.appellant, task.appeal_bond = event.args["appellant"], event.args["bond"]
    task.appealed_at = event.timestamp


def _appeal_ruled(state: State, task: Task, event: DecodedEvent) -> None:
    if event.args["overturned"]:
        task.ruling_pays, task.ruling_confident = event.args["paid"], True
    _applied(state, event, Stage.APPEAL, _ruling_outcome(event), task.rule_threshold_bps)


def _paid(state: State, task: Task, event: DecodedEvent) -> None:
    task.fee = event.args["fee"]


def _refunded(state: State, task: Task, event: DecodedEvent) -> None:
    task.refund_reason = event.args["reason"]


def _only_listed(state: State, event: DecodedEvent) -> None:
    """The event is in the task's history, and adds nothing to its row."""


_JUDGED = (Status.GRADED, Status.DISPUTED, Status.RULED, Status.APPEALED)

HANDLERS = {
    (BOARD, "Posted"): Handler(numbered(Task, "id"), _posted),
    (BOARD, "GradeBarRaised"): _step((Status.OPEN,), None, _bar_raised),
    (BOARD, "HireHeld"): _step((Status.OPEN,), None, _held),
    (BOARD, "WorkerHired"): _step((Status.OPEN,), Status.HIRED, _hired),
    (BOARD, "WorkSubmitted"): _step((Status.HIRED,), Status.SUBMITTED, _submitted),
    (BOARD, "WorkGraded"): _step((Status.SUBMITTED,), Status.GRADED, _graded),
    (BOARD, "GradeDisputed"): _step((Status.GRADED,), Status.DISPUTED, _disputed),
    (BOARD, "Ruled"): _step((Status.DISPUTED,), Status.RULED, _ruled),
    (BOARD, "Appealed"): _step((Status.RULED,), Status.APPEALED, _appealed),
    (BOARD, "AppealRuled"): _step((Status.APPEALED,), None, _appeal_ruled),
    (BOARD, "BountyPaid"): _step(_JUDGED, Status.PAID, _paid),
    (BOARD, "BountyRefunded"): _step(UNSETTLED, Status.REFUNDED, _refunded),
    (BOARD, "AppealBondSettled"): Handler(numbered(Task, "id"), _only_listed),
    (BOARD, "FeeTaken"): Handler(numbered(Task, "id"), _only_listed),
    (EXECUTOR, "HouseTaskPosted"): Handler(numbered(Task, "taskId"), _only_listed),
}
