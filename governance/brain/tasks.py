"""A task's next step, from its status."""

from governance.brain import hiring, house_work, judging
from governance.brain.conditions import same_task
from governance.brain.look import Later, Look
from governance.brain.orders import carry_out
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.models import Task
from governance.models.matching import first_matching
from governance.models.tasks import Status


def look_at_task(look: Look, key: str) -> None:
    task = first_matching(Task, id=int(key))
    ends_at = task.step_ends_at if task else None
    if task is None or ends_at is None:
        return
    look.await_confirmations(task.last_event, task.changed_at)
    if look.now > ends_at:
        carry_out(look, task.contracts.board.call("finalize", task.number), [same_task(task)])
    if task.status == Status.HIRED and task.model in HOUSE_MODEL_NAMES:
        house_work.deliver(look, task)
    if task.status != Status.OPEN and task.status not in judging.STEPS:
        raise Later(at=ends_at + 1)
    if look.settings(task.set_number).get("paused"):
        raise Later("The board is paused. The clock keeps running.", at=ends_at + 1)
    if task.status == Status.OPEN:
        hiring.hire(look, task)
    judging.judge(look, task, ends_at)
