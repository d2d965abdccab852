"""The second grader's part in a grade or a ruling: asked once, stored, and waited for only so long."""

from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from decisions.calls import Cause, total_cost
from decisions.chat.client import default_provider
from decisions.generative import ask_grader
from decisions.questions.question import Opinion, Question
from governance.alerts import Severity, raise_alert
from governance.brain.context import StepContext
from governance.brain.durability import keep
from governance.brain.sources import sources_for
from governance.models import Ask, GraderAttempt
from governance.models.decisions import Stage
from governance.scheduling.jobs import Wait

LONGEST_WAIT = 15 * 60
FIRST_RETRY = 15
# The end of a step is kept for Jev and the transactions.
LAST_SECONDS = 5 * 60


class Opinions(NamedTuple):
    """For `Question.conclude`: a `second` opinion counts, and a `shadow` is only recorded."""

    second: Opinion | None = None
    shadow: Opinion | None = None


def opinions_on(context: StepContext, ask: Ask, question: Question) -> Opinions | Wait:
    """The second grader's opinion, if it has a part in this question, or else the wait for it."""
    if not question.topic.judges_work:
        return Opinions()
    contracts = context.network.numbered(ask.contract_set_id)
    mode = sources_for(context.network).second_grader(contracts, ask.subject)
    if mode == "off":
        return Opinions()
    # With Jev alone, an appeal would be a second throw of the same dice.
    acts = mode == "act" or ask.stage == Stage.APPEAL
    opinion = _opinion(context, ask, question, patient=acts and not question.refused)
    if isinstance(opinion, Wait):
        return opinion
    return Opinions(second=opinion) if acts else Opinions(shadow=opinion)


def _opinion(context: StepContext, ask: Ask, question: Question, *, patient: bool) -> Opinion | Wait:
    """It is worth waiting for only if it could change the answer, and so is otherwise tried once."""
    now, earlier = context.now, list(ask.grader_attempts.order_by("id"))
    began = earlier[0].asked_at if earlier else now
    last_moment = context.job.deadline - LAST_SECONDS
    give_up_at = min(began + LONGEST_WAIT, last_moment) if patient else began
    latest = next((each for each in earlier[::-1] if each.input_hash == question.request.input_hash), None)

    def is_awaited(attempt: GraderAttempt) -> bool:
        return attempt.cause not in ("", Cause.TOO_LONG) and now < give_up_at

    if is_awaited(latest) if latest else now < last_moment:
        latest = _ask(ask, question, now)
    if latest is None:
        return Opinion(settings.CHAT_JUDGE_MODEL, None)
    if is_awaited(latest):
        # Each wait is as long as all before it.
        retry_at = min(now + max(now - began, FIRST_RETRY), give_up_at)
        return Wait(
            f"Waiting for the second grader, for 15 minutes at most. {latest.message}", until=retry_at
        )
    return Opinion(latest.model, latest.probabilities, latest.reason)


def _ask(ask: Ask, question: Question, now: int) -> GraderAttempt:
    provider, grade = default_provider(), ask_grader(question)
    if grade.cause and grade.cause.needs_the_operator:
        key = f"second-grader:{grade.cause}:{timezone.now():%F}"
        body = f"{grade.problem} Each grade waits 15 minutes for it, and the judge then decides alone."
        raise_alert(key, Severity.WARNING, "The second grader cannot be asked", body, "/status/")
    store = partial(
        ask.grader_attempts.create,
        provider=provider.name if provider else "",
        input_hash=question.request.input_hash,
        asked_at=now,
        model=grade.opinion.model,
        probabilities=grade.opinion.probabilities,
        reason=grade.opinion.reason,
        latency_ms=grade.elapsed_ms,
        input_tokens=total_cost([each.input_tokens for each in grade.attempts]),
        output_tokens=total_cost([each.output_tokens for each in grade.attempts]),
        cost_nano_usd=grade.cost_nano_usd,
        cause=grade.cause or "",
        message=grade.problem,
    )
    return keep(store)
