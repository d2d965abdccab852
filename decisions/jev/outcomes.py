"""What comes of asking: a reply or a classified failure, each with the attempts that it took."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from decisions.jev.answers import Answer
from decisions.jev.endpoints import Provider
from decisions.spending import total_cost


class Cause(StrEnum):
    TOO_LONG = "too_long"
    OUR_REQUEST = "our_request"
    KEY = "key"  # a bad key or no credit
    FIREWALL = "firewall"
    LOAD = "load"
    INVALID_ANSWER = "invalid_answer"
    # With these three, nothing was sent.
    NO_CAPACITY = "no_capacity"
    PACING_DOWN = "pacing_down"  # no capacity, because the shared count of requests cannot be reached
    NO_JUDGE = "no_judge"

    @property
    def is_about_the_text(self) -> bool:
        """The same text will be refused again, and other text will not."""
        return self in (Cause.TOO_LONG, Cause.FIREWALL)

    @property
    def is_passing(self) -> bool:
        """The same request may well succeed later, with nobody's help."""
        return self in (Cause.LOAD, Cause.INVALID_ANSWER, Cause.NO_CAPACITY, Cause.PACING_DOWN)

    @property
    def needs_the_operator(self) -> bool:
        return self in (Cause.OUR_REQUEST, Cause.KEY, Cause.PACING_DOWN, Cause.NO_JUDGE)


@dataclass(frozen=True)
class Attempt:
    """One request that was sent."""

    latency_ms: int
    # None when it brought a valid answer.
    cause: Cause | None = None
    status: int | None = None
    request_id: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    # Billionths of a dollar. None is unknown, which is not zero.
    cost_nano_usd: int | None = None


@dataclass(frozen=True, kw_only=True)
class _Asked:
    attempts: tuple[Attempt, ...] = ()
    # From the call to its return, waiting included.
    elapsed_ms: int = 0

    @property
    def cost_nano_usd(self) -> int | None:
        """The cost of all attempts, which is unknown if any one's is."""
        return total_cost([attempt.cost_nano_usd for attempt in self.attempts])


@dataclass(frozen=True)
class Reply(_Asked):
    answers: Mapping[str, Answer]
    # The exact version that answered.
    model: str
    provider: Provider

    @property
    def from_jev(self) -> bool:
        return self.provider.is_jev


@dataclass(frozen=True)
class Failure(_Asked):
    cause: Cause
    # Our own words, safe for any page, log or alert.
    message: str
    # Seconds, where the service or the pacing named a wait.
    retry_after: float | None = None


Outcome = Reply | Failure
