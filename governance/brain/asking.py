"""One question, one answer: asking the judge, and storing what it says before anything is signed."""

import math
from dataclasses import replace

from django.utils import timezone

from decisions.calls import Cause, Failure
from decisions.jev import client
from decisions.jev.answers import Outcome, Reply
from decisions.jev.endpoints import PRACTICE_MODEL, Endpoint
from decisions.questions.change import kept_by_code
from decisions.questions.question import Conclusion, Question
from decisions.records.publishing import build_record
from decisions.text import storable
from governance.alerts import Severity, raise_alert
from governance.brain import keys
from governance.brain.durability import durably
from governance.brain.look import Later, Look
from governance.brain.sources import JudgeUnavailable, sources_for
from governance.chain.identifiers import NO, YES, model_id
from governance.chain.signing import KeystoreError
from governance.chain.units import checksum
from governance.models import Ask, Attempt, Record
from governance.models.decisions import Stage
from governance.models.matching import first_matching, insert_once

LONGEST_WAIT = 300


def ask_for(set_number: int, subject: str, stage: Stage, judged: str, round: int = 1) -> Ask:
    question: dict[str, int | str] = {
        "subject": subject,
        "stage": stage.value,
        "judged": judged,
        "round": round,
    }
    return first_matching(Ask, **question) or insert_once(
        Ask(contract_set_id=set_number, **question), *question
    )


def stop(ask: Ask, reason: str) -> None:
    Ask.objects.filter(id=ask.id, stopped="").update(stopped=storable(reason), reserves_task=None)
    ask.refresh_from_db()


def require_seat(look: Look, set_number: int) -> None:
    """An answer that could not be recorded is not worth asking for."""
    try:
        ours, seated = keys.brain_address(look.network), look.settings(set_number).get("brain")
    except KeystoreError as error:
        raise_alert(
            f"keystore:{timezone.now():%F}", Severity.CRITICAL, "The brain's key does not open", str(error)
        )
        raise Later("The brain's key is not available.") from None
    if seated and ours != seated:
        raise_alert(
            f"unseated:{set_number}:{ours}:{seated}",
            Severity.CRITICAL,
            "Our key is not the brain",
            f"The decision log takes decisions from {checksum(seated)}, and our key is {checksum(ours)}."
            " Decisions wait, and stored answers are kept, until BRAIN_KEYSTORE or the admin's setBrain makes"
            " the two agree.",
            "/status/",
        )
        raise Later("This portal's key is not the brain, so it cannot decide.")


def _attempts(ask: Ask, outcome: Outcome, endpoint: Endpoint | None) -> list[Attempt]:
    return [
        Attempt(
            ask=ask,
            provider=endpoint.provider if endpoint else "",
            latency_ms=each.latency_ms,
            input_tokens=each.input_tokens,
            output_tokens=each.output_tokens,
            cost_nano_usd=each.cost_nano_usd,
            request_id=storable(each.request_id),
            cause=each.cause or "",
            message=outcome.message if isinstance(outcome, Failure) else "",
        )
        for each in outcome.attempts
    ]


def _store(
    ask: Ask, question: Question, conclusion: Conclusion, subject: int | str, attempts: list[Attempt]
) -> None:
    # An appeal can have the very bytes of its ruling, so the record names its question, to be told apart.
    asked = {"subject": ask.subject, "stage": str(ask.stage), "round": ask.round, "judged": ask.judged}
    built = build_record(question, replace(conclusion, fields={**conclusion.fields, "asked": asked}), subject)
    answer = model_id(conclusion.answer) if conclusion.yes is None else YES if conclusion.yes else NO
    answered = {
        "record_id": built.payload_hash,
        "input_hash": built.input_hash,
        "answer": answer,
        "confidence_bps": conclusion.confidence_bps,
        "answered_at": timezone.now(),
        "problem": "",
    }
    with durably():
        Attempt.objects.bulk_create(attempts)
        if is_first := Ask.objects.filter(id=ask.id, record=None).update(**answered):
            Record.objects.create(payload_hash=built.payload_hash, body=built.payload)
    if is_first:
        vars(ask).update(answered)
    else:
        ask.refresh_from_db()


def _later(look: Look, ask: Ask, failure: Failure) -> Later:
    if failure.cause is Cause.TOO_LONG:
        stop(ask, failure.message)
        return Later(at=0)
    if failure.cause.needs_the_operator:
        key = f"judge:{failure.cause}:{timezone.now():%F %H}"
        raise_alert(
            key, Severity.CRITICAL, "Decisions are waiting for the judge", failure.message, "/status/"
        )
    Ask.objects.filter(id=ask.id).update(problem=failure.message)
    if failure.cause in (Cause.OUR_REQUEST, Cause.FIREWALL):
        # The same request will fail again until someone changes something.
        return Later(failure.message, at=look.now + 3 * LONGEST_WAIT)
    if failure.retry_after is not None:
        return Later(
            failure.message, at=look.now + min(math.ceil(failure.retry_after) or 1, 3 * LONGEST_WAIT)
        )
    return Later(failure.message, at_most=30 if failure.cause is Cause.PACING_DOWN else LONGEST_WAIT)


def _from_the_practice_judge(reply: Reply) -> Failure:
    message = "The practice judge answered, and it decides only on the practice network. Check JEV_URL."
    attempts = tuple(replace(each, cause=Cause.NO_JUDGE) for each in reply.attempts)
    return Failure(Cause.NO_JUDGE, message, attempts=attempts)


def get_answer(look: Look, ask: Ask, question: Question, subject: int | str) -> None:
    """Give `ask` its answer, or raise `Later`. `subject` is a task's number or a change's hash."""
    require_seat(look, ask.contract_set_id)
    sources = sources_for(look.network)
    try:
        endpoint = sources.judge(ask.subject)
    except JudgeUnavailable as error:
        raise Later(str(error)) from None
    # The second grader goes first, so that nothing slow stands between Jev's answer and its being stored.
    second = sources.second_grade(ask.subject, question)
    outcome = client.ask(question.request, binding=True, endpoint=endpoint)
    if isinstance(outcome, Reply) and outcome.model == PRACTICE_MODEL and not look.network.practice:
        outcome = _from_the_practice_judge(outcome)
    attempts = _attempts(ask, outcome, endpoint)
    if not isinstance(outcome, Failure):
        conclusion = question.conclude(outcome, second=second.second, shadow=second.shadow)
        return _store(ask, question, conclusion, subject, attempts)
    Attempt.objects.bulk_create(attempts)
    if outcome.cause.is_about_the_text and question.without_text:
        return get_answer(look, ask, question.without_text, subject)
    if outcome.cause.is_about_the_text and (kept := kept_by_code(question)):
        return _store(ask, question, kept, subject, [])
    raise _later(look, ask, outcome)
