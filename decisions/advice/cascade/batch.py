"""What a cascade comes to: a resolution for each question, and one account of how they were reached."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from decisions.advice.cascade.policy import Policy
from decisions.jev.basis_points import from_bps
from decisions.jev.endpoints import Provider, judge_name
from decisions.spending import total_cost


class Source(StrEnum):
    # The System One endpoint. `Batch.judge` says whether that was Jev itself.
    DECISION = "decision"
    GENERATIVE = "generative"
    UNKNOWN = "unknown"


class Fallback(StrEnum):
    LOW_CONFIDENCE = "low_confidence"
    INSUFFICIENT_EVIDENCE = "insufficient_evidence"
    INVALID_RESPONSE = "invalid_response"
    NO_CAPACITY = "no_capacity"
    PROVIDER_ERROR = "provider_error"
    OVERSIZED_EVIDENCE = "oversized_evidence"
    NOT_CONFIGURED = "not_configured"


@dataclass(frozen=True)
class Decided:
    """The decision model's answer, whether or not it was kept."""

    choice: str
    confidence_bps: int
    probabilities: dict[str, int]
    model: str


@dataclass(frozen=True)
class Generated:
    choice: str
    reason: str
    model: str


@dataclass(frozen=True)
class Resolution:
    source: Source
    # An option's name, a level's index, or `true` or `false`. None when unknown.
    choice: str | None
    # A label for a decision, the generative judge's own words, or why the answer is unknown.
    explanation: str
    model: str = ""
    # Only a kept decision has one.
    confidence_bps: int | None = None
    fallback: Fallback | None = None
    cached: bool = False


@dataclass(frozen=True)
class Usage:
    """One request to a provider, answered or not."""

    source: Source
    cost_nano_usd: int | None
    input_tokens: int | None = None
    output_tokens: int | None = None
    error: str = ""


@dataclass(frozen=True)
class Batch:
    policy: Policy
    answers: Mapping[str, Resolution]
    decided: Mapping[str, Decided]
    # Who was asked first. None when the policy or the settings left nobody.
    provider: Provider | None
    usage: tuple[Usage, ...]
    # Waiting, retries, timed-out attempts and the fallback included.
    latency_ms: int

    @property
    def cost_nano_usd(self) -> int | None:
        """None is unknown, which is not zero."""
        return total_cost([usage.cost_nano_usd for usage in self.usage])

    @property
    def judge(self) -> str:
        return judge_name(self.provider)

    def provenance(self) -> dict[str, Any]:
        """The `_decision` metadata, to be stored once for the whole batch."""
        by_source = {
            source: {name: answer for name, answer in self.answers.items() if answer.source is source}
            for source in Source
        }
        return {
            "policy": self.policy.as_json(),
            "judge": self.judge,
            "provider": self.provider,
            "from_jev": bool(self.provider and self.provider.is_jev),
            "model": ", ".join(sorted({decided.model for decided in self.decided.values()})),
            "answers": {
                name: {
                    "choice": decided.choice,
                    "confidence": from_bps(decided.confidence_bps),
                    "probabilities": {key: from_bps(bps) for key, bps in decided.probabilities.items()},
                }
                for name, decided in self.decided.items()
            },
            "accepted": list(by_source[Source.DECISION]),
            "generated": {
                name: {"choice": answer.choice, "reason": answer.explanation, "model": answer.model}
                for name, answer in by_source[Source.GENERATIVE].items()
            },
            "unknown": {name: answer.explanation for name, answer in by_source[Source.UNKNOWN].items()},
            "fallback_reasons": {name: one.fallback for name, one in self.answers.items() if one.fallback},
            "cached": [name for name, answer in self.answers.items() if answer.cached],
            "usage": [asdict(usage) for usage in self.usage],
            "cost_nano_usd": self.cost_nano_usd,
            "latency_ms": self.latency_ms,
        }
