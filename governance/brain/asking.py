"""One question, one answer: asking the judge, and storing what it says before anything is signed."""

import math
from copy import copy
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
from governance.brain import keys
from governance.brain.context import StepContext
from governance.brain.durability import keep
from governance.brain.second_grader import opinions_on
from governance.brain.sources import JudgeUnavailable, sources_for
from governance.chain.identifiers import NO, YES, model_id
from governance.models import Ask, Attempt, Record
from governance.models.decisions import Stage
from governance.scheduling.jobs import AGAIN, Next, Retry, Wait

FIRST_WAIT, LONGEST_WAIT = 1, 300


def ask_for(set_number: int, subject: str, stage: Stage, judged: str, round: int = 1) -> Ask:
    """The stored question, with its answer if it has one. It is made if it is new."""
    question = {"subject": subject, "stage": stage, "judged": judged, "round": round}
    # Only the job of its subject makes it, so there is no race for `get_or_create` to spend a transaction on.
    return Ask.objects.filter(**question).first() or Ask.objects.create(
        contract_set_id=set_number, **question
    )


def stop(ask: Ask, reason: str) -> None:
    """Go no further with this question, for good."""
    Ask.objects.filter(id=ask.id, stopped="").update(stopped=storable(reason), reserves_task=None)
    ask.refresh_from_db()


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

    def store() -> bool:
        Attempt.objects.bulk_create(map(copy, attempts))
        if is_first := Ask.objects.filter(id=ask.id, record=None).update(**answered):
            Record.objects.create(payload_hash=built.payload_hash, body=built.payload)
        return bool(is_first)

    if keep(store):
        vars(ask).update(answered)
    else:
        ask.refresh_from_db()


def _after_failure(ask: Ask, failure: Failure) -> Next:
    if failure.cause is Cause.TOO_LONG:
        stop(ask, failure.message)
        return AGAIN
    Ask.objects.filter(id=ask.id).update(problem=failure.message)
    if failure.cause in (Cause.OUR_REQUEST, Cause.FIREWALL):
        # The same request will fail again until someone changes something.
        first = longest = 3 * LONGEST_WAIT
    elif failure.retry_after is not None:
        first = longest = min(math.ceil(failure.retry_after) or 1, 3 * LONGEST_WAIT)
    else:
        first, longest = FIRST_WAIT, 30 if failure.cause is Cause.PACING_DOWN else LONGEST_WAIT
    # One outage may show as a timeout and then as a 503, so all of these count as one cause.
    return Retry("judge", failure.message, first=first, longest=longest)


def _from_the_practice_judge(reply: Reply) -> Failure:
    message = "The practice judge answered, and it decides only on the practice network. Check JEV_URL."
    attempts = tuple(replace(each, cause=Cause.NO_JUDGE) for each in reply.attempts)
    return Failure(Cause.NO_JUDGE, message, attempts=attempts)


def get_answer(context: StepContext, ask: Ask, question: Question, subject: int | str) -> Next | None:
    """Ask the judge and store its answer in `ask`. Returns what comes next only if there was no answer.

    `subject` is a task's number or a change's hash.
    """
    # An answer that could not be recorded is not worth asking for.
    if wait := keys.unable_to_decide(context, ask.contract_set_id):
        return wait
    try:
        endpoint = sources_for(context.network).judge(ask.subject)
    except JudgeUnavailable as error:
        return Retry("judge", str(error))
    # The second grader goes first, so that nothing slow stands between Jev's answer and its being stored.
    if isinstance(opinions := opinions_on(context, ask, question), Wait):
        return opinions
    outcome = client.ask(question.request, binding=True, endpoint=endpoint)
    if isinstance(outcome, Reply) and outcome.model == PRACTICE_MODEL and not context.network.practice:
        outcome = _from_the_practice_judge(outcome)
    attempts = _attempts(ask, outcome, endpoint)
    if not isinstance(outcome, Failure):
        conclusion = question.conclude(outcome, second=opinions.second, shadow=opinions.shadow)
        _store(ask, question, conclusion, subject, attempts)
        return None
    Attempt.objects.bulk_create(attempts)
    if outcome.cause.is_about_the_text and question.without_text:
        return get_answer(context, ask, question.without_text, subject)
    if outcome.cause.is_about_the_text and (kept := kept_by_code(question)):
        _store(ask, question, kept, subject, [])
        return None
    return _after_failure(ask, outcome)
