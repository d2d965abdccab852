"""Running an evaluator on a sample, once for each identity."""

import time
from dataclasses import asdict, replace
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction

from decisions.advice.evaluators.checks import behaviour, checklist
from decisions.advice.evaluators.claims import check_claims
from decisions.advice.evaluators.findings import Findings, tally
from decisions.advice.evaluators.rubric import KINDS_WITH_ITEMS, Kind, Rubric
from decisions.advice.evaluators.sample import Sample
from decisions.chat.providers import default_provider
from decisions.keccak import keccak_hex
from decisions.models.evaluators import Score, Snapshot
from decisions.records.canonical import canonical
from decisions.spending import milliseconds_since

_METHODS = {
    Kind.CHECKLIST: checklist,
    Kind.BEHAVIOUR: behaviour,
    Kind.CLAIMS: check_claims,
    Kind.GROUNDING: check_claims,
}


def run_evaluator(snapshot: Snapshot, given: object) -> Score:
    """The score of a sample. Raises `Refused`. Call it outside any database transaction.

    A complete score stands, and comes back at no cost. After an incomplete one, only the gaps are asked.
    """
    started = time.monotonic()
    rubric = Rubric.stored(snapshot.evaluator.kind, snapshot.config)
    sample = Sample.read(rubric.kind, given)
    identity = _identity(snapshot, rubric, sample)
    earlier = Score.objects.filter(identity=identity).order_by("-complete", "-id").first()
    if earlier and earlier.complete:
        return earlier
    if earlier and earlier.details["items"] and rubric.kind not in KINDS_WITH_ITEMS:
        sample = replace(sample, claims=tuple(item["text"] for item in earlier.details["items"]))
    findings = _METHODS[rubric.kind](rubric, sample)
    batch = replace(findings.batch, latency_ms=milliseconds_since(started))
    outcome, value, summary = tally(findings.items, rubric.pass_mark_bps)
    try:
        with transaction.atomic():
            return snapshot.scores.create(
                identity=identity,
                sample=sample.text,
                outcome=outcome,
                value_bps=value,
                complete=findings.complete,
                details={
                    "summary": f"{summary} {findings.gap}".strip(),
                    "items": _items(findings),
                    "_decision": batch.provenance(),
                },
                cost_nano_usd=batch.cost_nano_usd,
            )
    except IntegrityError:
        # Another run of the same identity finished first.
        return Score.objects.get(identity=identity, complete=True)


def _identity(snapshot: Snapshot, rubric: Rubric, sample: Sample) -> str:
    """The judges count too, or a practice judge's score would stand once a real key is set."""
    first = rubric.policy.endpoint()
    second = default_provider()
    judges = [first and first.provider, second and second.name, settings.CHAT_JUDGE_MODEL]
    return keccak_hex(
        canonical([snapshot.evaluator.name, snapshot.version, rubric.as_json(), judges, sample.text])
    )


def _items(findings: Findings) -> list[dict[str, Any]]:
    return [asdict(item) | asdict(findings.batch.answers[item.name]) for item in findings.items]
