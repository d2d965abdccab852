"""The cascade itself."""

import time
from collections.abc import Collection

from decisions.advice.cascade.batch import Batch, Decided, Fallback, Generated, Resolution, Source
from decisions.advice.cascade.policy import Backend, Policy
from decisions.advice.cascade.stages import Stage, ask_generative, ask_jev, only
from decisions.jev.endpoints import judge_name
from decisions.jev.request import Request
from decisions.spending import milliseconds_since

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
) -> Batch:
    """Resolve every question of the request. Call it outside any database transaction.

    A decision for one of the `insufficient` options falls back however confident it is.
    """
    started = time.monotonic()
    policy = policy or Policy()
    endpoint = policy.endpoint()
    provider = endpoint.provider if endpoint else None
    first = ask_jev(request, endpoint, cached=cached) if policy.backend is Backend.JEV else Stage()
    answers: dict[str, Resolution] = {}
    fallbacks = dict(first.misses)
    for name, decided in first.answers.items():
        if doubt := _doubt(decided, policy, insufficient):
            fallbacks[name] = doubt
            continue
        label = f"{judge_name(provider)} chose {decided.choice}."
        answers[name] = Resolution(
            Source.DECISION,
            decided.choice,
            label,
            decided.model,
            decided.confidence_bps,
            cached=name in first.cached,
        )
    rest = [name for name in request.questions if name not in answers]
    second = ask_generative(only(request, rest), cached=cached) if rest else Stage()
    answers |= {name: _fallen_back(name, second, fallbacks.get(name)) for name in rest}
    return Batch(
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


def _fallen_back(name: str, stage: Stage[Generated, str], fallback: Fallback | None) -> Resolution:
    if answer := stage.answers.get(name):
        cached = name in stage.cached
        return Resolution(
            Source.GENERATIVE, answer.choice, answer.reason, answer.model, None, fallback, cached
        )
    why = f"{_WHY[fallback]} {stage.misses[name]}" if fallback else stage.misses[name]
    return Resolution(Source.UNKNOWN, None, why, fallback=fallback)
