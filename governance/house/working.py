"""A house model doing one task through its provider, with both decision points."""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings

from decisions.advice.points.database import stored_layer
from decisions.advice.points.ledger import PointSubject
from decisions.advice.points.recovery import (
    AttemptFailed,
    FailureKind,
    WorkAttempt,
    WorkOutcome,
    WorkPlan,
    carry_out,
)
from decisions.advice.points.routing import RoutedTask, route
from decisions.advice.verdicts.judging import reason_to_hold
from decisions.calls import Failure
from decisions.chat import client, completions
from decisions.chat.client import ChatProvider, default_provider, other_provider
from decisions.documents import result
from decisions.documents.brief import Brief
from governance.client.producing import instructions
from governance.house.providers import CAP_REACHED, spent_today, tiers_of
from governance.models import HouseCall, Task
from governance.models.workers import option_of

MOST_TOKENS = 16_000
# What a provider that has failed is asked, to learn whether it is back.
PROBE = "Reply with OK."
ROLE = (
    "You were hired for the task below. Your reply is delivered as you write it and is then graded, so"
    " reply with the finished work and nothing else. Put any Python in a fenced python block. You cannot run"
    " code, browse or ask questions, so claim nothing that you have not done."
)


@dataclass(frozen=True)
class _HouseModel:
    task: Task
    brief: Brief
    asked_for: str

    def attempt(self, attempt: WorkAttempt) -> str:
        provider = other_provider() if attempt.other_provider else default_provider()
        assert provider
        call = self._reserve(provider)
        prompt = attempt.prompt(instructions(self.brief))
        reply = client.complete(
            [{"role": "system", "content": ROLE}, {"role": "user", "content": prompt}],
            model=self.asked_for,
            provider=provider,
            max_tokens=MOST_TOKENS,
            budget=attempt.seconds,
        )
        _store_cost(call, reply)
        return _text_of(reply)

    def _reserve(self, provider: ChatProvider) -> HouseCall:
        """Stored first and counted second, so that requests made at once cannot all slip under the cap."""
        call = HouseCall.objects.create(
            contract_set_id=self.task.set_number,
            task_number=self.task.number,
            model_name=option_of(self.task.model),
            provider=provider.name,
            asked_for=self.asked_for,
        )
        if spent_today() > settings.HOUSE_DAILY_NANO_USD:
            call.delete()
            raise AttemptFailed(FailureKind.PROVIDER_ERROR, CAP_REACHED)
        return call


def _store_cost(call: HouseCall, reply: completions.ChatOutcome) -> None:
    call.cost_nano_usd = reply.cost_nano_usd
    if isinstance(reply, Failure):
        call.cause = reply.cause
    else:
        call.served_by, call.input_tokens, call.output_tokens = (
            reply.model,
            reply.input_tokens,
            reply.output_tokens,
        )
    call.save()


def _text_of(reply: completions.ChatOutcome) -> str:
    if isinstance(reply, Failure):
        raise AttemptFailed(
            FailureKind.STALL if reply.timed_out else FailureKind.PROVIDER_ERROR, reply.message
        )
    if reply.cut_off:
        raise AttemptFailed(FailureKind.TOOL_FAILURE, "The model's reply was cut off at its token limit.")
    try:
        result.encode(reply.text)
    except result.ResultError as error:
        raise AttemptFailed(FailureKind.TOOL_FAILURE, str(error)) from None
    return reply.text


def check_provider(task: Task, failed: HouseCall) -> None:
    """Ask for one word where a request has failed, which is far cheaper than trying the task."""
    reply = client.complete(
        [{"role": "user", "content": PROBE}], model=failed.asked_for, max_tokens=16, budget=30
    )
    provider = default_provider()
    assert provider
    call = HouseCall(
        contract_set_id=task.set_number,
        task_number=task.number,
        model_name=failed.model_name,
        provider=provider.name,
        asked_for=failed.asked_for,
    )
    _store_cost(call, reply)
    if isinstance(reply, Failure) and reply.cost_nano_usd is None:
        # Otherwise each would count as a whole task, and an outage would use up the day's cap.
        HouseCall.objects.filter(id=call.id).update(cost_nano_usd=0)


def do_task(task: Task, brief: Brief, seconds_left: Callable[[], float]) -> WorkOutcome:
    """As the house model that is hired for it, which must be connected. The caller tells the operator."""
    name, layer = option_of(task.model), stored_layer()
    subject = PointSubject(name, task.contracts.board.address, task.number)
    has_checks = bool(brief.python_checks or brief.json_schema)
    tier = route(
        layer, subject, tiers_of(name), RoutedTask(brief.title, task.bounty, has_checks, len(brief.text))
    )
    work = WorkPlan(
        subject,
        brief.title,
        _HouseModel(task, brief, tier.name).attempt,
        seconds_left,
        ask_human=lambda outcome: None,
        hold=(lambda text: reason_to_hold(brief, text)) if settings.HOUSE_HOLD_WEAK_WORK else None,
        has_other_provider=other_provider() is not None,
    )
    return carry_out(layer, work)
