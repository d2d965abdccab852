"""Reading a chat completion, in the forms that providers give it."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from decisions.calls import json_object

Message = dict[str, Any]

_FENCED = re.compile(r"```(?:json)?\n(.*)```", re.DOTALL | re.IGNORECASE)


class Cause(StrEnum):
    NOT_CONFIGURED = "not_configured"
    KEY_REFUSED = "key_refused"
    TOO_LONG = "too_long"
    REJECTED = "rejected"
    UNAVAILABLE = "unavailable"
    TIMEOUT = "timeout"
    INVALID = "invalid"

    @property
    def message(self) -> str:
        return f"{_EXPLANATIONS[self]}."


_EXPLANATIONS = {
    Cause.NOT_CONFIGURED: "No generative model is configured: set OPENROUTER_API_KEY or CHAT_URL",
    Cause.KEY_REFUSED: "The chat provider refused the key, or the account has no credit",
    Cause.TOO_LONG: "The request is too long for the generative model",
    Cause.REJECTED: "The chat provider rejected the request; check the model's name and the URL",
    Cause.UNAVAILABLE: "The chat provider is unavailable",
    Cause.TIMEOUT: "The generative model did not answer in time",
    Cause.INVALID: "The generative model's reply was not usable",
}


@dataclass(frozen=True)
class ChatTool:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    raw_arguments: str

    @property
    def arguments(self) -> dict[str, Any] | None:
        """None when the model wrote something other than a JSON object."""
        return json_object(self.raw_arguments or "{}")

    def answered(self, result: object) -> Message:
        """The message that gives the model this call's result."""
        return {"role": "tool", "tool_call_id": self.id, "content": json.dumps(result, ensure_ascii=False)}


@dataclass(frozen=True)
class Completion:
    text: str
    tool_calls: tuple[ToolCall, ...]
    # The reply ran into the token limit, so the text stops short.
    cut_off: bool
    model: str
    input_tokens: int | None
    output_tokens: int | None
    # Billionths of a dollar. None is unknown, which is not zero.
    cost_nano_usd: int | None
    # From the call to its return, waiting included.
    elapsed_ms: int = 0

    def json(self) -> dict[str, Any] | None:
        """The text as a JSON object, which may be wrapped in one fence, or None."""
        text = self.text.strip()
        fenced = _FENCED.fullmatch(text)
        return json_object(fenced[1] if fenced else text)

    @property
    def turn(self) -> Message:
        """The reply as the next turn of its conversation."""
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.raw_arguments},
            }
            for call in self.tool_calls
        ]
        return {"role": "assistant", "content": self.text} | ({"tool_calls": calls} if calls else {})


@dataclass(frozen=True)
class Failure:
    cause: Cause
    cost_nano_usd: int | None
    status: int | None = None
    elapsed_ms: int = 0

    @property
    def message(self) -> str:
        """Our own words only. A provider's message may quote the input, which may be withheld work."""
        return f"{_EXPLANATIONS[self.cause]} (HTTP {self.status})." if self.status else self.cause.message


ChatOutcome = Completion | Failure


Count = Annotated[int, Meta(ge=0, lt=2**31)]


class Function(Struct):
    name: str
    arguments: str = ""


class Call(Struct):
    function: Function
    id: str = ""


class Turn(Struct):
    content: str | None = None
    tool_calls: list[Call] | None = None


class Choice(Struct):
    message: Turn = field(default_factory=Turn)
    finish_reason: str | None = None


class Usage(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    cost: object = None

    @property
    def cost_nano_usd(self) -> int | None:
        if isinstance(self.cost, bool) or not isinstance(self.cost, int | float):
            return None
        return round(self.cost * 10**9) if 0 <= self.cost < 1_000_000 else None


class _Body(Struct):
    model: str = ""
    choices: list[Choice] = []
    usage: Usage | None = None
    # OpenRouter reports a model's failure under HTTP 200, since it has sent the headers by then.
    error: object = None
