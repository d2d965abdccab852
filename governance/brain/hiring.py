"""The hire of one task: its rounds, and the place that it holds with the worker it chose."""

from typing import NoReturn

from decisions.backoff import backoff
from decisions.documents.brief import Brief
from decisions.documents.proposal import ApplicationText
from decisions.keccak import keccak_hex
from decisions.questions.hire import Offer, hire_question
from decisions.questions.work import room_for_result
from decisions.records.reader import read_record
from decisions.sandbox import examine
from governance.brain import evidence, keys, quotas
from governance.brain.asking import ask_for, get_answer, require_seat, stop
from governance.brain.look import Later, Look
from governance.brain.offers import Load, Vacancy, line_up
from governance.brain.recording import record_and_apply
from governance.chain.units import HOUR, percent
from governance.models import Ask, Change, Lock, Record, Task, Worker
from governance.models.decisions import Outcome, Stage
from governance.models.workers import worker_key
from governance.scheduling.jobs import BRAIN

FIRST_WAIT = 600
LONGEST_WAIT = 6 * HOUR
LAST_MINUTES = 600
HIGHEST_BAR = 9_500
LEAST_ROOM = 1_000


def wait_after(holds: int) -> int:
    """Seconds from a task's latest held hire to its next round."""
    return backoff(holds - 1, first=FIRST_WAIT, longest=LONGEST_WAIT)


def why_unwinnable(brief: Brief, bar_bps: int) -> str:
    """Workers cannot decline a hire, so nobody is hired for such a task. The sandbox looks at its checks."""
    if bar_bps > HIGHEST_BAR:
        return f"The grade bar is above {percent(HIGHEST_BAR)}, which even right work seldom reaches."
    if room_for_result(brief) < LEAST_ROOM:
        return "The brief is so long that it leaves Jev no room to read a result."
    return ""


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


def vacancy_of(task: Task) -> Vacancy:
    return Vacancy(task.set_number, task.poster, task.bounty, task.house)


def hire_hash(task: Task) -> str:
    """The hash of what a hire for the task judges."""
    return keccak_hex(f"{task.brief_hash}{task.poster}{task.bounty}".encode())


def _give_up_place(task: Task) -> None:
    Ask.objects.filter(reserves_task=task.id).update(reserves_task=None)


def _current_round(look: Look, task: Task) -> Ask:
    """There is a new round only when the last was held, or its choice can no longer be hired."""
    judged = hire_hash(task)
    ask = Ask.objects.filter(subject=task.subject, stage=Stage.HIRE, judged=judged).order_by("round").last()
    if ask and not ask.record_id:
        return ask
    if ask and not ask.stopped:
        held = task.holds and task.decisions.filter(payload_hash=ask.record_id, outcome=Outcome.HELD).exists()
        if not held:
            return ask
        task.refresh_from_db(fields=["holds", "held_at"])
    if task.held_at is not None and look.now < (due_at := task.held_at + wait_after(task.holds)):
        raise Later("Jev was too unsure to hire anyone, and will be asked again.", at=due_at)
    _give_up_place(task)
    return ask_for(task.set_number, task.subject, Stage.HIRE, judged, ask.round + 1 if ask else 1)


def _check_brief(look: Look, task: Task, ask: Ask, brief: Brief) -> None:
    """Stop the hire for good if no work could pass the brief's own tests."""
    if not ask.brief_checked and ask.round == 1 and examine.has_tests(brief):
        quotas.charge_poster(look, ask, task)
        with evidence.in_the_sandbox(look):
            if defect := examine.brief_defect(brief):
                stop(ask, defect)
                raise Later(at=0)
        Ask.objects.filter(id=ask.id).update(brief_checked=True)


def _wait(task: Task, ask: Ask, reason: str) -> Later:
    if ask.problem != reason:
        Ask.objects.filter(id=ask.id).update(problem=reason)
    return Later(reason, at_most=quotas.patience(task))


def _ask(look: Look, task: Task, ask: Ask, brief: Brief) -> None:
    _check_brief(look, task, ask, brief)
    look.move_to(BRAIN)
    require_seat(look, task.set_number)
    vacancy, load = vacancy_of(task), Load.now()
    if reason := load.poster_must_wait(vacancy):
        raise _wait(task, ask, reason)
    found = line_up(vacancy, look.now, load, [signer.address for signer in keys.signers(look.network)])
    if found.shortage:
        raise _wait(task, ask, found.shortage)
    quotas.charge_poster(look, ask, task)
    offers = list(map(_offer, found.offered))
    question = hire_question(
        brief,
        task.bounty,
        offers,
        house_task=task.house,
        as_of_block=found.as_of_block,
        as_of_hash=found.as_of_hash,
        excluded=found.excluded,
    )
    get_answer(look, ask, question, task.number)


def _hold_a_place(task: Task, ask: Ask) -> None:
    """Several tasks may choose one worker at once, so they take its places in turn."""
    worker = Worker.objects.filter(id=worker_key(task.set_number, ask.answer)).first()
    if not worker or not worker.can_be_hired:
        stop(ask, "Its choice could no longer be hired.")
    elif ask.reserves_task is None:
        with Lock.held("hiring"):
            load = Load.now()
            if reason := load.poster_must_wait(vacancy_of(task)):
                raise Later(reason, at_most=15)
            if load.is_busy(ask.answer):
                stop(ask, "Its choice had just been hired for other tasks.")
            else:
                Ask.objects.filter(id=ask.id).update(reserves_task=task.id)
    if ask.stopped:
        raise Later(at=0)


def hire(look: Look, task: Task) -> NoReturn:
    last_moment, refund_at = task.deadline - LAST_MINUTES, task.deadline + 1
    if look.now >= last_moment:
        _give_up_place(task)
        raise Later("Nobody is hired in a task's last 10 minutes.", at=refund_at)
    ask = _current_round(look, task)
    bar = max(task.grade_threshold_bps, task.rule_threshold_bps)
    # A poster can still raise the bar once the record has shown it who was chosen.
    if not ask.stopped and (ask.reserves_task is None or bar > HIGHEST_BAR):
        brief = evidence.brief_of(look, ask, task)
        if reason := why_unwinnable(brief, bar):
            _give_up_place(task)
            _wait(task, ask, reason)
            raise Later(reason, at=refund_at)
        if not ask.record_id:
            _ask(look, task, ask, brief)
    if not ask.record_id:
        raise Later(ask.stopped, at=refund_at)
    if (ask.confidence_bps or 0) >= task.hire_threshold_bps:
        _hold_a_place(task, ask)
    record_and_apply(look, task, ask, "hire", since=task.first_event, not_after=last_moment - 1)
