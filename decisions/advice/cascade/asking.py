"""Running a cascade. Each judge's answers are read from the cache, asked for if missing, and stored."""

import hashlib
import json
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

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
from decisions.calls import Cause, Failure, Spent, milliseconds_since
from decisions.chat.client import NOT_CONFIGURED, default_provider
from decisions.chat.completions import UNUSABLE, ChatOutcome, Completion
from decisions.jev import client, size
from decisions.jev.answers import Answer, ChoiceAnswer, ScoreAnswer
from decisions.jev.basis_points import CERTAIN
from decisions.jev.endpoints import Endpoint, judge_name
from decisions.jev.request import Request
from decisions.models.evaluators import CachedAnswer
from decisions.text import storable

_T = TypeVar("_T")


class AnswerCache(Generic[_T]):
    """One judge's answers to the questions of one request."""

    def __init__(self, kind: type[_T], request: Request, url: str, model: str, *, enabled: bool) -> None:
        self._kind = kind
        # Not canonical JSON: the order of the options sways a judge, so it belongs in the key.
        prefix = _hash([kind.__name__, url, model, request.state])
        questions = request.questions if enabled else {}
        self._keys = {name: _hash([prefix, name, question.as_json()]) for name, question in questions.items()}

    def read(self) -> dict[str, _T]:
        rows = CachedAnswer.objects.in_bulk(list(self._keys.values()))
        return {
            name: msgspec.json.decode(rows[key].answer, type=self._kind)
            for name, key in self._keys.items()
            if key in rows
        }

    def write(self, answers: Mapping[str, _T]) -> None:
        rows = [
            CachedAnswer(key=self._keys[name], answer=msgspec.json.encode(answer))
            for name, answer in answers.items()
            if name in self._keys
        ]
        CachedAnswer.objects.bulk_create(rows, ignore_conflicts=True)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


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


@dataclass
class JudgeAnswers(Generic[_Answer, _Miss]):
    answers: dict[str, _Answer] = field(default_factory=dict)
    cached: frozenset[str] = frozenset()
    # Why each of the other questions has no answer.
    misses: dict[str, _Miss] = field(default_factory=dict)
    usage: list[RequestUsage] = field(default_factory=list)


_WHY = {
    Fallback.LOW_CONFIDENCE: "The decision model was not sure enough.",
    Fallback.INSUFFICIENT_EVIDENCE: "The decision model found too little evidence.",
    Fallback.INVALID_RESPONSE: "The decision model's answer was invalid.",
    Fallback.NO_CAPACITY: "The decision model had no capacity.",
    Fallback.PROVIDER_ERROR: "The decision model's provider failed.",
    Fallback.OVERSIZED_EVIDENCE: "The evidence is too long for the decision model.",
    Fallback.NOT_CONFIGURED: "No decision model is configured.",
}


def decide(
    request: Request, policy: Policy | None = None, *, insufficient: Collection[str] = (), cached: bool = True
) -> CascadeResult:
    """Resolve every question of the request. Call it outside any database transaction.

    A decision for one of the `insufficient` options falls back however confident it is.
    """
    started = time.monotonic()
    policy = policy or Policy()
    endpoint = policy.endpoint()
    provider = endpoint.provider if endpoint else None
    first = ask_jev(request, endpoint, cached=cached) if policy.backend is Backend.JEV else JudgeAnswers()
    answers: dict[str, CascadeAnswer] = {}
    fallbacks = dict(first.misses)
    for name, decided in first.answers.items():
        if doubt := _doubt(decided, policy, insufficient):
            fallbacks[name] = doubt
            continue
        label = f"{judge_name(provider)} chose {decided.choice}."
        answers[name] = CascadeAnswer(
            AnswerSource.DECISION,
            decided.choice,
            label,
            decided.model,
            decided.confidence_bps,
            cached=name in first.cached,
        )
    rest = [name for name in request.questions if name not in answers]
    second = ask_generative(only(request, rest), cached=cached) if rest else JudgeAnswers()
    answers |= {name: _fallen_back(name, second, fallbacks.get(name)) for name in rest}
    return CascadeResult(
        policy=policy,
        answers={name: answers[name] for name in request.questions},
        decided=first.answers,
        provider=provider,
        usage=(*first.usage, *second.usage),
        latency_ms=milliseconds_since(started),
    )


def _doubt(decided: Decided, policy: Policy, insufficient: Collection[str]) -> Fallback | None:
    if decided.confidence_bps < policy.min_confidence_bps:
        return Fallback.LOW_CONFIDENCE
    return Fallback.INSUFFICIENT_EVIDENCE if decided.choice in insufficient else None


def _fallen_back(name: str, stage: JudgeAnswers[Generated, str], fallback: Fallback | None) -> CascadeAnswer:
    if answer := stage.answers.get(name):
        cached = name in stage.cached
        return CascadeAnswer(
            AnswerSource.GENERATIVE, answer.choice, answer.reason, answer.model, None, fallback, cached
        )
    why = f"{_WHY[fallback]} {stage.misses[name]}" if fallback else stage.misses[name]
    return CascadeAnswer(AnswerSource.UNKNOWN, None, why, fallback=fallback)


def ask_jev(request: Request, endpoint: Endpoint | None, *, cached: bool) -> JudgeAnswers[Decided, Fallback]:
    if endpoint is None:
        return JudgeAnswers(misses=dict.fromkeys(request.questions, Fallback.NOT_CONFIGURED))
    cache = AnswerCache(Decided, request, endpoint.url, endpoint.model, enabled=cached)
    known = cache.read()
    stage = JudgeAnswers[Decided, Fallback](known, frozenset(known))
    names = [name for name in request.questions if name not in known]
    if not names:
        return stage
    request = only(request, names)
    if not size.fits(request):
        stage.misses = dict.fromkeys(names, Fallback.OVERSIZED_EVIDENCE)
        return stage
    outcome = client.ask(request, endpoint=endpoint, budget=JEV_BUDGET_SECONDS, tries=2)
    stage.usage = usage_of(outcome, AnswerSource.DECISION)
    if isinstance(outcome, Failure):
        stage.misses = dict.fromkeys(names, _FALLBACKS.get(outcome.cause, Fallback.PROVIDER_ERROR))
        return stage
    fresh = {name: _decided(answer, outcome.model) for name, answer in outcome.answers.items()}
    cache.write(fresh)
    stage.answers |= fresh
    return stage


def ask_generative(request: Request, *, cached: bool) -> JudgeAnswers[Generated, str]:
    provider = default_provider()
    if provider is None:
        return JudgeAnswers(misses=dict.fromkeys(request.questions, NOT_CONFIGURED))
    cache = AnswerCache(Generated, request, provider.url, settings.CHAT_JUDGE_MODEL, enabled=cached)
    known = cache.read()
    stage = JudgeAnswers[Generated, str](known, frozenset(known))
    names = [name for name in request.questions if name not in known]
    for start in range(0, len(names), QUESTIONS_A_CHAT):
        part = only(request, names[start : start + QUESTIONS_A_CHAT])
        outcome = _consult(part)
        fresh = _generated(part, outcome) if isinstance(outcome, Completion) else {}
        cache.write(fresh)
        stage.answers |= fresh
        stage.usage += usage_of(outcome)
        stage.misses |= {name: why_unanswered(outcome) for name in part.questions if name not in fresh}
    return stage


def only(request: Request, names: list[str]) -> Request:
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
