"""A cascade's policy, and what it returns: each question's answer, with how it was reached."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from django.conf import settings

from decisions.advice.errors import InvalidField, refuse_unknown_keys
from decisions.calls import total_cost
from decisions.jev.basis_points import from_bps, to_bps
from decisions.jev.endpoints import Endpoint, Provider, configured_endpoint, judge_name

DEFAULT_RELEASE = "jev-1.14.0"
_MODEL_NAME = re.compile(r"[\w~@+:./-]{1,128}", re.ASCII)


class Backend(StrEnum):
    """Which judge is asked first."""

    JEV = "jev"
    GENERATIVE = "generative"


def default_release() -> str:
    return settings.JEV_MODEL if _is_pin(settings.JEV_MODEL) else DEFAULT_RELEASE


@dataclass(frozen=True)
class Policy:
    """Which judge goes first, which release of Jev that is, and how sure a kept answer must be."""

    backend: Backend = Backend.JEV
    min_confidence_bps: int = 9_000
    release: str = field(default_factory=default_release)

    def endpoint(self) -> Endpoint | None:
        """Who is asked first. None when the policy or the settings leave only the generative judge."""
        return configured_endpoint(self.release) if self.backend is Backend.JEV else None

    def as_json(self) -> dict[str, Any]:
        return {
            "backend": self.backend.value,
            "min_confidence": from_bps(self.min_confidence_bps),
            "model": self.release,
        }

    def changed(self, given: object, path: str = "decision_policy") -> "Policy":
        """This policy with the given keys of its JSON form replaced. `path` names it in an error."""
        if not isinstance(given, Mapping):
            raise InvalidField(path, "The decision policy must be an object.")
        refuse_unknown_keys(path, given, list(self.as_json()))
        backend, confidence, release = {**self.as_json(), **given}.values()
        if (backend := str(backend).strip().lower()) not in tuple(Backend):
            raise InvalidField(f"{path}.backend", "The decision engine must be jev or generative.")
        if type(confidence) not in (int, float) or not 0 <= confidence <= 1:
            raise InvalidField(
                f"{path}.min_confidence", "The minimum confidence must be a number from 0 to 1."
            )
        if not _is_pin(release):
            raise InvalidField(
                f"{path}.model", f"The model must be a pinned release, such as {DEFAULT_RELEASE}."
            )
        return Policy(Backend(backend), to_bps(confidence), release)


def _is_pin(name: object) -> bool:
    return isinstance(name, str) and bool(_MODEL_NAME.fullmatch(name)) and not name.endswith("latest")


class AnswerSource(StrEnum):
    """Which judge's answer was kept."""

    # The System One endpoint. `Batch.judge` says whether that was Jev itself.
    DECISION = "decision"
    GENERATIVE = "generative"
    UNKNOWN = "unknown"


class Fallback(StrEnum):
    """Why a question went on to the generative judge."""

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
    """The generative judge's answer."""

    choice: str
    reason: str
    model: str


@dataclass(frozen=True)
class CascadeAnswer:
    """The final answer to one question."""

    source: AnswerSource
    # An option's name, a level's index, or `true` or `false`. None when unknown.
    choice: str | None
    # A label for a decision, the generative judge's own words, or why the answer is unknown.
    explanation: str
    model: str = ""
    # Only a kept decision has one.
    confidence_bps: int | None = None
    fallback: Fallback | None = None
    cached: bool = False
    # It is unknown only because the generative judge could not be reached, so it is worth asking again.
    outage: bool = False


@dataclass(frozen=True)
class RequestUsage:
    """One request to a provider, answered or not."""

    source: AnswerSource
    cost_nano_usd: int | None
    input_tokens: int | None = None
    output_tokens: int | None = None
    error: str = ""


@dataclass(frozen=True)
class CascadeResult:
    """The answers to all the questions of a request, and the requests that they took."""

    policy: Policy
    answers: Mapping[str, CascadeAnswer]
    decided: Mapping[str, Decided]
    # Who was asked first. None when the policy or the settings left nobody.
    provider: Provider | None
    usage: tuple[RequestUsage, ...]
    # Waiting, retries, timed-out attempts and the fallback included.
    latency_ms: int

    @property
    def cost_nano_usd(self) -> int | None:
        """The cost in billionths of a dollar. None is unknown, which is not zero."""
        return total_cost([usage.cost_nano_usd for usage in self.usage])

    @property
    def judge(self) -> str:
        return judge_name(self.provider)

    def provenance(self) -> dict[str, Any]:
        """The `_decision` metadata, to be stored once for the whole batch."""
        by_source = {
            source: {name: answer for name, answer in self.answers.items() if answer.source is source}
            for source in AnswerSource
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
            "accepted": list(by_source[AnswerSource.DECISION]),
            "generated": {
                name: {"choice": answer.choice, "reason": answer.explanation, "model": answer.model}
                for name, answer in by_source[AnswerSource.GENERATIVE].items()
            },
            "unknown": {name: answer.explanation for name, answer in by_source[AnswerSource.UNKNOWN].items()},
            "fallback_reasons": {name: one.fallback for name, one in self.answers.items() if one.fallback},
            "cached": [name for name, answer in self.answers.items() if answer.cached],
            "usage": [asdict(usage) for usage in self.usage],
            "cost_nano_usd": self.cost_nano_usd,
            "latency_ms": self.latency_ms,
        }
