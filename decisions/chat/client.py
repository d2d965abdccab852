"""Asking a generative model: within a time budget, and always with a completion or a typed failure."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.conf import settings

from decisions.calls import Cause, Failure, ModelCall, Received, post, with_retries
from decisions.chat.completions import (
    THINKING_FIELDS,
    UNUSABLE,
    ChatOutcome,
    ChatTool,
    Completion,
    Message,
    read_completion,
)

OPENROUTER_URL = "https://openrouter.ai/api/v1"
NOT_CONFIGURED = "No generative model is configured: set OPENROUTER_API_KEY or CHAT_URL."
# Added to the token limit, once, for a model whose thinking left no room for its answer.
THINKING_TOKENS = 32_000
# In one try. A provider names only one unsupported parameter in each refusal.
MAX_REQUESTS = 7
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_TOO_LONG_SIGNS = (b"context_length", b"context length", b"context size", b"context_size", b"context window")


@dataclass(frozen=True)
class ChatProvider:
    """A server with an OpenAI-compatible chat API, and the key that goes with it."""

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

    `schema` asks for JSON of that shape. Not every provider enforces it, so check `Completion.json`.
    `budget` is in seconds and covers every try. Only an unavailable provider is tried again.
    """
    if (provider := provider or default_provider()) is None:
        return Failure(Cause.NO_JUDGE, NOT_CONFIGURED)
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
    deadline = time.monotonic() + budget
    return with_retries(lambda: _try(provider, given, deadline), [Cause.LOAD], tries, deadline)


def _try(provider: ChatProvider, fields: dict[str, Any], deadline: float) -> ChatOutcome:
    """Send the request, and send it again in another form while the response shows which one would work."""
    calls: list[ModelCall] = []
    may_think_longer = True
    outcome: ChatOutcome
    for _ in range(MAX_REQUESTS):
        received = post(provider.completions_url, provider.key, fields, deadline, name="The chat provider")
        if isinstance(received, Failure):
            return replace(received, attempts=(*calls, *received.attempts))
        outcome = read_completion(received.fields, fields["model"]) if received.ok else _refusal(received)
        calls.append(received.call(outcome, "prompt_tokens", "completion_tokens"))
        adjusted = fields
        if received.status in (400, 422):
            adjusted = _without_what_was_refused(fields, _complaint(received))
        elif isinstance(outcome, Completion) and outcome.cut_off and outcome.thought and may_think_longer:
            adjusted = fields | {
                name: fields[name] + THINKING_TOKENS for name in _TOKEN_LIMITS if name in fields
            }
            may_think_longer = False
        if adjusted == fields:
            break
        fields = adjusted
    if isinstance(outcome, Completion) and not outcome.tool_calls and not outcome.text.strip():
        spent = "The generative model reached its token limit before it began its answer."
        outcome = Failure(Cause.INVALID_ANSWER, spent if outcome.cut_off else UNUSABLE)
        calls[-1] = replace(calls[-1], cause=outcome.cause)
    return replace(outcome, attempts=tuple(calls))


def _complaint(received: Received) -> str:
    """A refusal's own words, apart from any copy of the request that comes with them."""
    match received.fields:
        case {"error": {"metadata": {"raw": str(words)}}}:  # OpenRouter, passing on the model's host.
            return words
        case {"error": {"message": str(words)}} | {"error": str(words)} | {"message": str(words)}:
            return words
    return ""


def _without_what_was_refused(fields: dict[str, Any], complaint: str) -> dict[str, Any]:
    """The request in a form that avoids the complaint, or unchanged if there is none.

    Models differ in the parameters that they take, and no list of names would keep up with them.
    """
    fields = dict(fields)
    if "max_tokens" in fields and "max_completion_tokens" in complaint:
        fields["max_completion_tokens"] = fields.pop("max_tokens")
    elif "temperature" in fields and "temperature" in complaint:
        del fields["temperature"]
    elif "response_format" in fields and "response_format" in complaint:
        if strict := fields.pop("response_format").get("json_schema"):
            first, *rest = fields["messages"]
            content = f"{first['content']}\n\nReply in JSON of this schema: {json.dumps(strict['schema'])}"
            fields["messages"] = [first | {"content": content}, *rest]
            fields["response_format"] = {"type": "json_object"}
    elif any(name in complaint for name in THINKING_FIELDS):
        # The conversation began with another model. This one needs a field for thinking, or takes none.
        needed = "passed back" in complaint or "Missing" in complaint
        fields["messages"] = [_with_thinking(message, needed=needed) for message in fields["messages"]]
    elif any(name in complaint for name in _TOKEN_LIMITS):
        # Our limit is above the model's own, which then applies.
        return {name: value for name, value in fields.items() if name not in _TOKEN_LIMITS}
    return fields


def _with_thinking(message: Message, *, needed: bool) -> Message:
    if needed and message["role"] == "assistant":
        return {"reasoning_content": "", **message}
    return {name: value for name, value in message.items() if name not in THINKING_FIELDS}


def _refusal(received: Received) -> Failure:
    status = received.status
    if status == 413 or (status == 400 and any(sign in received.body.lower() for sign in _TOO_LONG_SIGNS)):
        cause, words = Cause.TOO_LONG, "The request is too long for the generative model"
    elif status in (401, 402):
        cause, words = Cause.KEY, "The chat provider refused the key, or the account has no credit"
    elif received.is_busy:
        cause, words = Cause.LOAD, "The chat provider is unavailable"
    else:
        cause, words = (
            Cause.OUR_REQUEST,
            "The chat provider rejected the request; check the model's name and the URL",
        )
    return Failure(cause, f"{words} (HTTP {status}).", received.retry_after)
