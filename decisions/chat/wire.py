"""The parts of a chat completion that we read."""

from typing import Annotated

from msgspec import Meta, Struct, field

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


class Completion(Struct):
    model: str = ""
    choices: list[Choice] = []
    usage: Usage | None = None
    # OpenRouter reports a model's failure under HTTP 200, since it has sent the headers by then.
    error: object = None
