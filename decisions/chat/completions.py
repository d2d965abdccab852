"""Reading a chat completion, in the forms that providers give it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from decisions.calls import Cause, Failure, Spent, json_object
from decisions.text import storable

Message = dict[str, Any]

UNUSABLE = "The generative model's reply was not usable."
# Where DeepSeek and OpenRouter put a model's thinking, which they want back with its turn.
THINKING_FIELDS = ("reasoning_content", "reasoning_details")
_FENCED = re.compile(r"```\s*+(?:json)?+(.*)```", re.DOTALL | re.IGNORECASE)
# A local server may leave the thinking at the start of the text, unclosed if it was cut off.
_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>\s*|\Z)", re.DOTALL)


@dataclass(frozen=True)
class ChatTool:
    """A function that a model may ask us to call. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """A model's request to use a tool."""

    id: str
    name: str
    # None when the model wrote something other than a JSON object.
    arguments: dict[str, Any] | None

    def answered(self, result: object) -> Message:
        """The message that gives the model this call's result."""
        return {"role": "tool", "tool_call_id": self.id, "content": json.dumps(result, ensure_ascii=False)}


@dataclass(frozen=True)
class Completion(Spent):
    """A generative model's reply."""

    # The answer, without the thinking that came before it.
    text: str
    tool_calls: tuple[ToolCall, ...]
    model: str
    # The reply ran into the token limit, so the text stops short.
    cut_off: bool
    # The model spent tokens on thinking, which count towards that limit.
    thought: bool
    # The reply as the next message of its conversation.
    turn: Message = field(repr=False)

    @property
    def input_tokens(self) -> int | None:
        return self.attempts[-1].input_tokens

    @property
    def output_tokens(self) -> int | None:
        return self.attempts[-1].output_tokens

    def json(self) -> dict[str, Any] | None:
        """The text as a JSON object, which may be wrapped in one fence, or None."""
        text = self.text.strip()
        fenced = _FENCED.fullmatch(text)
        return json_object(fenced[1] if fenced else text)


ChatOutcome = Completion | Failure


class _Function(msgspec.Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


class _Call(msgspec.Struct, omit_defaults=True):
    function: _Function
    id: str | None = None
    # Gemini's signature of the thinking behind the call, which it wants back.
    extra_content: object = None


class _Part(msgspec.Struct):
    type: str = "text"
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None
    reasoning_content: object = None
    reasoning_details: object = None


class _CompletionChoice(msgspec.Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    finish_reason: str | None = None


class _Body(msgspec.Struct):
    model: str | None = None
    choices: list[_CompletionChoice] = []
    # OpenRouter reports a model's failure under HTTP 200, since it has sent the headers by then.
    error: object = None


def read_completion(fields: dict[str, Any], model_asked: str) -> ChatOutcome:
    """The completion in a response's JSON. Its text may be empty."""
    try:
        body = msgspec.convert(fields, _Body)
    except (ValueError, RecursionError):
        return Failure(Cause.INVALID_ANSWER, UNUSABLE)
    if body.error or any(choice.finish_reason == "error" for choice in body.choices):
        return Failure(Cause.LOAD, "The chat provider is unavailable.")
    choice = body.choices[0] if body.choices else _CompletionChoice()
    message, calls = choice.message, choice.message.tool_calls or []
    parts = message.content if isinstance(message.content, list) else [_Part(text=message.content or "")]
    whole = "".join(part.text for part in parts if part.type == "text")
    text = _THINKING.sub("", whole)
    thinking = {name: value for name in THINKING_FIELDS if (value := getattr(message, name)) is not None}
    turn: Message = {"role": "assistant", "content": text, **thinking}
    for number, call in enumerate(calls):
        call.id = call.id or f"call_{number}"
        if not isinstance(arguments := call.function.arguments or "{}", str):
            arguments = json.dumps(arguments)
        call.function.arguments = arguments
        turn.setdefault("tool_calls", []).append({"type": "function", **msgspec.to_builtins(call)})
    return Completion(
        text=text,
        tool_calls=tuple(
            ToolCall(str(call.id), call.function.name, json_object(str(call.function.arguments)))
            for call in calls
        ),
        model=storable((body.model or model_asked)[:128]),
        cut_off=choice.finish_reason == "length",
        thought=any(thinking.values())
        or text != whole
        or any(part.type == "thinking" for part in parts)
        or _billed_for_thinking(fields),
        turn=turn,
    )


def _billed_for_thinking(fields: dict[str, Any]) -> bool:
    """OpenAI hides a model's thinking, and only counts it."""
    match fields:
        case {"usage": {"completion_tokens_details": {"reasoning_tokens": int(count)}}}:
            return count > 0
    return False
