"""The requests that our brain made for one question."""

from dataclasses import dataclass
from datetime import datetime

from decisions.jev.endpoints import Provider
from decisions.questions.figures import decimal_text
from governance.models import Ask

LISTED = 20


@dataclass(frozen=True)
class Try:
    at: datetime
    asked: str
    # Empty for the attempt that answered.
    failure: str
    latency_ms: int
    input_tokens: int | None
    output_tokens: int | None
    cost_nano_usd: int | None

    @property
    def cost(self) -> str:
        return "Unknown" if self.cost_nano_usd is None else f"${decimal_text(self.cost_nano_usd, 9)}"


@dataclass(frozen=True)
class Attempts:
    # The latest, oldest first.
    listed: tuple[Try, ...] = ()
    has_earlier: bool = False


def attempts_of(ask: Ask | None) -> Attempts:
    latest = list(ask.attempts.order_by("-id")[: LISTED + 1]) if ask else []
    listed = tuple(
        Try(
            each.at,
            Provider(each.provider).label,
            each.cause and (each.message or f"Cause: {each.cause.replace('_', ' ')}. It was sent again."),
            each.latency_ms,
            each.input_tokens,
            each.output_tokens,
            each.cost_nano_usd,
        )
        for each in reversed(latest[:LISTED])
    )
    return Attempts(listed, has_earlier=len(latest) > LISTED)
