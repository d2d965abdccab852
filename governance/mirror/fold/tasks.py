"""How each event changes a task, and what a task adds to its worker's track record and to the totals."""

from collections.abc import Callable

from decisions.documents import data_uri
from governance.archive.briefs import listed_title
from governance.chain import contents
from governance.chain.abi import BOARD, EXECUTOR
from governance.chain.identifiers import ZERO_ADDRESS, worker_address
from governance.mirror.fold.state import DecodedEvent, Gap, Handler, State, new_row, numbered
from governance.models import Decision, RefundCount, Settings, Task, Total, Worker
from governance.models.decisions import Outcome, Stage
from governance.models.sets import row_id
from governance.models.settings import is_void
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
        state.edit(Total, "escrow").value += sign * (task.bounty + task.appeal_bond + task.dispute_bond)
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


def follow_settings(state: State) -> None:
    """An unsettled task's row repeats its set's pauses, and says whether it rests on a void decision."""
    for number in state.changed[Settings]:
        if not state.network.numbered(number).features.pause_stops_clocks:
            continue
        state.load_unsettled_tasks(number)
        values = state.settings(number)
        for task in state.rows[Task].values():
            if task.set_number != number or task.is_settled:
                continue
            pauses = [
                [start, end] for start, end in values.get("pauses", []) if not end or end > task.posted_at
            ]
            rests_on_void = any(
                is_void(values, decision)
                for stage, decision in task.applied_decisions.items()
                if stage != Stage.HIRE or task.status == Status.HIRED
            )
            if (pauses, rests_on_void) != (task.pauses, task.needs_reopening):
                task.pauses, task.needs_reopening = pauses, rests_on_void
                state.changed[Task].add(task.id)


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
    delay = contracts.features.settlement_delay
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
        opened_event=event.position,
        hire_threshold_bps=config.get("hireThresholdBps", 0),
        grade_threshold_bps=config.get("gradeThresholdBps", 0),
        rule_threshold_bps=config.get("ruleThresholdBps", 0),
        grade_window=config.get("gradeWindow", 0),
        dispute_window=max(config.get("disputeWindow", 0), delay),
        rule_window=max(config.get("ruleWindow", 0), delay),
        appeal_window=max(appeal["window"], delay) if appeal.get("window") else 0,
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
        if task.is_settled:
            task.pauses, task.needs_reopening = [], False
        if not task.work_is_public:
            task.revealed_event = task.revealed_at = None
        elif task.revealed_event is None:
            task.revealed_event, task.revealed_at = event.position, event.timestamp

    return Handler(numbered(Task, "id"), apply)


def _applied(
    state: State, task: Task, event: DecodedEvent, stage: Stage, outcome: Outcome, threshold_bps: int
) -> None:
    decision = state.edit_numbered(Decision, event, "decisionId")
    decision.stage, decision.outcome, decision.threshold_bps = stage.value, outcome.value, threshold_bps
    decision.applied_event, decision.verdict = event.position, ""
    if outcome != Outcome.HELD and state.contracts(event).features.voiding:
        task.applied_decisions = {**task.applied_decisions, stage.value: decision.number}
        task.decided_at = event.timestamp


def _bar_raised(state: State, task: Task, event: DecodedEvent) -> None:
    task.grade_threshold_bps = event.args["gradeThresholdBps"]
    task.rule_threshold_bps = event.args["ruleThresholdBps"]
    task.opened_event = event.position


def _held(state: State, task: Task, event: DecodedEvent) -> None:
    task.holds += 1
    task.held_at = event.timestamp
    _applied(state, task, event, Stage.HIRE, Outcome.HELD, task.hire_threshold_bps)


def _hired(state: State, task: Task, event: DecodedEvent) -> None:
    task.model, task.hired_at = event.args["model"], event.timestamp
    _applied(state, task, event, Stage.HIRE, Outcome.HIRED, task.hire_threshold_bps)


def _cancelled(state: State, task: Task, event: DecodedEvent) -> None:
    task.cancelled = True


def _offer_again(task: Task, event: DecodedEvent) -> None:
    task.model, task.hired_at, task.applied_decisions = "", None, {}
    task.deadline, task.restarted_at = event.args["deadline"], event.timestamp
    task.opened_event = event.position


def _declined(state: State, task: Task, event: DecodedEvent) -> None:
    task.declined_by = [*task.declined_by, task.model]
    _offer_again(task, event)


