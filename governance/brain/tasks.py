"""A task's next step, from its status."""

from typing import NoReturn

from decisions.questions.question import Question
from decisions.questions.work import grade_question, ruling_question
from governance.archive.results import work_hash
from governance.brain import evidence, hiring, house_work
from governance.brain.asking import ask_for, get_answer
from governance.brain.conditions import same_task
from governance.brain.look import Later, Look
from governance.brain.orders import carry_out
from governance.brain.recording import record_and_apply
from governance.chain.identifiers import HOUSE_MODEL_NAMES
from governance.models import Ask, Task
from governance.models.decisions import Stage
from governance.models.matching import first_matching
from governance.models.tasks import Status
from governance.scheduling.jobs import BRAIN

# For each status that waits for a judge: the question, and the board's function that applies its answer.
STEPS: dict[int, tuple[Stage, str]] = {
    Status.SUBMITTED: (Stage.GRADE, "grade"),
    Status.DISPUTED: (Stage.RULING, "rule"),
    Status.APPEALED: (Stage.APPEAL, "ruleAppeal"),
}


def _question(look: Look, task: Task, ask: Ask) -> Question:
    brief, result = evidence.brief_of(look, ask, task), evidence.result_of(look, ask, task)
    found = evidence.evidence_of(look, task, brief, result)
    if ask.stage != Stage.GRADE:
        return ruling_question(
            brief, result, found, by_poster=not task.disputed_by_model, accepted=bool(task.accepted)
        )
    key = evidence.answer_key(task)
    return grade_question(brief, result, found, reference=bytes(key.reference).decode() if key else None)


def opener_round(task: Task) -> int:
    """A ruling's question says who disputed, and after a reorg that may be the other side."""
    return 2 if task.disputed_by_model is False else 1


def judge(look: Look, task: Task, ends_at: int) -> NoReturn:
    stage, function = STEPS[task.status]
    ask = ask_for(task.set_number, task.subject, stage, work_hash(task), opener_round(task))
    if not ask.record_id:
        if ask.stopped:
            raise Later(ask.stopped, at=ends_at + 1)
        question = _question(look, task, ask)
        look.move_to(BRAIN)
        get_answer(look, ask, question, task.number)
    record_and_apply(look, task, ask, function, since=task.last_event, not_after=ends_at)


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
    if task.status != Status.OPEN and task.status not in STEPS:
        raise Later(at=ends_at + 1)
    if look.settings(task.set_number).get("paused"):
        raise Later("The board is paused. The clock keeps running.", at=ends_at + 1)
    if task.status == Status.OPEN:
        hiring.hire(look, task)
    judge(look, task, ends_at)
