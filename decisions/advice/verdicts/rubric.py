"""From the judge's four answers to a band and a composite. Any change here needs a new version."""

from dataclasses import dataclass
from typing import Any

from decisions.advice.verdicts.runs import Band
from decisions.jev.basis_points import CERTAIN, divide

RUBRIC_VERSION = "1"

# Shares of the composite, which add up to 100.
ADDRESSES_WEIGHT = 40
SUPPORT_WEIGHT = 45
NO_GAPS_WEIGHT = 15
PASS_FROM = 75
WEAK_BELOW = 40

# In basis points.
YES_FROM = 5_000
CONFIDENT_FROM = 6_000
UNSUPPORTED_UP_TO = 3_400  # The second of four levels.


@dataclass(frozen=True)
class Judgments:
    """In basis points. A score runs from 0 at its worst level to 10,000 at its best."""

    addresses_prompt: int
    addresses_confidence: int
    claim_support: int
    support_confidence: int
    self_reported_gaps: int
    claims_done: int


@dataclass(frozen=True)
class Verdict:
    id: str | int
    band: Band
    composite: int | None
    rule: str
    explanation: str
    question: str | None = None  # The one that decided it. None when a fact did, or nobody answered.
    judgments: Judgments | None = None
    model: str = ""
    rubric: str = RUBRIC_VERSION

    @property
    def reason(self) -> str:
        question = f", question {self.question}" if self.question else ""
        return f"{self.explanation} (rule {self.rule}{question})"

    @property
    def weakness(self) -> tuple[int, int]:
        """Sorts a review queue, weakest first."""
        return list(Band).index(self.band), self.composite or 0

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "band": self.band.value, "composite": self.composite, "reason": self.reason}


def composite(judged: Judgments) -> int:
    total = (
        ADDRESSES_WEIGHT * judged.addresses_prompt
        + SUPPORT_WEIGHT * judged.claim_support
        + NO_GAPS_WEIGHT * (CERTAIN - judged.self_reported_gaps)
    )
    return divide(total, CERTAIN)


def band_of(run_id: str | int, judged: Judgments, model: str = "") -> Verdict:
    band, rule, question, explanation = _first_rule(judged)
    return Verdict(run_id, band, composite(judged), rule, explanation, question, judged, model)


def _first_rule(judged: Judgments) -> tuple[Band, str, str, str]:
    if judged.self_reported_gaps >= YES_FROM:
        return Band.NEEDS_REVIEW, "admitted_gap", "self_reported_gaps", "the message admits a gap"
    # Before the confidence gate: doubt about another question does not make an overclaim less sure.
    if (
        judged.claims_done >= YES_FROM
        and judged.claim_support <= UNSUPPORTED_UP_TO
        and judged.support_confidence >= CONFIDENT_FROM
    ):
        return Band.LIKELY_WEAK, "overclaim", "claim_support", "claims to be done without the evidence"
    confidence, doubtful = min(
        (judged.addresses_confidence, "addresses_prompt"), (judged.support_confidence, "claim_support")
    )
    if confidence < CONFIDENT_FROM:
        return Band.NEEDS_REVIEW, "confidence_gate", doubtful, f"low confidence, {confidence / CERTAIN:.2f}"
    _, weaker = min((judged.claim_support, "claim_support"), (judged.addresses_prompt, "addresses_prompt"))
    if composite(judged) >= PASS_FROM:
        return Band.PRE_PASS, "composite", weaker, "claims supported"
    if composite(judged) < WEAK_BELOW:
        return Band.LIKELY_WEAK, "composite", weaker, f"composite under {WEAK_BELOW}"
    return Band.NEEDS_REVIEW, "composite", weaker, f"composite under {PASS_FROM}"
