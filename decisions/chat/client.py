"""Asking a generative model: within a time budget, and always with a completion or a typed failure."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import httpx
import msgspec
from django.conf import settings

from decisions import calls
from decisions.calls import milliseconds_since, total_cost
from decisions.chat import completions
from decisions.chat.completions import Cause, ChatOutcome, ChatTool, Completion, Failure, Message, ToolCall
from decisions.text import storable, well_formed

OPENROUTER_URL = "https://openrouter.ai/api/v1"


@dataclass(frozen=True)
class ChatProvider:
    name: str
    # A base URL may hold a secret too.
    url: str = field(repr=False)
    key: str = field(default="", repr=False)

    @property
    def completions_url(self) -> str:
        return self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"


def providers() -> list[ChatProvider]:
    """Every configured provider, the one used by default first. Each has only its own key."""
    found = []
    if settings.CHAT_URL:
        found.append(ChatProvider("custom", settings.CHAT_URL, settings.CHAT_API_KEY))
    if settings.OPENROUTER_API_KEY:
        found.append(ChatProvider("openrouter", OPENROUTER_URL, settings.OPENROUTER_API_KEY))
    return found


def default_provider() -> ChatProvider | None:
    return next(iter(providers()), None)


def other_provider() -> ChatProvider | None:
    """The provider to try when the default one fails, if two are configured."""
    return next(iter(providers()[1:]), None)


_TOO_LONG_SIGNS = (b"context_length", b"context length", b"context size", b"context_size", b"context window")
_BACKOFF_SECONDS = 0.25


def complete(
    messages: Sequence[Message],
    *,
    model: str = "",
    provider: ChatProvider | None = None,
    schema: dict[str, Any] | None = None,
    tools: Sequence[ChatTool] = (),
    max_tokens: int | None = None,
    temperature: float | None = None,
    budget: float = 60.0,
    tries: int = 1,
) -> ChatOutcome:
    """Ask `model`, or the generative judge's. Safe to call from many threads.

    `schema` asks for JSON of that shape. Not every provider enforces it, so check what `Reply.json` gives.
    `budget` is in seconds and covers every try. Only an unavailable provider is tried again.
    """
    started = time.monotonic()
    provider = provider or default_provider()
    if provider is None:
        return Failure(Cause.NOT_CONFIGURED, cost_nano_usd=0)
    fields = {
        "model": model or settings.CHAT_JUDGE_MODEL,
        "messages": list(messages),
        "response_format": schema
        and {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}},
        "tools": [{"type": "function", "function": asdict(tool)} for tool in tools] or None,
        "max_tokens": max_tokens,
        "temperature": temperature,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    body = well_formed(json.dumps(given, ensure_ascii=False)).encode()
    deadline = started + budget
    outcome = _exchange(provider, body, deadline)
    costs = [outcome.cost_nano_usd]
    for retry in range(tries - 1):
        wait = _BACKOFF_SECONDS * 2**retry
        passing = isinstance(outcome, Failure) and outcome.cause is Cause.UNAVAILABLE
        if not passing or time.monotonic() + wait >= deadline:
            break
        time.sleep(wait)
        outcome = _exchange(provider, body, deadline)
        costs.append(outcome.cost_nano_usd)
    if isinstance(outcome, Completion) and not outcome.model:
        outcome = replace(outcome, model=model or settings.CHAT_JUDGE_MODEL)
    elapsed_ms = milliseconds_since(started)
    return replace(outcome, cost_nano_usd=total_cost(costs), elapsed_ms=elapsed_ms)


def _exchange(provider: ChatProvider, body: bytes, deadline: float) -> ChatOutcome:
    try:
        response, received = calls.post(provider.completions_url, provider.key, body, deadline)
    except calls.BAD_SETTINGS:
        return Failure(Cause.REJECTED, cost_nano_usd=0)
    except calls.NOT_SENT:
        return Failure(Cause.UNAVAILABLE, cost_nano_usd=0)
    except httpx.TimeoutException:
        return Failure(Cause.TIMEOUT, cost_nano_usd=None)
    except httpx.HTTPError:
        return Failure(Cause.UNAVAILABLE, cost_nano_usd=None)
    if response.is_success:
        return _read(received)
    status = response.status_code
    # A request that was turned away is free. One that broke down may have been worked on.
    return Failure(_cause(status, received), 0 if status < 500 and status != 408 else None, status)


def _cause(status: int, body: bytes) -> Cause:
    if status == 413 or (status == 400 and any(sign in body.lower() for sign in _TOO_LONG_SIGNS)):
        return Cause.TOO_LONG
    if status in (401, 402):
        return Cause.KEY_REFUSED
    return Cause.UNAVAILABLE if status in (408, 429) or status >= 500 else Cause.REJECTED


def _read(body: bytes) -> ChatOutcome:
    try:
        completion = msgspec.json.decode(body, type=completions._Body)
    except (ValueError, RecursionError):
        return Failure(Cause.INVALID, cost_nano_usd=None)
    usage = completion.usage or completions.Usage()
    if completion.error or any(choice.finish_reason == "error" for choice in completion.choices):
        return Failure(Cause.UNAVAILABLE, usage.cost_nano_usd)
    choice = completion.choices[0] if completion.choices else completions.Choice()
    calls = choice.message.tool_calls or []
    if not calls and not (choice.message.content or "").strip():
        return Failure(Cause.INVALID, usage.cost_nano_usd)
    return Completion(
        text=choice.message.content or "",
        tool_calls=tuple(ToolCall(call.id, call.function.name, call.function.arguments) for call in calls),
        cut_off=choice.finish_reason == "length",
        model=storable(completion.model[:128]),
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        cost_nano_usd=usage.cost_nano_usd,
    )
