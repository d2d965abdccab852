"""The two stages of a cascade. Each reads the cache, asks its judge for the rest, and stores the answers."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from django.conf import settings

from decisions.advice.cascade.batch import Decided, Fallback, Generated, Source, Usage
from decisions.advice.cascade.cache import Cache
from decisions.chat import judge
from decisions.chat import outcomes as chat
from decisions.chat.providers import default_provider
from decisions.jev import client, size
from decisions.jev.answers import Answer, ChoiceAnswer, ScoreAnswer
from decisions.jev.basis_points import CERTAIN
from decisions.jev.endpoints import Endpoint
from decisions.jev.outcomes import Cause, Failure
from decisions.jev.request import Request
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


@dataclass
class Stage(Generic[_Answer, _Miss]):
    answers: dict[str, _Answer] = field(default_factory=dict)
    cached: frozenset[str] = frozenset()
    # Why each of the other questions has no answer.
    misses: dict[str, _Miss] = field(default_factory=dict)
    usage: list[Usage] = field(default_factory=list)


def ask_jev(request: Request, endpoint: Endpoint | None, *, cached: bool) -> Stage[Decided, Fallback]:
    if endpoint is None:
        return Stage(misses=dict.fromkeys(request.questions, Fallback.NOT_CONFIGURED))
    cache = Cache(Decided, request, endpoint.url, endpoint.model, enabled=cached)
    known = cache.read()
    stage = Stage[Decided, Fallback](known, frozenset(known))
    names = [name for name in request.questions if name not in known]
    if not names:
        return stage
    request = only(request, names)
    if not size.fits(request):
        stage.misses = dict.fromkeys(names, Fallback.OVERSIZED_EVIDENCE)
        return stage
    outcome = client.ask(request, endpoint=endpoint, budget=JEV_BUDGET_SECONDS, tries=2)
    stage.usage = [
        Usage(Source.DECISION, one.cost_nano_usd, one.input_tokens, one.output_tokens, one.cause or "")
        for one in outcome.attempts
    ]
    if isinstance(outcome, Failure):
        stage.misses = dict.fromkeys(names, _FALLBACKS.get(outcome.cause, Fallback.PROVIDER_ERROR))
        return stage
    fresh = {name: _decided(answer, outcome.model) for name, answer in outcome.answers.items()}
    cache.write(fresh)
    stage.answers |= fresh
    return stage


def ask_generative(request: Request, *, cached: bool) -> Stage[Generated, str]:
    provider = default_provider()
    if provider is None:
        return Stage(misses=dict.fromkeys(request.questions, chat.Cause.NOT_CONFIGURED.message))
    cache = Cache(Generated, request, provider.url, settings.CHAT_JUDGE_MODEL, enabled=cached)
    known = cache.read()
    stage = Stage[Generated, str](known, frozenset(known))
    names = [name for name in request.questions if name not in known]
    for start in range(0, len(names), QUESTIONS_A_CHAT):
        part = only(request, names[start : start + QUESTIONS_A_CHAT])
        outcome = _consult(part)
        fresh = _generated(part, outcome) if isinstance(outcome, chat.Reply) else {}
        cache.write(fresh)
        stage.answers |= fresh
        stage.usage.append(chat_usage(outcome))
        stage.misses |= {name: why_unanswered(outcome) for name in part.questions if name not in fresh}
    return stage


def only(request: Request, names: list[str]) -> Request:
    return Request(request.state, {name: request.questions[name] for name in names})


def chat_usage(outcome: chat.Outcome) -> Usage:
    if isinstance(outcome, chat.Failure):
        return Usage(Source.GENERATIVE, outcome.cost_nano_usd, error=outcome.cause)
    return Usage(Source.GENERATIVE, outcome.cost_nano_usd, outcome.input_tokens, outcome.output_tokens)


def why_unanswered(outcome: chat.Outcome) -> str:
    """For a failure, or a reply that did not hold what was asked for."""
    return (outcome if isinstance(outcome, chat.Failure) else chat.Cause.INVALID).message


def _decided(answer: Answer, model: str) -> Decided:
    if isinstance(answer, ChoiceAnswer):
        return Decided(answer.choice, answer.confidence_bps, dict(answer.probabilities), model)
    if isinstance(answer, ScoreAnswer):
        level = max(answer.probabilities, key=answer.probabilities.__getitem__)
        return Decided(level, answer.confidence_bps, dict(answer.probabilities), model)
    # A yes or no comes with no confidence, so it gets that of a choice between two.
    yes, no = answer.yes_bps, CERTAIN - answer.yes_bps
    return Decided("true" if yes > no else "false", abs(yes - no), {"true": yes, "false": no}, model)


def _consult(request: Request) -> chat.Outcome:
    shapes = {
        name: judge.object_schema(
            {
                "reason": {"type": "string"},
                "choice": {"type": "string", "enum": list(judge.options(question))},
            }
        )
        for name, question in request.questions.items()
    }
    questions = {name: judge.described(question) for name, question in request.questions.items()}
    return judge.consult(_TASK, request.state, judge.object_schema(shapes), questions=questions)


def _generated(request: Request, reply: chat.Reply) -> dict[str, Generated]:
    given = reply.json() or {}
    answers = {}
    for name, question in request.questions.items():
        match given.get(name):
            case {"choice": str(choice), "reason": str(reason)} if choice in judge.options(question):
                answers[name] = Generated(choice, storable(reason[:MAX_REASON]), reply.model)
    return answers
