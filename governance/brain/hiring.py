"""The hire of one task: its rounds, and the place that it reserves with the worker it chose."""

from dataclasses import replace

from decisions.backoff import backoff
from decisions.documents.brief import Brief
from decisions.documents.proposal import ApplicationText
from decisions.keccak import keccak_hex
from decisions.questions.hire import Offer, hire_question
from decisions.questions.standing import HIGHEST_BAR
from decisions.questions.work import room_for_result
from decisions.records.reader import read_record
from decisions.sandbox import defects
from governance.archive.sealed import sealed_texts
from governance.brain import evidence, keys, quotas
from governance.brain.asking import ask_for, get_answer, stop
from governance.brain.context import StepContext
from governance.brain.load import LAST_MINUTES, Load
from governance.brain.offers import RULE, LineUp, Screening, Vacancy, line_up
from governance.brain.transactions import (
    record_and_apply,
)
from governance.chain.identifiers import worker_address
from governance.chain.units import HOUR, percent
from governance.models import Ask, Change, Lock, Record, Task, Worker
from governance.models.decisions import Outcome, Stage
from governance.models.workers import Standing, worker_key
from governance.scheduling.jobs import AGAIN, BRAIN, WORKERS, Next, Retry, Wait

FIRST_WAIT = 600
LONGEST_WAIT = 6 * HOUR
LEAST_ROOM = 1_000
MOST_ROUNDS = 40
MOST_RECORDS = 3
AWAITS_UPLOAD = "Nobody is hired until the poster uploads the tests or the answer key that the brief seals."
_BAR_TOO_HIGH = f"The grade bar is above {percent(HIGHEST_BAR)}, which even right work seldom reaches."
# The sandbox's own sentence may quote what is sealed, and this one is public.
SEALED_DEFECT = "What the poster sealed has a defect, so it could not tell right work from wrong."


def wait_after(holds: int) -> int:
    """Seconds from a task's latest held hire to its next round."""
    return backoff(holds - 1, first=FIRST_WAIT, longest=LONGEST_WAIT)


def why_unwinnable(brief: Brief, bar_bps: int) -> str:
    """Nobody is hired for such a task, since its worker could only lose. The sandbox tries its checks."""
    if bar_bps > HIGHEST_BAR:
        return _BAR_TOO_HIGH
    if room_for_result(brief) < LEAST_ROOM:
        return "The brief is so long that it leaves the judge no room to read a result."
    return ""


def why_no_new_round(task: Task) -> str:
    """Why a held hire is the task's last, or nothing if the judge is asked again after its wait."""
    if task.held_at is None:
        return ""
    if max(task.grade_threshold_bps, task.rule_threshold_bps) > HIGHEST_BAR:
        return _BAR_TOO_HIGH
    if task.held_at + wait_after(task.holds) >= task.due_at - LAST_MINUTES:
        return "There is no time left to ask it again."
    return _out_of_rounds() if task.holds >= MOST_ROUNDS else ""


def _out_of_rounds() -> str:
    return f"After {MOST_ROUNDS} rounds, the judge is not asked again."


def vacancy_of(task: Task) -> Vacancy:
    return Vacancy(task.set_number, task.poster, task.bounty, task.house, task.number, task.declined_by)


def hire_hash(task: Task) -> str:
    """The hash of what a hire for the task judges."""
    return keccak_hex(f"{task.brief_hash}{task.poster}{task.bounty}".encode())


def hire(context: StepContext, task: Task) -> Next:
    """The next step of an open task: ask Jev to choose, reserve a place with its choice, and hire it."""
    last_moment = task.due_at - LAST_MINUTES
    if context.now >= last_moment:
        _cancel_reservation(task)
        return Wait("Nobody is hired in a task's last 10 minutes.", until=task.due_at + 1)
    ask = _current_round(context, task)
    if isinstance(ask, Next):
        return ask
    if (
        wait := _too_often_recorded(task, ask)
        or _choose(context, task, ask)
        or _reserve(task, ask, context.now)
    ):
        return replace(wait, deadline=last_moment) if isinstance(wait, Retry) else wait
    return record_and_apply(context, task, ask, "hire", since=task.opened_event, not_after=last_moment - 1)


