"""A task's life: it is hired for, delivered, graded, perhaps disputed and appealed, and then settled."""

from decisions.documents.brief import Brief
from decisions.documents.evidence import Evidence
from decisions.documents.seals import unseal
from decisions.questions.question import Question
from decisions.questions.work import grade_question, ruling_question
from governance import provenance
from governance.archive.results import stored_evidence, stored_failed_tests, work_hash
from governance.archive.sealed import sealed_texts
from governance.archive.statements import open_hearing, statements_of
from governance.brain import evidence, hiring, house_work
from governance.brain.asking import ask_for, get_answer
from governance.brain.context import StepContext
from governance.brain.transactions import record_and_apply, same_task, send
from governance.chain.identifiers import HOUSE_MODEL_NAMES, NO
from governance.chain.pauses import is_paused, lapses_at
from governance.chain.units import DAY
from governance.models import Ask, Task
from governance.models.decisions import Stage
from governance.models.tasks import Status
from governance.scheduling.jobs import BRAIN, SETTINGS, Done, Next, Wait

# For each status that waits for a judge: the question, and the board's function that applies its answer.
STEPS: dict[int, tuple[Stage, str]] = {
    Status.SUBMITTED: (Stage.GRADE, "grade"),
    Status.DISPUTED: (Stage.RULING, "rule"),
    Status.APPEALED: (Stage.APPEAL, "ruleAppeal"),
}


def task_step(context: StepContext, key: str) -> Next:
    task = Task.objects.filter(id=int(key)).first()
    if task is None or (ends_at := task.step_ends_at) is None:
        # It is settled, or a reorg has dropped it.
        return Done()
    if wait := context.unconfirmed(task.last_event, task.changed_at):
        return wait
    if task.needs_reopening:
        reopen = task.contracts.board.call("reopen", task.number)
        return send(context, reopen, [same_task(task)], again=task.reopenings)
    if context.now > ends_at:
        if task.settles_at and context.now < task.settles_at:
            return Wait("The board is paused, so nothing settles.", until=task.settles_at, cause=SETTINGS)
        # Whatever its status, the board settles a task whose time has run out.
        finalize = task.contracts.board.call("finalize", task.number)
        return _held(context, task) or send(context, finalize, [same_task(task)])

    if task.status == Status.OPEN:
        return _paused(context, task, ends_at) or hiring.hire(context, task)
    if task.status == Status.HIRED and task.model in HOUSE_MODEL_NAMES:
        return _held(context, task) or house_work.deliver(context, task)
    if task.status in STEPS:
        return _paused(context, task, ends_at) or judge(context, task, ends_at)
    # It is someone else's turn: a worker's to deliver, or either side's to dispute or appeal.
    return Wait(until=ends_at + 1)


def _held(context: StepContext, task: Task) -> Wait | None:
    """The wait of a task that rests on a decision which we did not send. Whatever ends that wakes the job."""
    reason = provenance.why_held(provenance.settles_on(task))
    return Wait(reason, until=context.now + DAY, cause=SETTINGS) if reason else None


def _paused(context: StepContext, task: Task, ends_at: int) -> Wait | None:
    settings = context.settings(task.set_number)
    if not is_paused(settings, context.now):
        return None
    clock = "has stopped" if task.contracts.features.pause_stops_clocks else "keeps running"
    until = lapses_at(settings) or ends_at + 1
    return Wait(f"The board is paused. The clock {clock}.", until=until, cause=SETTINGS)


def judge(context: StepContext, task: Task, ends_at: int) -> Next:
    """Grade the task's work, or rule on its dispute or appeal."""
    stage, function = STEPS[task.status]
    ask = ask_for(task.set_number, task.subject, stage, work_hash(task), opener_round(task))
    if not ask.record_id:
        if ask.stopped:
            return Wait(ask.stopped, until=ends_at + 1)
        if hearing := open_hearing(task, context.now):
            return Wait(until=hearing.ends_at + 1)
        question = _question(context, task, ask)
        if isinstance(question, Next):
            return question
        if wait := context.move_to(BRAIN) or get_answer(context, ask, question, task.number):
            return wait
    if stage == Stage.GRADE and _is_sealed_refusal(task, ask):
        function = "gradeSealed"
    return record_and_apply(context, task, ask, function, since=task.last_event, not_after=ends_at)


def _is_sealed_refusal(task: Task, ask: Ask) -> bool:
    """Whether the board can be told that only sealed material refused the work, so that it never slashes."""
    found = ask.answer == NO and task.contracts.features.confident_slashing and stored_evidence(task)
    return bool(found and found.refused_by_sealed_alone)


def opener_round(task: Task) -> int:
    """The `Ask` round for a task's question: 2 if the poster disputed, and otherwise 1.

    A ruling's question says who disputed. After a reorg that may be the other side, which needs a new answer.
    """
    return 2 if task.disputed_by_model is False else 1


def _question(context: StepContext, task: Task, ask: Ask) -> Question | Next:
    brief = evidence.brief_of(context, ask, task)
    if isinstance(brief, Next):
        return brief
    result = evidence.result_of(context, ask, task)
    if isinstance(result, Next):
        return result
    found = evidence.evidence_of(context, task, brief, result)
    if isinstance(found, Next):
        return found
    if ask.stage != Stage.GRADE:
        return _ruling(task, brief, result, found)
    key = evidence.answer_key(task)
    return grade_question(brief, result, found, reference=bytes(key.reference).decode() if key else None)


def _ruling(task: Task, brief: Brief, result: str, found: Evidence) -> Question:
    return ruling_question(
        brief,
        result,
        found,
        by_poster=not task.disputed_by_model,
        accepted=bool(task.accepted),
        failed_tests=stored_failed_tests(task) if found.sealed else (),
        sealed_answer=unseal(brief.tests_seal, brief.key_seal, sealed_texts(task, brief)).answer,
        statements=statements_of(task),
    )