def _reopened(state: State, task: Task, event: DecodedEvent) -> None:
    task.status, task.restarted_at = event.args["status"], event.timestamp
    task.reopenings, task.needs_reopening = task.reopenings + 1, False
    if task.status == Status.OPEN:
        _offer_again(task, event)
        return
    undone, task.appeal_ruled_at = {Stage.APPEAL}, None
    if task.status == Status.APPEALED:
        ruling = state.find(Decision, row_id(event.set_number, task.applied_decisions[Stage.RULING]))
        task.ruling_confident = bool(ruling and ruling.outcome != Outcome.UNSURE)
        task.ruling_pays = ruling.is_yes if ruling and task.ruling_confident else task.accepted
    else:
        undone.add(Stage.RULING)
        task.ruling_pays = task.ruling_confident = task.ruled_at = task.appealed_at = None
        task.appellant, task.appeal_bond = "", 0
    if task.status == Status.SUBMITTED:
        undone.add(Stage.GRADE)
        task.accepted = task.graded_at = task.disputed_by_model = task.disputed_at = None
        task.dispute_bond, task.sealed_refusal = 0, False
    task.applied_decisions = {
        stage: id for stage, id in task.applied_decisions.items() if stage not in undone
    }


def _submitted(state: State, task: Task, event: DecodedEvent) -> None:
    if not (deliverer := worker_address(task.model)):
        house_model = state.find(Worker, worker_key(event.set_number, task.model))
        deliverer = house_model.account if house_model else ""
    task.deliverer, task.result_hash = deliverer, event.args["resultHash"]
    task.submitted_event, task.submitted_at = event.position, event.timestamp
    # Delivered work keeps even a void hire.
    task.needs_reopening = False


def _graded(state: State, task: Task, event: DecodedEvent) -> None:
    task.accepted, task.graded_at = event.args["accepted"], event.timestamp
    outcome = Outcome.ACCEPTED if task.accepted else Outcome.REJECTED
    _applied(state, task, event, Stage.GRADE, outcome, task.grade_threshold_bps)


def _disputed(state: State, task: Task, event: DecodedEvent) -> None:
    task.disputed_by_model, task.disputed_at = event.args["opener"] != task.poster, event.timestamp


def _sealed_refusal(state: State, task: Task, event: DecodedEvent) -> None:
    task.sealed_refusal = True


def _dispute_bonded(state: State, task: Task, event: DecodedEvent) -> None:
    task.dispute_bond = event.args["bond"]


def _dispute_bond_settled(state: State, event: DecodedEvent) -> None:
    task = state.edit_numbered(Task, event, "id")
    task.dispute_bond_lost = event.args["to"] != task.poster


def _ruling_outcome(event: DecodedEvent) -> Outcome:
    if not event.args["confident"]:
        return Outcome.UNSURE
    return Outcome.PAY if event.args["paid"] else Outcome.REFUND


def _ruled(state: State, task: Task, event: DecodedEvent) -> None:
    task.ruling_pays, task.ruling_confident = event.args["paid"], event.args["confident"]
    task.ruled_at = event.timestamp
    _applied(state, task, event, Stage.RULING, _ruling_outcome(event), task.rule_threshold_bps)


def _appealed(state: State, task: Task, event: DecodedEvent) -> None:
    task.appellant, task.appeal_bond = event.args["appellant"], event.args["bond"]
    task.appealed_at = event.timestamp


def _appeal_ruled(state: State, task: Task, event: DecodedEvent) -> None:
    if state.contracts(event).features.settlement_delay:
        # Elsewhere, the task settles in this same transaction.
        task.status, task.appeal_ruled_at = Status.RULED.value, event.timestamp
        task.ruling_confident = task.ruling_confident or event.args["confident"]
    if event.args["overturned"]:
        task.ruling_pays, task.ruling_confident = event.args["paid"], True
    _applied(state, task, event, Stage.APPEAL, _ruling_outcome(event), task.rule_threshold_bps)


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
    (BOARD, "Cancelled"): _step((Status.OPEN,), None, _cancelled),
    (BOARD, "Declined"): _step((Status.HIRED,), Status.OPEN, _declined),
    (BOARD, "Reopened"): _step((Status.HIRED, *_JUDGED), None, _reopened),
    (BOARD, "SealedRefusal"): _step((Status.GRADED,), None, _sealed_refusal),
    (BOARD, "DisputeBonded"): _step((Status.DISPUTED,), None, _dispute_bonded),
    (BOARD, "DisputeBondSettled"): Handler(numbered(Task, "id"), _dispute_bond_settled),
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