def _current_round(context: StepContext, task: Task) -> Ask | Next:
    """There is a new round only when the last was held or undone, or its choice can no longer be hired.

    A raised bar brings none. Jev is not told the bar, and a poster could raise it until it liked the choice.
    """
    judged = hire_hash(task)
    ask = Ask.objects.filter(subject=task.subject, stage=Stage.HIRE, judged=judged).order_by("round").last()
    if ask and not ask.record_id:
        return ask
    if ask and not ask.stopped and not _was_undone(task, ask):
        held = task.holds and task.decisions.filter(payload_hash=ask.record_id, outcome=Outcome.HELD).exists()
        if not held:
            return ask
        task.refresh_from_db(fields=["holds", "held_at"])
    if task.held_at is not None and context.now < (due_at := task.held_at + wait_after(task.holds)):
        then = f". {reason}" if (reason := why_no_new_round(task)) else ", and will be asked again."
        return Wait(f"The judge was too unsure to hire anyone{then}", until=due_at)
    _cancel_reservation(task)
    if ask and ask.round >= MOST_ROUNDS:
        return Wait(_out_of_rounds(), until=task.due_at + 1)
    return ask_for(task.set_number, task.subject, Stage.HIRE, judged, ask.round + 1 if ask else 1)


def _was_undone(task: Task, ask: Ask) -> bool:
    """Whether its choice has declined the task, or was hired by a decision that has been voided."""
    if ask.answer in task.declined_by:
        return True
    hires = task.decisions.filter(payload_hash=ask.record_id, outcome=Outcome.HIRED)
    return bool(task.reopenings) and hires.filter(applied_event__lt=task.opened_event).exists()


def _too_often_recorded(task: Task, ask: Ask) -> Wait | None:
    """Each raise of the bar makes the hire's record stale, and the brain pays to record it again."""
    stale = task.decisions.filter(payload_hash=ask.record_id or "", first_event__lt=task.opened_event)
    if task.opened_event == task.first_event or stale.count() < MOST_RECORDS:
        return None
    _cancel_reservation(task)
    reason = f"The poster raised the grade bar during {MOST_RECORDS} tries to hire, so nobody is hired."
    _note_problem(ask, reason)
    return Wait(reason, until=task.due_at + 1)


def _choose(context: StepContext, task: Task, ask: Ask) -> Next | None:
    """None once `ask` holds Jev's choice, for a task that can be won."""
    bar, refund_at = max(task.grade_threshold_bps, task.rule_threshold_bps), task.due_at + 1
    if ask.stopped:
        return Wait(ask.stopped, until=refund_at)
    # A poster can still raise the bar once the record has shown it who was chosen.
    if ask.reserves_task is not None and bar <= HIGHEST_BAR:
        return None
    brief = evidence.brief_of(context, ask, task)
    if isinstance(brief, Next):
        return brief
    if reason := why_unwinnable(brief, bar):
        _cancel_reservation(task)
        _note_problem(ask, reason)
        return Wait(reason, until=refund_at)
    if ask.record_id:
        return None
    return _check_brief(context, task, ask, brief) or _ask(context, task, ask, brief)


def _check_brief(context: StepContext, task: Task, ask: Ask, brief: Brief) -> Next | None:
    """Wait for what the brief seals, and stop the hire for good if its tests have a defect."""
    texts = sealed_texts(task, brief)
    if brief.seal and not texts and not brief.flaw:
        _note_problem(ask, AWAITS_UPLOAD)
        return Wait(AWAITS_UPLOAD, until=task.due_at + 1)
    if ask.brief_checked or ask.round > 1 or not (texts or defects.has_tests(brief)):
        return None
    if wait := quotas.charge_poster(ask, task, context.now):
        return wait
    defect = evidence.in_sandbox(context, lambda: _defect(brief, texts))
    if isinstance(defect, Next):
        return defect
    if defect:
        stop(ask, defect)
        return AGAIN
    Ask.objects.filter(id=ask.id).update(brief_checked=True, problem="")
    ask.problem = ""
    return None


def _defect(brief: Brief, texts: list[str]) -> str | None:
    return defects.brief_defect(brief) or (SEALED_DEFECT if defects.sealed_defect(brief, texts) else None)


