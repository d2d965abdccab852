"""Running a cascade. Each judge's answers are read from the cache, asked for if missing, and stored."""

import hashlib
import json
import time
from collections.abc import Collection, Iterable, Mapping
from typing import Generic, Self, TypeVar

import msgspec
from django.conf import settings

from decisions import generative
from decisions.advice.cascade.answers import (
    AnswerSource,
    Backend,
    CascadeAnswer,
    CascadeResult,
    Decided,
    Fallback,
    Generated,
    Policy,
    RequestUsage,
)
from decisions.batches import chunks
from decisions.calls import Cause, Failure, Spent, milliseconds_since
from decisions.chat.client import default_provider
from decisions.chat.completions import UNUSABLE, ChatOutcome, Completion
from decisions.jev import client, size
from decisions.jev.answers import Answer, ChoiceAnswer, ScoreAnswer
from decisions.jev.basis_points import CERTAIN
from decisions.jev.endpoints import Endpoint, judge_name
from decisions.jev.request import Request
from decisions.models.evaluators import CachedAnswer
from decisions.text import storable

JEV_BUDGET_SECONDS = 15.0
# More would risk a reply that runs into the model's output limit.
QUESTIONS_A_CHAT = 40
MAX_REASON = 1_000

_FALLBACKS = {
    Cause.TOO_LONG: Fallback.OVERSIZED_EVIDENCE,
    Cause.INVALID_ANSWER: Fallback.INVALID_RESPONSE,
    Cause.NO_CAPACITY: Fallback.NO_CAPACITY,
    Cause.PACING_DOWN: Fallback.NO_CAPACITY,
}
_TASK = (
    "You are a careful judge. Answer each of the `questions` about the state, by its own instructions. "
    'Under each name, give {"reason": one or two sentences, "choice": the name of one of its options}.'
)
_Answer = TypeVar("_Answer")
_Miss = TypeVar("_Miss")

_WHY = {
    Fallback.LOW_CONFIDENCE: "The decision model was not sure enough.",
    Fallback.INSUFFICIENT_EVIDENCE: "The decision model found too little evidence.",
    Fallback.INVALID_RESPONSE: "The decision model's answer was invalid.",
    Fallback.NO_CAPACITY: "The decision model had no capacity.",
    Fallback.PROVIDER_ERROR: "The decision model's provider failed.",
    Fallback.OVERSIZED_EVIDENCE: "The evidence is too long for the decision model.",
    Fallback.NOT_CONFIGURED: "No decision model is configured.",
}


class JudgeAnswers(Generic[_Answer, _Miss]):
    """One judge's answers to a request, starting from those in the cache.

    Unsure answers are cached too, so that nobody can ask again until the answer suits.
    """

    def __init__(self, kind: type[_Answer], request: Request, judge: tuple[str, str] | None) -> None:
        """`judge` is the URL and the model under which to cache. With None, nothing is cached."""
        self._keys: dict[str, str] = {}
        if judge:
            # Not canonical JSON: the order of the options sways a judge, so it belongs in the key.
            prefix = _hash([kind.__name__, *judge, request.state])
            self._keys = {
                name: _hash([prefix, name, one.as_json()]) for name, one in request.questions.items()
            }
        rows = CachedAnswer.objects.in_bulk(list(self._keys.values()))
        self.answers = {
            name: msgspec.json.decode(rows[key].answer, type=kind)
            for name, key in self._keys.items()
            if key in rows
        }
        self.cached = frozenset(self.answers)
        self.unanswered = [name for name in request.questions if name not in self.answers]
        # Why each question that stayed unanswered did.
        self.misses: dict[str, _Miss] = {}
        self.missed_in_outage: set[str] = set()
        self.usage: list[RequestUsage] = []

    def add(self, answers: Mapping[str, _Answer]) -> None:
        self.answers |= answers
        rows = [
            CachedAnswer(key=self._keys[name], answer=msgspec.json.encode(answer))
            for name, answer in answers.items()
            if name in self._keys
        ]
        CachedAnswer.objects.bulk_create(rows, ignore_conflicts=True)

    def miss(self, names: Iterable[str], why: _Miss) -> Self:
        self.misses |= dict.fromkeys(names, why)
        return self


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def decide(
    request: Request, policy: Policy | None = None, *, insufficient: Collection[str] = (), cached: bool = True
) -> CascadeResult:
    """Answer every question of the request. Call it outside any database transaction.

    A decision for one of the `insufficient` options falls back however confident it is.
    """
    started = time.monotonic()
    policy = policy or Policy()
    endpoint = policy.endpoint()
    provider = endpoint.provider if endpoint else None
    first = _ask_jev(request, endpoint, cached=cached)
    answers: dict[str, CascadeAnswer] = {}
    # A policy that skips Jev has nothing to fall back from.
    fallbacks = first.misses if policy.backend is Backend.JEV else {}
    for name, decided in first.answers.items():
        if decided.confidence_bps < policy.min_confidence_bps:
            fallbacks[name] = Fallback.LOW_CONFIDENCE
        elif decided.choice in insufficient:
            fallbacks[name] = Fallback.INSUFFICIENT_EVIDENCE
        else:
            label = f"{judge_name(provider)} chose {decided.choice}."
            kept = (decided.choice, label, decided.model, decided.confidence_bps)
            answers[name] = CascadeAnswer(AnswerSource.DECISION, *kept, cached=name in first.cached)
    usage = first.usage
    if rest := [name for name in request.questions if name not in answers]:
        second = _ask_generative(_only(request, rest), cached=cached)
        answers |= {name: _fallen_back(name, second, fallbacks.get(name)) for name in rest}
        usage += second.usage
    return CascadeResult(
        policy=policy,
        answers={name: answers[name] for name in request.questions},
        decided=first.answers,
        provider=provider,
        usage=tuple(usage),
        latency_ms=milliseconds_since(started),
    )


