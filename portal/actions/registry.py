"""Every action by name, and which of them get a button on a task's, a proposal's or a worker's page."""

from collections.abc import Iterator
from dataclasses import dataclass

from governance.archive.statements import open_hearing
from governance.chain.identifiers import worker_address
from governance.chain.pauses import is_paused
from governance.models import Proposal, Settings, Task, Worker
from governance.models.proposals import Bond
from governance.models.tasks import Status
from portal.actions import (
    administering,
    amending,
    delivering,
    disputing,
    guarding,
    keeping,
    leaving,
    objecting,
    posting,
    proposing,
    safe_sending,
    sealing,
    staking,
    statements,
)
from portal.actions.plans import Action
from portal.presenters.sealed import awaits_upload
from portal.presenters.summaries import is_reading_history
from portal.presenters.task_state import state_of, whose_turn
from portal.presenters.tasks import brief_of
from portal.presenters.workers import can_withdraw

# A new module of actions goes here. It lists its own in `ACTIONS`.
_MODULES = (
    posting,
    sealing,
    staking,
    delivering,
    leaving,
    disputing,
    proposing,
    amending,
    objecting,
    statements,
    keeping,
    guarding,
    administering,
    safe_sending,
)

ACTIONS: dict[str, Action] = {action.name: action for module in _MODULES for action in module.ACTIONS}


@dataclass(frozen=True)
class ActionButton:
    """An action that the mirror says applies now. The action's own page asks the chain."""

    action: Action
    # Whether it is what this viewer is waited on for.
    is_due: bool = False


def parties_turn(task: Task, now: int) -> tuple[str | None, ActionButton] | None:
    """Who may act on the task in its present step, and how."""
    if task.needs_reopening or now > (task.step_ends_at or now):
        return None
    worker = task.deliverer or worker_address(task.model)
    party = task.poster if whose_turn(task) == "poster" else worker
    match task.status:
        case Status.OPEN if awaits_upload(task, brief_of(task)[0]):
            return task.poster, ActionButton(sealing.UPLOAD_SEALED, is_due=True)
        case Status.OPEN if task.grade_threshold_bps < 10_000:
            return task.poster, ActionButton(posting.RAISE_BAR)
        case Status.HIRED:
            return party, ActionButton(delivering.DELIVER, is_due=True)
        case Status.GRADED:
            return party, ActionButton(disputing.DISPUTE)
        case Status.RULED if task.can_be_appealed:
            return party, ActionButton(disputing.APPEAL)
        case Status.DISPUTED | Status.APPEALED if hearing := open_hearing(task, now):
            return hearing.respondent, ActionButton(statements.ANSWER, is_due=True)
    return None


def on_task(task: Task, viewer: str | None, now: int) -> Iterator[ActionButton]:
    if is_reading_history():
        return
    if task.needs_reopening:
        yield ActionButton(keeping.REOPEN, is_due=True)
    elif state_of(task, now).overdue:
        yield ActionButton(keeping.FINALIZE, is_due=True)
    elif viewer:
        if (turn := parties_turn(task, now)) and turn[0] == viewer:
            yield turn[1]
        if leave := _way_out(task, viewer, now):
            yield ActionButton(leave)


def _way_out(task: Task, viewer: str, now: int) -> Action | None:
    if task.status == Status.OPEN and viewer == task.poster and task.contracts.features.cancelling:
        action = leaving.CANCEL
    elif viewer == worker_address(task.model) and now <= (task.decline_ends_at or 0):
        action = leaving.DECLINE
    else:
        return None
    return None if is_paused(Settings.of(task.set_number), now) else action


def on_proposal(proposal: Proposal, now: int) -> Iterator[ActionButton]:
    if proposal.state != Bond.OPEN or is_reading_history():
        return
    if decision := proposal.standing_decision:
        if now >= decision.settles_at:
            yield ActionButton(keeping.SETTLE)
    elif now > proposal.deadline:
        yield ActionButton(keeping.EXPIRE, is_due=True)


def on_worker(worker: Worker, viewer: str | None, now: int) -> Iterator[ActionButton]:
    if worker.house or worker.account != viewer:
        return
    if can_withdraw(worker, now):
        yield ActionButton(staking.WITHDRAW, is_due=True)
    if worker.in_active_set:
        if not worker.allowed:
            yield ActionButton(staking.JOIN)
        yield from (ActionButton(staking.SET_PRICE), ActionButton(staking.ADD_STAKE))
    if worker.staked:
        yield ActionButton(staking.UNSTAKE)
