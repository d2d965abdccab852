"""Claim scoring and grounding: the output's claims are listed once, and each is held to the evidence."""

from dataclasses import replace

from decisions.advice.cascade.batch import Batch
from decisions.advice.cascade.decide import decide
from decisions.advice.cascade.stages import chat_usage, why_unanswered
from decisions.advice.evaluators.checks import instructions
from decisions.advice.evaluators.findings import INSUFFICIENT, Counts, Findings, counted
from decisions.advice.evaluators.rubric import Kind, Rubric
from decisions.advice.evaluators.sample import MAX_CLAIMS, Sample, claim_list
from decisions.chat import judge
from decisions.chat.outcomes import Outcome, Reply
from decisions.jev.request import Choice, Request
from decisions.records.canonical import canonical_text

_OPTIONS = {
    INSUFFICIENT: "The evidence neither supports nor contradicts the claim",
    "contradicted": "The evidence contradicts the claim",
    "supported": "The evidence states the claim, or plainly implies it",
}
_EXTRACTION_TASK = (
    'List the factual claims that the state\'s `output` makes, as {"claims": [...]}. Each is a sentence that '
    f"can be checked by itself. Cover the whole output in at most {MAX_CLAIMS} claims. Do not judge them."
)
_CLAIMS_SCHEMA = judge.object_schema({"claims": {"type": "array", "items": {"type": "string"}}})


def check_claims(rubric: Rubric, sample: Sample) -> Findings:
    if sample.claims is not None:
        return _verified(rubric, sample, sample.claims)
    outcome = judge.consult(_EXTRACTION_TASK, canonical_text(sample.only("input", "output")), _CLAIMS_SCHEMA)
    claims = _extracted(outcome)
    findings = _verified(rubric, sample, claims or ())
    return replace(
        findings,
        batch=replace(findings.batch, usage=(chat_usage(outcome), *findings.batch.usage)),
        gap=f"The output's claims could not be listed. {why_unanswered(outcome)}" if claims is None else "",
    )


def _extracted(outcome: Outcome) -> tuple[str, ...] | None:
    return claim_list((outcome.json() or {}).get("claims")) if isinstance(outcome, Reply) else None


def _verified(rubric: Rubric, sample: Sample, claims: tuple[str, ...]) -> Findings:
    if not claims:
        return Findings((), Batch(rubric.policy, {}, {}, None, (), 0))
    texts = {f"claim_{number}": claim for number, claim in enumerate(claims, 1)}
    questions = {
        name: Choice(
            instructions(
                f"Does `evidence`, or a tool's result in `trace`, support the claim in `claims.{name}`? "
                "Use no outside knowledge and no other claim.",
                rubric.instructions,
            ),
            _OPTIONS,
        )
        for name in texts
    }
    # The output is left out, or it would be evidence for its own claims.
    state = {**sample.only("input", "evidence", "trace"), "claims": texts}
    batch = decide(Request.about(state, questions), rubric.policy)
    unsupported = Counts.EXCLUDED if rubric.kind is Kind.GROUNDING else Counts.FAILED
    meanings = {"supported": Counts.PASSED, "contradicted": Counts.FAILED, INSUFFICIENT: unsupported}
    return Findings(counted(texts, batch, meanings), batch)