def _ask(context: StepContext, task: Task, ask: Ask, brief: Brief) -> Next | None:
    if wait := context.move_to(BRAIN) or keys.unable_to_decide(context, task.set_number):
        return wait
    accounts = [signer.address for signer in keys.signers(context.network)]
    screening = Screening(vacancy_of(task), context.now, accounts)
    if reason := screening.load.why_to_give_way(task, context.now):
        return _wait_for_workers(task, ask, reason)
    found = line_up(screening)
    if found.shortage:
        return _wait_for_workers(task, ask, found.shortage)
    if wait := quotas.charge_poster(ask, task, context.now):
        return wait
    question = hire_question(
        brief,
        task.bounty,
        list(map(_offer, found.offered)),
        house_task=task.house,
        as_of_block=found.as_of_block,
        as_of_hash=found.as_of_hash,
        excluded=found.excluded,
        rule=RULE,
        stand_ins=[each.option for each in found.stand_ins],
    )
    if unanswered := get_answer(context, ask, question, task.number):
        return unanswered
    if task.house:
        _note_passed_over(ask, found)
    return None


def _note_passed_over(ask: Ask, found: LineUp) -> None:
    """A newcomer that loses to a house model is not counted, since that bounty stays with the operator."""
    meant_for = found.workers
    if not meant_for or ask.answer in [each.model for each in meant_for]:
        return
    if worker_address(ask.answer) or meant_for[0].standing == Standing.PROVEN:
        Ask.objects.filter(id=ask.id).update(passed_over=meant_for[0].model)


def _wait_for_workers(task: Task, ask: Ask, reason: str) -> Retry:
    _note_problem(ask, reason)
    # A worker that comes free wakes it. So a task far down its poster's line starts with its longest wait.
    longest = quotas.retry_interval(task)
    return Retry(WORKERS, reason, first=longest - quotas.SHORTEST_INTERVAL + 1, longest=longest)


def _note_problem(ask: Ask, reason: str) -> None:
    if ask.problem != reason:
        Ask.objects.filter(id=ask.id).update(problem=reason)


def _reserve(task: Task, ask: Ask, now: int) -> Next | None:
    """Reserve a place with the chosen worker. Several tasks may choose one at once, so they take turns."""
    if (ask.confidence_bps or 0) < task.hire_threshold_bps:
        # The board will hold this hire, so it needs no place.
        return None
    worker = Worker.objects.filter(id=worker_key(task.set_number, ask.answer)).first()
    if not worker or not worker.can_be_hired:
        stop(ask, "Its choice could no longer be hired.")
    elif ask.reserves_task is None:
        with Lock.held("hiring"):
            load = Load.now()
            if reason := load.why_to_give_way(task, now):
                return Retry(WORKERS, reason, longest=15)
            if worker.house and not task.house and load.has_its_fill_of_house_models(task.poster):
                return Retry(WORKERS, "House models are busy with this poster's other tasks.", longest=15)
            if load.is_busy(ask.answer):
                stop(ask, "Its choice had just been hired for other tasks.")
            else:
                Ask.objects.filter(id=ask.id).update(reserves_task=task.id)
    return AGAIN if ask.stopped else None


def _cancel_reservation(task: Task) -> None:
    Ask.objects.filter(reserves_task=task.id).update(reserves_task=None)


def judged_application(worker: Worker) -> ApplicationText | None:
    """The worker's application as Jev read it when it allowed the worker."""
    contracts = worker.contracts
    allow = contracts.board.call("setWorkerAllowed", worker.account, True)
    ran = Change.objects.filter(
        subject=contracts.change_subject(allow.to, allow.data), executed_at__isnull=False
    )
    record = Record.objects.filter(
        payload_hash__in=ran.order_by("-id").values("decision__payload_hash")[:1]
    ).first()
    written = record and read_record(bytes(record.body)).state.get("application")
    if not isinstance(written, dict):
        return None
    return ApplicationText(str(written.get("name", "")), str(written.get("about", "")))


def _offer(worker: Worker) -> Offer:
    record, application = worker.record, None if worker.house else judged_application(worker)
    return Offer(
        worker.option, worker.price, record.accepted, record.refunded, record.disputes_lost, application
    )