def _fallen_back(name: str, stage: JudgeAnswers[Generated, str], fallback: Fallback | None) -> CascadeAnswer:
    if answer := stage.answers.get(name):
        cached = name in stage.cached
        return CascadeAnswer(
            AnswerSource.GENERATIVE, answer.choice, answer.reason, answer.model, None, fallback, cached
        )
    why = f"{_WHY[fallback]} {stage.misses[name]}" if fallback else stage.misses[name]
    return CascadeAnswer(
        AnswerSource.UNKNOWN, None, why, fallback=fallback, outage=name in stage.missed_in_outage
    )


def _ask_jev(request: Request, endpoint: Endpoint | None, *, cached: bool) -> JudgeAnswers[Decided, Fallback]:
    judge = (endpoint.url, endpoint.model) if endpoint and cached else None
    found = JudgeAnswers[Decided, Fallback](Decided, request, judge)
    if endpoint is None or not found.unanswered:
        return found.miss(found.unanswered, Fallback.NOT_CONFIGURED)
    if not size.fits(request := _only(request, found.unanswered)):
        return found.miss(found.unanswered, Fallback.OVERSIZED_EVIDENCE)
    outcome = client.ask(request, endpoint=endpoint, budget=JEV_BUDGET_SECONDS, tries=2)
    found.usage += usage_of(outcome, AnswerSource.DECISION)
    if isinstance(outcome, Failure):
        return found.miss(found.unanswered, _FALLBACKS.get(outcome.cause, Fallback.PROVIDER_ERROR))
    found.add({name: _decided(answer, outcome.model) for name, answer in outcome.answers.items()})
    return found


def _ask_generative(request: Request, *, cached: bool) -> JudgeAnswers[Generated, str]:
    provider = default_provider()
    judge = (provider.url, settings.CHAT_JUDGE_MODEL) if provider and cached else None
    found = JudgeAnswers[Generated, str](Generated, request, judge)
    for names in chunks(found.unanswered, QUESTIONS_A_CHAT):
        part = _only(request, names)
        outcome = _consult(part)
        found.add(_generated(part, outcome) if isinstance(outcome, Completion) else {})
        found.usage += usage_of(outcome)
        found.miss(part.questions.keys() - found.answers, why_unanswered(outcome))
        if provider and isinstance(outcome, Failure) and outcome.cause.is_an_outage:
            found.missed_in_outage.update(names)
    return found


def _only(request: Request, names: list[str]) -> Request:
    return Request(request.state, {name: request.questions[name] for name in names})


def usage_of(outcome: Spent, source: AnswerSource = AnswerSource.GENERATIVE) -> list[RequestUsage]:
    return [
        RequestUsage(source, call.cost_nano_usd, call.input_tokens, call.output_tokens, call.cause or "")
        for call in outcome.attempts
    ]


def why_unanswered(outcome: ChatOutcome) -> str:
    """For a failure, or a reply that did not hold what was asked for."""
    return outcome.message if isinstance(outcome, Failure) else UNUSABLE


def _decided(answer: Answer, model: str) -> Decided:
    if isinstance(answer, ChoiceAnswer):
        return Decided(answer.choice, answer.confidence_bps, dict(answer.probabilities), model)
    if isinstance(answer, ScoreAnswer):
        level = max(answer.probabilities, key=answer.probabilities.__getitem__)
        return Decided(level, answer.confidence_bps, dict(answer.probabilities), model)
    # A yes or no comes with no confidence, so it gets that of a choice between two.
    yes, no = answer.yes_bps, CERTAIN - answer.yes_bps
    return Decided("true" if yes > no else "false", abs(yes - no), {"true": yes, "false": no}, model)


def _consult(request: Request) -> ChatOutcome:
    shapes = {
        name: generative.object_schema(
            {
                "reason": {"type": "string"},
                "choice": {"type": "string", "enum": list(generative.options(question))},
            }
        )
        for name, question in request.questions.items()
    }
    questions = {name: generative.described(question) for name, question in request.questions.items()}
    return generative.consult(_TASK, request.state, generative.object_schema(shapes), questions=questions)


def _generated(request: Request, reply: Completion) -> dict[str, Generated]:
    given = reply.json() or {}
    answers = {}
    for name, question in request.questions.items():
        match given.get(name):
            case {"choice": str(choice), "reason": str(reason)} if choice in generative.options(question):
                answers[name] = Generated(choice, storable(reason[:MAX_REASON]), reply.model)
    return answers
